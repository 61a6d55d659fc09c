"""How much an F1, or the difference of two, owes to the choice of sentences and of seeds."""

from dataclasses import dataclass

import numpy as np

from ner_lightning.features.arrays import Array

LEVEL = 0.95
RESAMPLES = 1000
_DRAWS_AT_ONCE = 2_000_000


def f1_of(counts: Array) -> Array:
    """Of (..., 3) correct, predicted and gold entities."""
    return 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def resampled_f1(counts: Array, resamples: int = RESAMPLES) -> Array:
    """Counts (runs, sentences, 3) to (resamples, runs), with the same sentences drawn for every
    run, which pairs them."""
    random = np.random.default_rng(0)
    runs, sentences, _ = counts.shape
    flat = counts.transpose(1, 0, 2).reshape(sentences, -1).astype(np.float32)
    parts, size = [], max(1, _DRAWS_AT_ONCE // sentences)
    for done in range(0, resamples, size):
        rows = min(size, resamples - done)
        draws = random.integers(sentences, size=(rows, sentences))
        draws += np.arange(rows)[:, None] * sentences
        weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        parts.append(
            f1_of((weights.astype(np.float32) @ flat).astype(float).reshape(rows, runs, 3))
        )
    return np.concatenate(parts)


def interval(resampled: Array) -> list[float]:
    """The percentile interval of some resampled scores."""
    return [
        round(float(end), 6) for end in np.quantile(resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    ]


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    reflects_seeds: bool  # false when neither system has a second seed

    @property
    def is_noise(self) -> bool:
        return self.low <= 0 <= self.high

    def as_numbers(self) -> str:
        return f"{100 * self.value:+.2f} [{100 * self.low:+.2f}, {100 * self.high:+.2f}]"

    def __str__(self) -> str:
        verdict = "within noise" if self.is_noise else "better" if self.value > 0 else "worse"
        return f"{self.as_numbers()} {verdict}"


def paired_difference(system: Array, baseline: Array, resamples: int = RESAMPLES) -> Difference:
    """The difference in mean F1 between two groups of runs on the same sentences.

    Each is (seeds, units, 3): correct, predicted and gold entities. The variance is the
    paired bootstrap's over sentences, plus the part of the seeds' that the bootstrap does not
    already hold. A few seeds give only a rough variance, so the quantile is Student's.
    """
    from scipy.special import stdtrit  # only a comparison waits for SciPy

    groups = (system, baseline)
    resampled = np.split(resampled_f1(np.concatenate(groups), resamples), [len(system)], axis=1)
    scores = [f1_of(counts.sum(1)) for counts in groups]
    variance = float((resampled[0].mean(1) - resampled[1].mean(1)).var())
    freedom = float(resamples)
    # The seeds' variance is pooled, so a group with one seed borrows the other's.
    if seed_freedom := len(system) + len(baseline) - 2:
        between_seeds = sum(np.square(own - own.mean()).sum() for own in scores)
        in_bootstrap = sum((own - own.mean(1, keepdims=True)).var(0).sum() for own in resampled)
        weight = (1 / len(system) + 1 / len(baseline)) / seed_freedom
        if (extra := float(between_seeds - in_bootstrap) * weight) > 0:
            variance += extra
            freedom = seed_freedom * variance / extra
    margin = float(stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(variance))
    value = float(scores[0].mean() - scores[1].mean())
    return Difference(value, value - margin, value + margin, seed_freedom > 0)
