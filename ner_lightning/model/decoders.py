"""Decoders: from the encoder's states to scores of tag sequences."""

from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array, starts_of
from ner_lightning.features.batch import Targets
from ner_lightning.model.blocks import map_blocks
from ner_lightning.model.cpu import Linear
from ner_lightning.model.crf import CRFLoss
from ner_lightning.model.layers import NONLINEARITIES, feedforward
from ner_lightning.model.parts import Part
from ner_lightning.search.histories import Histories
from ner_lightning.search.labels import LabelSet
from ner_lightning.settings.model import LatticeSettings
from ner_lightning.settings.rules import Positive, Weight


class Supervised(NamedTuple):
    """What a loss compares. The rows are tokens, or a span decoder's candidates."""

    scores: Tensor  # (rows, classes) logits; class 0 is O
    targets: Targets
    own_loss: Tensor | float = 0.0  # of anything else that the decoder learns


class Decoder(Part):
    """Hidden layers, then a score (logit) for each tag. `first` is apart so that subclasses can
    add their own inputs to it before `rest` applies the nonlinearity.

    A subclass says which lattice reads its scores, and which searches suit it.
    """

    lattice = LatticeSettings("softmax")
    searches: tuple[str, ...] = ("viterbi", "greedy", "beam")  # the default first
    why_no_other_search = ""

    def __init__(
        self,
        input_size: int,
        labels: LabelSet,
        hidden_layers: int,
        hidden_size: int,
        nonlinearity: str,
    ) -> None:
        super().__init__()
        self.labels, tags = labels, len(labels.tags)
        self.first = Linear(input_size, hidden_size if hidden_layers else tags)
        self.activation = NONLINEARITIES[nonlinearity]() if hidden_layers else nn.Identity()
        self.rest = feedforward([hidden_size] * hidden_layers, nonlinearity)
        if hidden_layers:
            self.rest.append(Linear(hidden_size, tags))

    def forward(self, states: Tensor) -> Tensor:
        """States (N, H) to the scores that the decoder's lattice reads; here (N, K)."""
        return self.rest(self.activation(self.first(states)))

    def teacher_forced(self, states: Tensor, tags: Array, lengths: Array) -> Tensor:
        """(N, K) the scores of each token, given the gold tags before it."""
        return self(states)

    def supervised(self, states: Tensor, targets: Targets, lengths: Array) -> Supervised:
        return Supervised(self.teacher_forced(states, targets.tags, lengths), targets)

    def negative_log_likelihood(self, scores: Tensor, targets: Targets, lengths: Array) -> Tensor:
        """Of the targets under `supervised` scores, summed over the batch."""
        scores = scores.float()
        if targets.allowed is None:
            gold = torch.as_tensor(targets.tags, device=scores.device)
            return cross_entropy(scores, gold, reduction="sum")
        wrong = torch.as_tensor(~targets.allowed, device=scores.device)
        return (scores.logsumexp(1) - scores.masked_fill(wrong, -torch.inf).logsumexp(1)).sum()

    def transitions(self) -> Tensor | None:
        """(K + 1, K + 1) what the search needs to know about moves from tag to tag, if anything."""
        return torch.zeros(self.labels.legal.shape)

    def count(self, tags: Array, lengths: Array) -> None:
        """Take what statistics the decoder needs from the training split's tags."""


class SoftmaxDecoder(Decoder):
    """Each token on its own."""


class PriorDecoder(Decoder):
    """A softmax decoder beside Pr(next tag | tag), counted on the training split."""

    searches = ("greedy",)
    why_no_other_search = "its rule adds probabilities one step at a time and scores no sequence"
    prior: Tensor

    def __init__(self, alpha: Weight, **settings: Any) -> None:
        super().__init__(**settings)
        self.lattice = LatticeSettings("prior", alpha=alpha)
        self.register_buffer("prior", torch.zeros(self.labels.legal.shape))

    def count(self, tags: Array, lengths: Array) -> None:
        counts = np.zeros(self.prior.shape)
        np.add.at(counts, (earlier_tags(tags, lengths, 1, self.labels.boundary)[:, 0], tags), 1)
        counts[-1] = 0  # the first tag is chosen without the prior
        self.prior.copy_(torch.from_numpy(counts / np.maximum(counts.sum(1, keepdims=True), 1)))

    def transitions(self) -> Tensor:
        return self.prior


class CRFDecoder(Decoder):
    """A linear-chain CRF: emissions from the layers, plus a learned score for each move."""

    lattice = LatticeSettings("crf")

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # The boundary comes first here, so that new types only add rows and columns.
        self.moves = nn.Parameter(torch.zeros(self.labels.legal.shape))

    def transitions(self) -> Tensor:
        return self.moves.roll((-1, -1), (0, 1))

    def negative_log_likelihood(self, scores: Tensor, targets: Targets, lengths: Array) -> Tensor:
        return CRFLoss.apply(scores, self.transitions(), targets, lengths, self.labels)


