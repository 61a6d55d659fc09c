"""Losses. Each adds a cost to the scores; the decoder then normalises them in its own way."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ner_lightning.model.layers import Part

_TOLERATED_GAP = 0.1  # of precision over recall; closing a smaller one gains no F1
_HIGHEST_O_COST = 6


class Loss(Part):
    def forward(self, scores: Tensor, gold: Tensor) -> Tensor:
        """Scores (N, K) and gold tags (N,) to the scores whose likelihood is trained."""
        raise NotImplementedError

    def adapt(self, precision: float, recall: float) -> None:
        """Called with the dev scores after each validation."""


class CrossEntropy(Loss):
    def __init__(self) -> None:
        super().__init__()

    def forward(self, scores: Tensor, gold: Tensor) -> Tensor:
        return scores


class SoftmaxMargin(Loss):
    """Gimpel and Smith (2010): a wrong tag has to lose to the gold one by its cost."""

    def __init__(self, wrong_cost: float, o_cost: float) -> None:
        super().__init__()
        self.wrong_cost, self.o_cost = wrong_cost, o_cost

    def forward(self, scores: Tensor, gold: Tensor) -> Tensor:
        tags = torch.arange(scores.shape[1], device=scores.device)
        wrong = tags != gold[:, None]
        return scores + wrong * (self.wrong_cost + self.o_cost * (tags == 0))


class AdaptiveMargin(SoftmaxMargin):
    """Cross-entropy, until a tagger turns out to say O too often on text that it has not seen."""

    def __init__(self) -> None:
        super().__init__(wrong_cost=0, o_cost=0)

    def adapt(self, precision: float, recall: float) -> None:
        excess = precision - recall - _TOLERATED_GAP
        self.o_cost = min(max(self.o_cost + 10 * excess, 0), _HIGHEST_O_COST)

    # These two put the cost in checkpoints.
    def get_extra_state(self) -> float:
        return self.o_cost

    def set_extra_state(self, state: float) -> None:
        self.o_cost = state


def weight_norms(modules: Iterable[nn.Module]) -> Tensor:
    """The report's L2 term: the sum of the weight matrices' norms, not squared.

    Biases and look-up tables are left out.
    """
    matrices = [
        parameter
        for module in modules
        if not isinstance(module, nn.Embedding)
        for parameter in module.parameters(recurse=False)
        if parameter.dim() > 1 and parameter.requires_grad
    ]
    return torch.stack([matrix.norm() for matrix in matrices]).sum()
