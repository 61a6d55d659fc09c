"""Choosing redaction's threshold for a recall, from how the entities of dev have scored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from ner_lightning.features.arrays import Array

_ERRORS = 2.0  # standard errors of margin
_FEWEST_DOCUMENTS = 10  # that can show how entities fail together
_FEWEST_MISSES = 10  # to estimate that from
_CAUTIOUS, _HIGHEST = 0.2, 5.0  # thresholds, as multiples of the share that may be missed


@dataclass(frozen=True)
class RecallData:
    """What a model stores for redaction. An entity's score is the highest threshold at which it
    is wholly hidden."""

    ordinary_words: Array  # checksums of the words that train has outside its entities
    scores: Array  # (E,) of dev's entities
    documents: Array  # (E,) the number of each one's document
    types: Array  # (E,) its place among the recognizer's types, or -1
    other_scores: Array  # quantiles of the scores of dev's other tokens

    @classmethod
    def empty(cls) -> RecallData:
        return cls(*(np.zeros(0, np.int32) for _ in fields(cls)))

    def renamed(self, new: Sequence[str]) -> RecallData:
        """`new` has a name for each type. The entities of an empty one go."""
        kept = list(dict.fromkeys(filter(None, new)))
        types = np.array([*(kept.index(name) if name else -2 for name in new), -1])[self.types]
        stays = types != -2
        return replace(
            self, scores=self.scores[stays], documents=self.documents[stays], types=types[stays]
        )


class Choice(NamedTuple):
    threshold: float
    is_measured: bool  # whether dev is large enough to vouch for it


def choose_threshold(scores: Array, documents: Array, recall: float) -> Choice:
    """The highest threshold at which dev misses fewer entities than `recall` allows, by a margin
    that luck would hardly give. Where dev is too small for that, the threshold is a cautious one,
    or lower if dev shows by the same margin that this misses too many."""
    may_miss = 1 - recall
    if not len(scores):
        return Choice(_CAUTIOUS * may_miss, False)
    order = np.argsort(scores, kind="stable")
    expected = len(scores) * may_miss
    documents = np.unique(documents, return_inverse=True)[1]
    hardest = order[: max(math.ceil(expected), _FEWEST_MISSES)]
    hardest = hardest[scores[hardest] < 1]  # among equals, the order would be that of the documents
    margin = _ERRORS * math.sqrt(expected * recall * _design_effect(documents, hardest))
    if expected >= margin and documents.max() + 1 >= _FEWEST_DOCUMENTS:
        # A dev set is often easier than real text, so it cannot raise the threshold without end.
        highest = min(_HIGHEST * may_miss, 0.5)
        return Choice(min(float(scores[order[int(expected - margin)]]), highest), True)
    needed = scores[order[min(math.ceil(expected + margin), len(scores) - 1)]]
    return Choice(min(float(needed), _CAUTIOUS * may_miss), False)


def _design_effect(documents: Array, missed: Array) -> float:
    """How many times the count of misses varies more than if entities failed independently."""
    sizes = np.bincount(documents)
    rate = len(missed) / len(documents)
    if len(sizes) == 1 or rate in (0, 1):
        return 1.0
    surplus = np.bincount(documents[missed], minlength=len(sizes)) - rate * sizes
    variance = (surplus**2).sum() * len(sizes) / (len(sizes) - 1)
    return max(float(variance) / (len(missed) * (1 - rate)), 1.0)
