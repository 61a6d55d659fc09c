"""The span decoder's search: propose candidates by their edges, classify them, and select.

Shapes: N tokens, C candidate spans, and K classes. Class 0 is "no entity", and each other class is
a set of types; all but a few hold one type.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from ner_lightning.features.arrays import Array, ranges, starts_of
from ner_lightning.search.decoded import Decoded, Spans

STARTS, ENDS, INSIDE = range(3)  # the columns of each token's own logits, before its vectors
LEAST_EDGE_LOGIT = -4.0  # a probability of 0.018; a lower limit finds no more entities
_ENDS_PER_START = 32  # so an entity may have any length, while the cost stays linear
_BEAM = 8  # sets of spans that n-best keeps for each that is asked for
_NEGLIGIBLE = 1e-4


def candidates(may_start: Array, may_end: Array, lengths: Array) -> tuple[Array, Array]:
    """(C,) starts and ends, in order: each token that may start an entity, with the next ones in
    its sentence that may end one."""
    firsts, lasts = np.flatnonzero(may_start), np.flatnonzero(may_end)
    sentence_ends = lengths.cumsum()
    nearest = lasts.searchsorted(firsts)
    beyond = lasts.searchsorted(sentence_ends[sentence_ends.searchsorted(firsts, "right")])
    counts = np.minimum(beyond - nearest, _ENDS_PER_START)
    return firsts.repeat(counts), lasts[ranges(nearest, counts)] + 1


def clash(first: Sequence[int], second: Sequence[int], overlaps: Collection[str]) -> bool:
    """Whether two spans (start, end) cannot both be entities. `overlaps` may allow "nested" and
    "crossing" ones."""
    (a, b), (c, d) = first, second
    if b <= c or d <= a:
        return False
    return ("crossing" if a < c < b < d or c < a < d < b else "nested") not in overlaps


def select(starts: Array, ends: Array, scores: Array, overlaps: Collection[str]) -> Array:
    """Which of some spans, given in order, to keep: from the surest down, each that does not clash
    with one already taken."""
    kept = np.ones(len(starts), bool)
    apart = starts[1:] >= np.maximum.accumulate(ends)[:-1]
    if apart.all():
        return kept
    places, sureness = list(zip(starts.tolist(), ends.tolist(), strict=True)), scores.tolist()
    for first, after in pairwise([0, *(np.flatnonzero(apart) + 1).tolist(), len(starts)]):
        if after - first == 1:
            continue
        covering: dict[int, list[tuple[int, int]]] = {}  # the spans taken so far, by token
        for number in sorted(range(first, after), key=sureness.__getitem__, reverse=True):
            tokens = range(*places[number])
            rivals = {span for token in tokens for span in covering.get(token, ())}
            kept[number] = not any(clash(places[number], each, overlaps) for each in rivals)
            for token in tokens if kept[number] else ():
                covering.setdefault(token, []).append(places[number])
    return kept


class DecodedSpans(Decoded):
    def __init__(
        self,
        scores: Array,
        lengths: Array,
        types: Sequence[str],
        members: Array,
        overlaps: Collection[str],
        classify: Callable[..., list[Array]],
    ) -> None:
        """`scores` (N, ...) are the decoder's for each token, `members` (K, types) says which
        types each class has, and `classify(scores, starts, ends)` gives logits (C, K)."""
        self.lengths, self.starts, self.types = lengths, starts_of(lengths), types
        self._members, self._overlaps, self._inside = members, overlaps, scores[:, INSIDE]
        likely = scores[:, :INSIDE] > LEAST_EDGE_LOGIT
        self._starts, self._ends = candidates(likely[:, STARTS], likely[:, ENDS], lengths)
        self._probabilities = np.zeros((0, len(members)))  # (C, K)
        if len(self._starts):
            logits = classify(scores, self._starts, self._ends)[0].astype(np.float64)
            weights = np.exp(logits - logits.max(1, keepdims=True))
            self._probabilities = weights / weights.sum(1, keepdims=True)

    @cached_property
    def _classes(self) -> Array:
        """(C,) each candidate's best class, or 0 if it is not selected."""
        classes = self._probabilities.argmax(1)
        found = np.flatnonzero(classes)
        sureness = self._probabilities[found, classes[found]]
        kept = select(self._starts[found], self._ends[found], sureness, self._overlaps)
        classes[found[~kept]] = 0
        return classes

    def best(self, with_probabilities: bool = False) -> Spans:
        return self._spans(self._classes)

    def span_probabilities(self, spans: Spans) -> Array:
        size = len(self._inside) + 1
        rows = (self._starts * size + self._ends).searchsorted(spans.starts * size + spans.ends)
        return (self._probabilities[rows] * self._members.T[spans.types]).sum(1).clip(0, 1)

    def entity_probabilities(self) -> Array:
        """A token's own estimate also covers the spans that were never candidates."""
        own = 0.5 + 0.5 * np.tanh(self._inside.astype(np.float64) / 2)
        return np.maximum(own, self._by_token(1 - self._probabilities[:, 0]))

    def certainty(self) -> Array:
        right = self._probabilities[np.arange(len(self._classes)), self._classes]
        return 1 - self._by_token(1 - right)

    def n_best(self, n: int) -> tuple[list[Spans], Array]:
        """A set's probability is the product of those of its candidates' classes."""
        ranks = np.zeros((n, len(self._starts)), np.int64)
        probabilities = np.full((n, len(self.lengths)), np.nan)
        edges = self._starts.searchsorted([*self.starts, len(self._inside)])
        for sentence, (first, after) in enumerate(pairwise(edges.tolist())):
            for rank, (probability, chosen) in enumerate(self._beam(first, after, _BEAM * n)[:n]):
                ranks[rank, list(chosen)] = list(chosen.values())
                probabilities[rank, sentence] = probability
        return list(map(self._spans, ranks)), probabilities

    def _beam(self, first: int, after: int, width: int) -> list[tuple[float, dict[int, int]]]:
        """The likeliest choices among some candidates, each with the classes that are not 0."""
        beam: list[tuple[float, dict[int, int]]] = [(1.0, {})]
        places = np.stack([self._starts, self._ends], axis=1)
        for number in range(first, after):
            row, place = self._probabilities[number], places[number]
            grown = [(float(p * row[0]), chosen) for p, chosen in beam]
            for own in (np.flatnonzero(row[1:] > _NEGLIGIBLE) + 1).tolist():
                grown += [
                    (float(p * row[own]), chosen | {number: own})
                    for p, chosen in beam
                    if not any(clash(place, places[other], self._overlaps) for other in chosen)
                ]
            beam = sorted(grown, key=lambda each: -each[0])[:width]
        return beam

    def _spans(self, classes: Array) -> Spans:
        found = np.flatnonzero(classes)
        rows, types = self._members[classes[found]].nonzero()
        return Spans(self._starts[found[rows]], self._ends[found[rows]], types)

    def _by_token(self, values: Array) -> Array:
        """(N,) the sum of `values` (C,) over the candidates that cover each token, up to 1."""
        size = len(self._inside) + 1
        changes = np.bincount(self._starts, values, size) - np.bincount(self._ends, values, size)
        return changes.cumsum()[:-1].clip(0, 1)


def class_members(classes: Sequence[Sequence[str]], types: Sequence[str]) -> Array:
    """(K, types) from the types of each class but the first."""
    return np.array([[name in own for name in types] for own in [(), *classes]])
