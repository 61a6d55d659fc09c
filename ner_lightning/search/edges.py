"""The scores of moving between a chain's states: fixed (a CRF) or changing by step."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ner_lightning.features.arrays import Array

IMPOSSIBLE = -1e30  # finite, so that differences of scores are never NaN
_DOUBLE_RANGE = 650  # the exponential of a score within this is a normal double

Step = int | tuple[Array, Array]  # one step of all sentences, or pairs of step and sentence


def log_sum_exp(scores: Array) -> Array:
    """Over the first axis."""
    top = np.maximum.reduce(scores)
    return np.log(np.add.reduce(np.exp(scores - top))) + top


class Edges(ABC):
    """Step t holds the edges from position t to position t + 1."""

    @abstractmethod
    def candidates(self, scores: Array, step: Step) -> Array:
        """(P, S, B) the scores (S, B) of each state's P sources, plus the edges from them."""

    @abstractmethod
    def into(self, states: Array, step: int) -> tuple[Array, Array]:
        """For states (..., B): their sources, and the scores of those edges, each (P, ..., B)."""

    @abstractmethod
    def reversed(self) -> "Edges": ...

    def recurrence(self, nodes: Array, combine: Callable[[Array], Array]) -> Array:
        """(T, S, B) the paths up to and including each node, combined by sum or by maximum."""
        paths = nodes.copy()
        here, candidates = paths[0], self.candidates
        for step, following in enumerate(paths[1:]):
            following += combine(candidates(here, step))
            here = following
        return paths

    def sums(self, nodes: Array, spread: float) -> Array:
        """The recurrence by sum. The possible nodes of a step differ by at most `spread`."""
        return self.recurrence(nodes, log_sum_exp)

    def best_source(self, scores: Array, states: Array, step: int) -> Array:
        """(B,) the source from which each of `states` (B,) is best reached."""
        sources, edges = self.into(states, step)
        sentences = np.arange(len(states))
        return sources[(scores[sources, sentences] + edges).argmax(0), sentences]


class FixedEdges(Edges):
    """With one matrix for every step, sums over paths are matrix products, which is many times
    quicker than adding in log space. That is kept for scores whose exponentials would not fit."""

    def __init__(self, matrix: Array) -> None:
        """`matrix` is (S, S), from a row's state to a column's."""
        self.matrix = matrix
        self._cube = matrix[:, :, None]

    def candidates(self, scores: Array, step: Step) -> Array:
        return self._cube + scores[:, None]

    def into(self, states: Array, step: int) -> tuple[Array, Array]:
        edges = self.matrix[:, states]
        sources = np.arange(len(edges)).reshape(-1, *[1] * states.ndim)
        return np.broadcast_to(sources, edges.shape), edges

    def reversed(self) -> "FixedEdges":
        return self._reversed

    def best_source(self, scores: Array, states: Array, step: int) -> Array:
        return (self.matrix.take(states, 1) + scores).argmax(0)

    def sums(self, nodes: Array, spread: float) -> Array:
        if (safe := self._safe_steps(spread)) < 1:
            return super().sums(nodes, spread)
        tops = np.maximum.reduce(nodes, 1, keepdims=True)
        weights, arriving = np.exp(nodes - tops), np.ones_like(nodes)
        here, into = weights[0], self._weights.T
        for step, (total, weight) in enumerate(zip(arriving[1:], weights[1:], strict=True), 1):
            here = into.dot(here, total) * weight
            if not step % safe:
                scale = np.maximum.reduce(here)
                here /= scale
                tops[step] += np.log(scale)
        # The tiny term keeps the logarithm of a state that cannot be reached finite.
        return np.log(arriving + 1e-305) + (tops.cumsum(0) - tops) + nodes

    def counts(self, before: Array, after: Array, spread: float) -> Array:
        """(S, S) the sum over steps and sentences of exp(before + edge + after)."""
        if self._safe_steps(spread) < 1:
            steps = zip(before, after, strict=True)
            return sum((np.exp(self.candidates(b, 0) + a).sum(2) for b, a in steps), np.zeros(1))
        top = before.max(1, keepdims=True)
        pairs = np.exp(before - top) @ np.exp(after + top).transpose(0, 2, 1)
        return pairs.sum(0) * self._weights

    def _safe_steps(self, spread: float) -> int:
        """How many steps may pass between rescalings. A step changes a weight by at most its
        scores' spread, and any state is three steps from the best one."""
        steps = _DOUBLE_RANGE / max(spread + self._spread, 20)
        return int(steps) - 3 if steps > 3 else 0  # also for scores that are not numbers

    @cached_property
    def _reversed(self) -> "FixedEdges":
        return FixedEdges(self.matrix.T.copy())

    @cached_property
    def _weights(self) -> Array:
        return np.exp(self.matrix)

    @cached_property
    def _spread(self) -> float:
        return float(np.ptp(self.matrix[~(self.matrix < IMPOSSIBLE / 2)]))


class VaryingEdges(Edges):
    def __init__(
        self, table: Array, incoming: tuple[Array, Array], outgoing: tuple[Array, Array]
    ) -> None:
        """`table` is (steps, edges, B); the other two are as `Histories` has them."""
        self.table, self.incoming, self.outgoing = table, incoming, outgoing

    def candidates(self, scores: Array, step: Step) -> Array:
        sources, edges = self.incoming
        row = self.table[step] if isinstance(step, int) else self.table[step[0], :, step[1]].T
        return scores[sources] + row[edges]

    def into(self, states: Array, step: int) -> tuple[Array, Array]:
        sources, edges = self.incoming
        return sources[:, states], self.table[step][edges[:, states], np.arange(states.shape[-1])]

    def reversed(self) -> "VaryingEdges":
        return VaryingEdges(self.table[::-1], self.outgoing, self.incoming)