def earlier_tags(
    tags: Array, lengths: Array, order: int, boundary: int, reverse: bool = False
) -> Array:
    """(N, order) the tags before each token in the direction of decoding, the oldest first."""
    if reverse:
        return earlier_tags(tags[::-1], lengths[::-1], order, boundary)[::-1].copy()
    tokens = np.arange(len(tags))[:, None]
    earlier = tokens - np.arange(order, 0, -1)
    inside = earlier >= np.repeat(starts_of(lengths), lengths)[:, None]
    return np.where(inside, tags[earlier * inside], boundary)


class _TagConditioned(Decoder):
    """The first layer also sees embeddings of earlier tags: W [h; e] = W_h h + W_e e."""

    def __init__(self, tag_size: Positive, order: Positive = 1, **settings: Any) -> None:
        super().__init__(**settings)
        self.order = order
        self.tag_table = nn.Embedding(self.labels.boundary + 1, tag_size)
        self.from_tags = Linear(order * tag_size, self.first.out_features, bias=False)

    def negative_log_likelihood(self, scores: Tensor, targets: Targets, lengths: Array) -> Tensor:
        if targets.allowed is not None:
            raise NerError(
                "this decoder trains on the gold tags before each token, and some tags are "
                "unknown; use decoder=crf or decoder=softmax"
            )
        return super().negative_log_likelihood(scores, targets, lengths)

    def _conditioning(self, earlier: Tensor) -> Tensor:
        """(..., order) tags to (..., U). Row 0 is the start tag, so new types only add rows."""
        rows = (earlier + 1) % (self.labels.boundary + 1)
        return self.from_tags(self.tag_table(rows).flatten(-2))

    def _given_gold(self, states: Tensor, tags: Array, lengths: Array, reverse: bool) -> Tensor:
        earlier = earlier_tags(tags, lengths, self.order, self.labels.boundary, reverse)
        conditioning = self._conditioning(torch.as_tensor(earlier, device=states.device))
        return self.first(states) + conditioning


class StructuredDecoder(_TagConditioned):
    """Locally normalised, so not a CRF: its transitions depend on the input."""

    histories: Tensor

    def __init__(self, direction: Literal["forward", "backward"], **settings: Any) -> None:
        super().__init__(**settings)
        self.reverse = direction == "backward"
        self.lattice = LatticeSettings("history", self.order, self.reverse)
        legal = self.labels.legal.T if self.reverse else self.labels.legal
        histories = torch.from_numpy(Histories(legal, self.order).tags)
        self.register_buffer("histories", histories, persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        """(N, S, K) the log probability of each tag after each legal history."""
        mixed = self.first(states)[:, None] + self._conditioning(self.histories)
        return self.rest(self.activation(mixed)).log_softmax(dim=2)

    def teacher_forced(self, states: Tensor, tags: Array, lengths: Array) -> Tensor:
        return self.rest(self.activation(self._given_gold(states, tags, lengths, self.reverse)))


class RecurrentDecoder(_TagConditioned):
    """The first hidden layer also depends on its own previous value."""

    lattice = LatticeSettings("recurrent")
    searches = ("beam", "greedy")
    why_no_other_search = "its state depends on every earlier tag, so no finite chain exists"

    def __init__(self, **settings: Any) -> None:
        if not settings["hidden_layers"]:
            raise NerError(
                "decoder=recurrent keeps its state in a hidden layer; set decoder.hidden_layers=1"
            )
        super().__init__(**settings)
        if self.order != 1:
            raise NerError(
                "decoder=recurrent remembers earlier tags itself; leave out decoder.order"
            )
        self.from_state = Linear(self.first.out_features, self.first.out_features, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        """(N, U) the part of the first layer that no tag affects; `advance` does the rest."""
        return self.first(states)

    def advance(self, inputs: Tensor, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """One step of a search: log probabilities (B, K) and the next state (B, U)."""
        state = self._next_state(inputs + self._conditioning(previous[:, None]), state)
        return self.rest(state).log_softmax(dim=1), state

    def teacher_forced(self, states: Tensor, tags: Array, lengths: Array) -> Tensor:
        inputs = self._given_gold(states, tags, lengths, reverse=False)
        return self.rest(map_blocks(self._unroll, inputs, lengths))

    def _next_state(self, inputs: Tensor, state: Tensor) -> Tensor:
        return self.activation(inputs + self.from_state(state))

    def _unroll(self, inputs: Tensor, _lengths: Tensor | None) -> Tensor:
        states = [torch.zeros_like(inputs[0])]
        for step in inputs.unbind(0):
            states.append(self._next_state(step, states[-1]))
        return torch.stack(states[1:])
