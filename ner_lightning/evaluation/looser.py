"""Two looser measures than an exact match: "exact" and "type" of SemEval 2013, task 9.1."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.text.document import Sentence
from ner_lightning.text.spans import Span


def same_boundaries(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    """How many predictions have the edges of a gold span, whatever their type."""
    wanted, found = (Counter(span[:2] for span in spans) for spans in (gold, predicted))
    return (wanted & found).total()


def overlapping(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    """How many predictions overlap a gold span of their type.

    From left to right, each prediction uses up one gold span that it overlaps: the nearest of
    its own type, or else the first. So an entity that is found in two halves counts once.
    """
    exact = set(gold).intersection(predicted)
    correct, unused = len(exact), sorted(set(gold) - exact)
    for start, end, label in sorted(set(predicted) - exact):
        touched = [span for span in unused if span.start < end and start < span.end]
        if right_type := [span for span in touched if span.label == label]:
            distances = [abs(span.start - start) + abs(span.end - end) for span in right_type]
            unused.remove(right_type[distances.index(min(distances))])
            correct += 1
        elif touched:
            unused.remove(touched[0])
    return correct


def looser_counts(
    sentences: Sequence[Sentence], predicted: Sequence[Sequence[Span]]
) -> dict[str, Array]:
    """For each measure, (sentences, 3) correct, predicted and gold entities."""
    pairs = list(zip((sentence.gold for sentence in sentences), predicted, strict=True))
    return {
        name: np.array(
            [
                (len(gold) if gold == spans else correct(gold, spans), len(spans), len(gold))
                for gold, spans in pairs
            ]
        )
        for name, correct in (("boundaries", same_boundaries), ("overlap", overlapping))
    }
