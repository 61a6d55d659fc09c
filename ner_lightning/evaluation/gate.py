"""Whether a new model may take an old one's place: the differences in F1, and which are losses."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ner_lightning.evaluation.evaluation import Evaluation, UnitCounts
from ner_lightning.evaluation.regressions import broken_sentences
from ner_lightning.evaluation.significance import LEVEL, Difference, f1_of, resampled_f1
from ner_lightning.features.arrays import Array

# Two seeds differ by more than the choice of test sentences explains, most of all in one type and
# in weak models. So a loss is tolerated up to the larger of a fixed F1, and a share of the old
# model's error, 1 - F1. benchmarks/gate.py measures what these let through.
OVERALL_TOLERANCE = (0.01, 0.05)
TYPE_TOLERANCE = (0.05, 0.2)
# A type that is no longer predicted is lost if the old model found so many. One may be luck.
FOUND_BEFORE = 2


@dataclass(frozen=True)
class Change:
    """Of the F1 of one type, or of all together."""

    difference: Difference  # new less old
    tolerance: float
    is_lost: bool

    @property
    def fails(self) -> bool:
        return self.is_lost or self.difference.high < -self.tolerance

    def as_json(self) -> dict[str, Any]:
        found = self.difference
        return {
            "f1": found.value,
            "interval": [found.low, found.high],
            "within_noise": found.is_noise,
            "tolerance": self.tolerance,
            "lost": self.is_lost,
            "fails": self.fails,
        }


def gate(
    old: Evaluation, new: Evaluation, worst: int, lacking: Collection[str] = ()
) -> dict[str, Any]:
    """The verdict and its grounds, with the `worst` of the sentences that the new model broke."""
    overall, by_type = changes(old.unit_counts(), new.unit_counts(), lacking)
    failed = [name for name, change in by_type.items() if change.fails]
    broken = broken_sentences(old, new, failed)
    types = {name: change.as_json() for name, change in by_type.items()}
    return {
        "passed": not (overall.fails or failed),
        "first": old.scores(worst),
        "second": new.scores(worst),
        "difference": overall.as_json() | {"types": types},
        "broken": {"sentences": len(broken), "worst": broken[:worst]},
    }


def changes(
    old: UnitCounts, new: UnitCounts, lacking: Collection[str] = ()
) -> tuple[Change, dict[str, Change]]:
    """Overall, and for each type in the gold. `lacking` are types that the new model cannot
    predict at all, which no luck explains."""
    types = [name for name, own in zip(old.types, old.counts[1:], strict=True) if own[:, 2].any()]
    counts = np.stack([_rows(old, types), _rows(new, types)])  # (2, 1 + types, units, 3)
    resampled_old, resampled_new = np.split(resampled_f1(np.concatenate(counts)), 2, axis=1)
    spreads = (resampled_new - resampled_old).std(0)
    old_f1, new_f1 = f1_of(counts.sum(2)).tolist()
    old_correct, new_predicted = counts[0, ..., 0].sum(1).tolist(), counts[1, ..., 1].sum(1)

    found = []
    for row, name in enumerate([None, *types]):
        # The types' intervals are widened, so that all hold at once (Bonferroni).
        risk = (1 - LEVEL) / (1 if name is None else len(types))
        margin = NormalDist().inv_cdf(1 - risk / 2) * float(spreads[row])
        value = new_f1[row] - old_f1[row]
        difference = Difference(value, max(value - margin, -1), min(value + margin, 1), False)
        fixed, share = OVERALL_TOLERANCE if name is None else TYPE_TOLERANCE
        was_found = old_correct[row] >= (1 if name in lacking else FOUND_BEFORE)
        tolerance = max(fixed, share * (1 - old_f1[row]))
        found.append(Change(difference, tolerance, was_found and not new_predicted[row]))
    return found[0], dict(zip(types, found[1:], strict=True))


def _rows(counts: UnitCounts, types: list[str]) -> Array:
    return counts.counts[[0, *(1 + counts.types.index(name) for name in types)]]
