"""Losses. Each adds a cost to the scores; the decoder then normalises them in its own way."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ner_lightning.model.layers import Part


class Loss(Part):
    def forward(self, scores: Tensor, gold: Tensor) -> Tensor:
        """Scores (N, K) and gold tags (N,) to the scores whose likelihood is trained."""
        raise NotImplementedError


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
