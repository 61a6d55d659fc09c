"""Metrics that add up across batches and processes."""

import torch
from torch import Tensor
from torchmetrics import Metric

from ner_lightning.evaluation.counts import overall_scores


class LossPerToken(Metric):
    full_state_update = False
    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("sums", torch.zeros(2), dist_reduce_fx="sum")

    def update(self, loss: Tensor | float, tokens: int) -> None:
        """The loss stays on its device, so that the host need not wait for it."""
        self.sums[0] += loss
        self.sums[1] += tokens

    def compute(self) -> Tensor:
        return self.sums[0] / self.sums[1].clamp(min=1)


class EntityScores(Metric):
    full_state_update = False
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(5, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, totals: list[int]) -> None:
        """Those of `count_totals`."""
        self.counts += self.counts.new_tensor(totals)

    def compute(self) -> dict[str, float]:
        return overall_scores(self.counts.tolist())
