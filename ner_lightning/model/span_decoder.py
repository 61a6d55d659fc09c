"""A decoder that classifies whole spans, so that entities may nest. `search/spans.py` searches."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ner_lightning.features.arrays import Array, ranges
from ner_lightning.features.batch import Targets
from ner_lightning.model.cpu import Linear
from ner_lightning.model.decoders import Decoder, Supervised
from ner_lightning.model.layers import feedforward
from ner_lightning.model.match_loss import span_loss, token_loss
from ner_lightning.search import spans as search
from ner_lightning.search.labels import LabelSet
from ner_lightning.settings.model import LatticeSettings

_TOKEN_LOGITS = 3  # whether a token starts an entity, ends one, and lies in one
_WIDTHS = (2, 3, 4, 5, 6, 7, 8, 11, 16, 24, 40)  # each is the least width of a row of the table
_RANDOM_EDGES = 0.1  # in training, so that it also learns to refuse spans with unlikely edges
_SPAN_DROPOUT = 0.2
# Most candidates are no entity, so recall lags. In training an entity must beat that class by this
# margin, on top of any that the loss has.
_MISS_COST = 1.0


class SpanDecoder(Decoder):
    """A span's vector is the sum of projections of its first token's state, of its last and of
    their mean, and of a vector for its width. Hidden layers then give a logit for each class."""

    lattice = LatticeSettings("span")
    searches = ("greedy",)
    why_no_other_search = "its spans are taken from the surest down, and form no sequence of tags"
    widths: Tensor

    def __init__(
        self,
        input_size: int,
        labels: LabelSet,
        hidden_layers: int,
        hidden_size: int,
        nonlinearity: str,
        classes: Sequence[Sequence[str]] = (),
        overlaps: Sequence[str] = (),
    ) -> None:
        """`classes` and `overlaps` are learned from the training split, by `data/nesting.py`."""
        super().__init__(input_size, labels, max(hidden_layers, 1), hidden_size, nonlinearity)
        self.members = search.class_members(classes or [[t] for t in labels.types], labels.types)
        self.first = Linear(input_size, _TOKEN_LOGITS + 3 * hidden_size)
        self.width_table = nn.Embedding(len(_WIDTHS) + 1, hidden_size)
        self.register_buffer("widths", torch.tensor(_WIDTHS), persistent=False)
        self.dropout = nn.Dropout(_SPAN_DROPOUT)
        self.rest = feedforward([hidden_size] * hidden_layers, nonlinearity)
        self.classifier = Linear(hidden_size, len(self.members))
        # At first few tokens are edges and few spans entities, as in the data.
        with torch.no_grad():
            self.width_table.weight.normal_(std=0.1)
            self.first.bias[:_TOKEN_LOGITS] = -2
            self.classifier.bias[0] = 3

    def forward(self, states: Tensor) -> Tensor:
        """(N, 3 + 3U) each token's own logits, and its vectors as a first, last or any token."""
        return self.first(states)

    def classify(self, tokens: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """(C, K) the logits of the spans `tokens[start:end]`."""
        as_first, as_last, as_any = tokens[:, _TOKEN_LOGITS:].float().chunk(3, dim=1)
        # In double precision, or a mean would depend on the sentences before it.
        sums = nn.functional.pad(as_any.double().cumsum(0), (0, 0, 1, 0))
        widths = (ends - starts)[:, None]
        vectors = (sums.index_select(0, ends) - sums.index_select(0, starts)).float() / widths
        vectors = vectors + as_first.index_select(0, starts) + as_last.index_select(0, ends - 1)
        vectors = vectors + self.width_table((widths >= self.widths).sum(1))
        return self.classifier(self.rest(self.dropout(self.activation(vectors))))

    def negative_log_likelihood(self, scores: Tensor, targets: Targets, lengths: Array) -> Tensor:
        if self.training:
            costs = np.zeros(scores.shape, np.float32)
            costs[targets.tags > 0, 0] = _MISS_COST
            scores = scores + torch.as_tensor(costs, device=scores.device)
        return super().negative_log_likelihood(scores, targets, lengths)

    def transitions(self) -> None:
        return None

    def supervised(self, states: Tensor, targets: Targets, lengths: Array) -> Supervised:
        """The rows are the spans that tagging would propose, the gold ones, and some at random."""
        assert targets.spans is not None
        tokens, size = self(states), len(states) + 1
        gold = _certain(targets.spans, targets.allowed)
        wanted = np.zeros((len(states), _TOKEN_LOGITS), bool)
        wanted[gold[:, 0], search.STARTS] = wanted[gold[:, 1] - 1, search.ENDS] = True
        wanted[ranges(gold[:, 0], gold[:, 1] - gold[:, 0]), search.INSIDE] = True

        own_logits = tokens[:, :_TOKEN_LOGITS].float()
        likely = own_logits.detach() > search.LEAST_EDGE_LOGIT
        if self.training:
            likely |= torch.rand_like(own_logits) < _RANDOM_EDGES
        edges = likely.cpu().numpy() | wanted
        starts, ends = search.candidates(edges[:, search.STARTS], edges[:, search.ENDS], lengths)
        gold_places = gold[:, 0] * size + gold[:, 1]
        places = np.union1d(starts * size + ends, gold_places)
        starts, ends = np.divmod(places, size)
        classes = self._classes(len(places), places.searchsorted(gold_places), gold[:, 2])

        allowed, weights = None, np.ones(wanted.shape, np.float32)
        if targets.allowed is not None:
            allowed = self._allowed(starts, ends, classes, targets.allowed)
            weights[(targets.allowed.sum(1, keepdims=True) > 1) & ~wanted] = 0
        if targets.match_weights is not None:
            weights[targets.match_weights > 0] = 0
        labels, known = (torch.as_tensor(each).to(own_logits) for each in (wanted, weights))
        own_loss = binary_cross_entropy_with_logits(own_logits, labels, known, reduction="sum")
        where = (torch.as_tensor(each, device=states.device) for each in (starts, ends))
        scores = self.classify(tokens, *where)
        if (matched := targets.match_weights) is not None:
            # Sentences that a list has labelled have their own loss, so their rows go no further.
            rows, spans = matched[starts] > 0, np.stack([starts, ends, classes])
            unknown = np.zeros(len(states), bool)
            if targets.allowed is not None:
                unknown = targets.allowed.sum(1) > 1
            is_matched = torch.as_tensor(rows, device=scores.device)
            own_loss += token_loss(own_logits, wanted, matched)
            own_loss += span_loss(scores[is_matched], spans[:, rows], wanted, matched, unknown)
            scores, classes = scores[~is_matched], classes[~rows]
            allowed = None if allowed is None else allowed[~rows]
        return Supervised(scores, Targets(classes, allowed), own_loss)

    def _classes(self, count: int, rows: Array, types: Array) -> Array:
        """(C,) from the row and type of each gold span. A set of types that has no class of its
        own gets the largest class within it."""
        classes = np.zeros(count, np.int64)
        rows, which = np.unique(rows, return_inverse=True)
        has = np.zeros((len(rows), self.members.shape[1]), np.float32)
        has[which, types] = 1
        shared = has @ self.members.T.astype(np.float32)
        classes[rows] = np.where(shared == self.members.sum(1), shared, 0).argmax(1)
        return classes

    def _allowed(self, starts: Array, ends: Array, classes: Array, tags: Array) -> Array:
        """(C, K) from the allowed tags (N, tags). A span that is not gold may still be of a type
        that each of its tokens may have, unless all those tokens' tags are known."""

        def count(flags: Array) -> Array:
            sums = np.pad(flags.cumsum(0), ((1, 0), (0, 0)))
            return sums[ends] - sums[starts]

        by_type = tags[:, 1:].reshape(len(tags), self.members.shape[1], -1).max(2)
        is_open = (count(tags.sum(1, keepdims=True) > 1) > 0) & (classes == 0)[:, None]
        allowed = is_open & ~((count(~by_type) > 0) @ self.members.T)
        allowed[np.arange(len(classes)), classes] = True
        return allowed


def _certain(spans: Array, allowed_tags: Array | None) -> Array:
    """The spans (G, 3) that cannot reach further, into tokens whose tags are unknown."""
    if allowed_tags is None:
        return spans
    is_known = allowed_tags.sum(1) == 1
    return spans[is_known[spans[:, 0]] & is_known[spans[:, 1] - 1]]
