"""The scores of moving between a chain's states: fixed (a CRF) or changing by step."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ner_lightning.features.arrays import Array

IMPOSSIBLE = -1e30  # finite, so that differences of scores are never NaN
# Scores within this range of each other can be summed as exponentials without underflow.
MILD = 100.0

Step = int | tuple[Array, Array]  # one step of all sentences, or pairs of step and sentence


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

    def best_source(self, scores: Array, states: Array, step: int) -> Array:
        """(B,) the source from which each of `states` (B,) is best reached."""
        sources, edges = self.into(states, step)
        sentences = np.arange(len(states))
        return sources[(scores[sources, sentences] + edges).argmax(0), sentences]

    def total(self, scores: Array, step: Step, mild: bool) -> Array:
        """(S, B) the log of the summed weight that arrives at each state."""
        return log_sum_exp(self.candidates(scores, step))


def log_sum_exp(scores: Array) -> Array:
    """Over the first axis."""
    top = scores.max(0)
    return np.log(np.exp(scores - top).sum(0)) + top


class FixedEdges(Edges):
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

    def best_source(self, scores: Array, states: Array, step: int) -> Array:
        return (self.matrix.take(states, 1) + scores).argmax(0)

    def total(self, scores: Array, step: Step, mild: bool) -> Array:
        if not (mild and self.mild):
            return super().total(scores, step, mild)
        top = np.maximum.reduce(scores)
        # The tiny term keeps the logarithm of a state that cannot be reached finite.
        return np.log(self.weights.T @ np.exp(scores - top) + 1e-300) + top

    def reversed(self) -> "FixedEdges":
        return self._reversed

    @cached_property
    def _reversed(self) -> "FixedEdges":
        return FixedEdges(self.matrix.T.copy())

    @cached_property
    def weights(self) -> Array:
        return np.exp(self.matrix)

    @cached_property
    def mild(self) -> bool:
        return bool(np.abs(self.matrix[self.matrix > IMPOSSIBLE / 2]).max() < MILD / 2)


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
