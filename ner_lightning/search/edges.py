"""The scores of moving between a chain's states: fixed (a CRF) or changing by step."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ner_lightning.features.arrays import Array

IMPOSSIBLE = -1e30  # finite, so that differences of scores are never NaN
FEW_STATES = 26  # up to here a step costs little more than its calls, so nothing is worth skipping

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
    def reversed(self) -> Edges: ...

    def maximum(self, scores: Array, step: Step) -> Array:
        """(S, B) the best way into each state from `scores` (S, B): a step of Viterbi."""
        return np.maximum.reduce(self.candidates(scores, step))

    def log_sum(self, scores: Array, step: Step) -> Array:
        """(S, B) all the ways into each state: a step of the forward algorithm."""
        return log_sum_exp(self.candidates(scores, step))

    def backtrack(self, best: Array) -> Array:
        """(T, B) the states of the best path, from the best score (T, S, B) up to each node."""
        steps, states, size = best.shape
        path = [np.full(size, states - 1)]
        for step in range(steps - 2, -1, -1):
            path.append(self._best_source(best[step], path[-1], step))
        return np.array(path[::-1])

    def _best_source(self, scores: Array, states: Array, step: int) -> Array:
        """(B,) the source from which each of `states` (B,) is best reached."""
        sources, edges = self.into(states, step)
        sentences = np.arange(len(states))
        return sources[(scores[sources, sentences] + edges).argmax(0), sentences]


class FixedEdges(Edges):
    """One matrix for every step."""

    def __init__(self, matrix: Array) -> None:
        """`matrix` is (S, S), from a row's state to a column's."""
        self.matrix = matrix
        self._cube = matrix[:, :, None]
        self.on_boundary = np.full(len(matrix), IMPOSSIBLE)  # the nodes of a step with no token
        self.on_boundary[-1] = 0

    def candidates(self, scores: Array, step: Step) -> Array:
        return self._cube + scores[:, None]

    def into(self, states: Array, step: int) -> tuple[Array, Array]:
        edges = np.moveaxis(self._incoming[states], -1, 0)
        sources = np.arange(len(edges)).reshape(-1, *[1] * states.ndim)
        return np.broadcast_to(sources, edges.shape), edges

    def reversed(self) -> FixedEdges:
        return self._reversed

    def backtrack(self, best: Array) -> Array:
        steps, states, size = best.shape
        if size > 1 or states > FEW_STATES:
            return super().backtrack(best)
        # For one sentence, finding every node's best source at once is quicker than step by step.
        sources = (self._incoming + best[:-1].transpose(0, 2, 1)).argmax(2)
        path = [states - 1]
        for step in range(steps - 2, -1, -1):
            path.append(sources.item(step, path[-1]))
        return np.array(path[::-1])[:, None]

    def _best_source(self, scores: Array, states: Array, step: int) -> Array:
        return (self._incoming.take(states, 0) + scores.T).argmax(1)

    def carry(self, weights: Array, out: Array) -> Array:
        """`log_sum` for exponentials: the weights (S, B) that arrive at each state, in `out`."""
        return self._weights.dot(weights, out)

    def counts(self, before: Array, after: Array) -> Array:
        """(S, S) the sum of before * exp(edge) * after over the steps and sentences of two arrays
        of weights (T, S, B)."""
        return (before @ after.mT).sum(0) * self._weights.T

    @cached_property
    def spread(self) -> float:
        """How far the best possible edge is above the worst."""
        return float(np.ptp(self.matrix[~(self.matrix < IMPOSSIBLE / 2)]))

    @cached_property
    def _reversed(self) -> FixedEdges:
        return FixedEdges(self._incoming)

    @cached_property
    def _incoming(self) -> Array:
        """(S, S) with the edges into a state as its row."""
        return self.matrix.T.copy()

    @cached_property
    def _weights(self) -> Array:
        return np.exp(self._incoming)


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

    def reversed(self) -> VaryingEdges:
        return VaryingEdges(self.table[::-1], self.outgoing, self.incoming)
