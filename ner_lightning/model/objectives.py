"""What training minimises. The loss is a weighted sum of objectives."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from ner_lightning.features.batch import Batch
from ner_lightning.model.decoders import Supervised
from ner_lightning.model.network import Network
from ner_lightning.model.parts import Part
from ner_lightning.settings.rules import Weight

_TOLERATED_GAP = 0.1  # of precision over recall; closing a smaller one gains no F1
_HIGHEST_O_COST = 6


@dataclass
class Step:
    """One batch after the encoder: all that an objective may look at."""

    network: Network
    batch: Batch
    states: Tensor  # (N, H)

    @cached_property
    def supervised(self) -> Supervised:
        return self.network.decoder.supervised(self.states, self.batch.targets, self.batch.lengths)

    @property
    def scores(self) -> Tensor:
        """(N, K) the decoder's logits, given the gold tags before each token. A span decoder has
        a row for each candidate span, and a column for each type."""
        return self.supervised.scores

    @cached_property
    def wrong(self) -> Tensor:
        """(N, K) whether each tag is wrong for each token."""
        targets, device = self.supervised.targets, self.states.device
        if targets.allowed is not None:
            return torch.as_tensor(~targets.allowed, device=device)
        tags = torch.arange(self.scores.shape[1], device=device)
        return tags != torch.as_tensor(targets.tags, device=device)[:, None]

    def negative_log_likelihood(self, scores: Tensor) -> Tensor:
        """Of the targets under some logits (N, K), normalised in the decoder's own way."""
        decoder, batch = self.network.decoder, self.batch
        return decoder.negative_log_likelihood(scores, self.supervised.targets, batch.lengths)


class Objective(Part):
    """A constructor may ask for `state_size`, and for `word_ids` (N,) of the training split."""

    def forward(self, step: Step) -> Tensor:
        """The loss, summed over the batch's tokens."""
        raise NotImplementedError

    def after_validation(self, precision: float, recall: float) -> None:
        """Called with the dev scores."""


class CrossEntropy(Objective):
    def forward(self, step: Step) -> Tensor:
        return step.negative_log_likelihood(step.scores)


class SoftmaxMargin(Objective):
    """Gimpel and Smith (2010): a wrong tag has to lose to the gold one by its cost."""

    def __init__(self, wrong_cost: Weight, o_cost: Weight) -> None:
        super().__init__()
        self.wrong_cost, self.o_cost = wrong_cost, o_cost

    def forward(self, step: Step) -> Tensor:
        if not self.wrong_cost and not self.o_cost:
            return step.negative_log_likelihood(step.scores)
        is_o = torch.arange(step.scores.shape[1], device=step.scores.device) == 0
        costs = (self.wrong_cost + self.o_cost * is_o).repeat(len(step.scores), 1)
        targets = step.supervised.targets
        if targets.allowed is None:  # with many tags this is far cheaper than the mask
            costs.scatter_(1, torch.as_tensor(targets.tags, device=costs.device)[:, None], 0)
        else:
            costs *= step.wrong
        return step.negative_log_likelihood(step.scores + costs)


class AdaptiveMargin(SoftmaxMargin):
    """Cross-entropy, until a tagger turns out to say O too often on text that it has not seen."""

    def __init__(self) -> None:
        super().__init__(wrong_cost=0, o_cost=0)

    def after_validation(self, precision: float, recall: float) -> None:
        excess = precision - recall - _TOLERATED_GAP
        self.o_cost = min(max(self.o_cost + 10 * excess, 0), _HIGHEST_O_COST)

    # These two put the cost in checkpoints.
    def get_extra_state(self) -> float:
        return self.o_cost

    def set_extra_state(self, state: float) -> None:
        self.o_cost = state


class WeightNorms(Objective):
    """The report's L2 term: the sum of the weight matrices' norms, not squared.
    Biases and look-up tables are left out."""

    def __init__(self, tokens_per_batch: float) -> None:
        super().__init__()
        self.tokens_per_batch = tokens_per_batch

    def forward(self, step: Step) -> Tensor:
        matrices = [
            parameter
            for module in step.network.modules()
            if not isinstance(module, nn.Embedding)
            for parameter in module.parameters(recurse=False)
            if parameter.dim() > 1 and parameter.requires_grad
        ]
        # The report adds it to a loss per token, and objectives are sums over tokens.
        return self.tokens_per_batch * torch.stack([matrix.norm() for matrix in matrices]).sum()
