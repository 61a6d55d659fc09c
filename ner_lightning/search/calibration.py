"""Turning the model's probability of a span into how often such spans are right."""

from dataclasses import dataclass

import numpy as np

from ner_lightning.features.arrays import Array

_BINS = 10


def _logit(probabilities: Array) -> Array:
    return np.log((probabilities + 1e-9) / (1 - probabilities + 1e-9))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a straight line in log odds. The default changes nothing."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, probabilities: Array) -> Array:
        return 0.5 + 0.5 * np.tanh((self.slope * _logit(probabilities) + self.offset) / 2)

    @classmethod
    def fit(cls, probabilities: Array, correct: Array) -> Calibration:
        """Logistic regression, drawn towards no change so that a tiny dev set does no harm."""
        inputs = np.stack([_logit(probabilities), np.ones(len(correct))], axis=1)
        unchanged, weights = np.array([1.0, 0.0]), np.zeros(2)
        for _ in range(25):  # Newton's method, which converges when it starts from zero
            fitted = cls(*weights)(probabilities)
            gradient = inputs.T @ (fitted - correct) + (weights - unchanged)
            curvature = (inputs.T * (fitted * (1 - fitted))) @ inputs + np.eye(2)
            weights -= np.linalg.solve(curvature, gradient)
        return cls(max(float(weights[0]), 0.01), float(weights[1]))


def expected_calibration_error(confidences: Array, correct: Array) -> float:
    """The mean gap between confidence and precision, over ten bins of equal width."""
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(bins, confidences - correct, minlength=_BINS)
    return float(np.abs(gaps).sum() / max(len(correct), 1))
