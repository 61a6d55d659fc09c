"""Exact inference over a chain: Viterbi, n-best, the partition function and marginals.

Every decoder with a finite history yields one of these. Each sentence starts and ends in the
last state, the boundary, and rests there through its padding, so no algorithm needs lengths.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.search.edges import IMPOSSIBLE, Edges, FixedEdges, log_sum_exp


def _recurrence(nodes: Array, arriving: Callable[[Array, int], Array]) -> Array:
    """(T, S, B) the score of the paths up to and including each node, by sum or by maximum."""
    paths = nodes.copy()
    for step, (here, following) in enumerate(zip(paths, paths[1:])):  # noqa: B905, RUF007
        following += arriving(here, step)
    return paths


class Chain:
    def __init__(self, nodes: Array, edges: Edges, mild: Callable[[], bool]) -> None:
        """`nodes` is (T, S, B) in double precision. `mild` tells if they are all within MILD."""
        self.nodes, self.edges, self._mild = nodes, edges, mild

    def _best_scores(self) -> Array:
        candidates, best = self.edges.candidates, np.maximum.reduce
        return _recurrence(self.nodes, lambda scores, step: best(candidates(scores, step)))

    def viterbi(self) -> Array:
        """(T, B) the states of the best path."""
        best = self._best_scores()
        steps, states, sentences = best.shape
        path = [np.full(sentences, states - 1)]
        for step in range(steps - 2, -1, -1):
            path.append(self.edges.best_source(best[step], path[-1], step))
        return np.array(path[::-1])

    def n_best(self, n: int) -> tuple[Array, Array]:
        """The states (T, n, B) and log probabilities (n, B) of the best paths, best first.

        Paths grow from the end. Each is ranked together with its best possible beginning, so
        keeping n is exact. Where fewer exist, the rest have an impossible score.
        """
        best = self._best_scores()
        steps, states, size = best.shape
        sentences = np.arange(size)
        heads, tails = np.full((1, size), states - 1), np.zeros((1, size))
        trail = []
        for step in range(steps - 2, -1, -1):
            sources, edges = self.edges.into(heads, step)
            longer = (tails + edges).reshape(-1, size)
            sources = sources.reshape(-1, size)
            keep = np.argsort(-(longer + best[step][sources, sentences]), 0, kind="stable")[:n]
            trail.append((heads, keep % len(heads)))
            heads = sources[keep, sentences]
            tails = longer[keep, sentences] + self.nodes[step][heads, sentences]
        path, rank = [heads], np.arange(len(heads))[:, None]
        for later, parents in reversed(trail):
            rank = parents[rank, sentences]
            path.append(later[rank, sentences])
        return np.array(path), tails - self.log_partition

    @cached_property
    def mild(self) -> bool:
        return self._mild()

    @cached_property
    def forward(self) -> Array:
        return _recurrence(self.nodes, partial(self.edges.total, mild=self.mild))

    @cached_property
    def backward(self) -> Array:
        """Like `forward`, it includes the node's own score."""
        total = partial(self.edges.reversed().total, mild=self.mild)
        return _recurrence(self.nodes[::-1], total)[::-1]

    @property
    def log_partition(self) -> Array:
        """(B,)"""
        return self.forward[-1, -1]

    def marginals(self) -> Array:
        """(T, S, B) the probability of each state, which is the partition's gradient."""
        return np.exp(self.forward + self.backward - self.nodes - self.log_partition)

    def edge_counts(self) -> Array:
        """(S, S) how often each fixed edge is expected to be taken, over all sentences."""
        assert isinstance(self.edges, FixedEdges)
        before, after = self.forward[:-1], self.backward[1:] - self.log_partition
        if not (self.mild and self.edges.mild):
            counts = np.zeros_like(self.edges.matrix)
            for earlier, later in zip(before, after, strict=True):
                counts += np.exp(self.edges.candidates(earlier, 0) + later).sum(2)
            return counts
        top = before.max(1, keepdims=True)
        pairs = np.tensordot(np.exp(before - top), np.exp(after + top), ([0, 2], [0, 2]))
        return pairs * self.edges.weights

    def stretch_probabilities(
        self, sentences: Array, firsts: Array, lasts: Array, allowed: Callable[[int, Array], Array]
    ) -> Array:
        """For each stretch of positions [first, last], the probability that its states are
        among `allowed(offset, stretches)`, a mask (S, stretches) for each offset from its first."""
        result = np.empty(len(firsts))
        active = np.arange(len(firsts))
        scores = self.forward[firsts, :, sentences].T
        for offset in range(int((lasts - firsts).max(initial=-1)) + 1):
            at, among = firsts[active] + offset, sentences[active]
            nodes = self.nodes[at, :, among].T
            if offset:
                scores = self.edges.total(scores, (at - 1, among), self.mild) + nodes
            scores = np.where(allowed(offset, active), scores, IMPOSSIBLE)
            done = at == lasts[active]
            if done.any():
                rest = self.backward[at[done], :, among[done]].T - nodes[:, done]
                result[active[done]] = log_sum_exp(scores[:, done] + rest)
                active, scores = active[~done], scores[:, ~done]
        return np.exp(np.minimum(result - self.log_partition[sentences], 0))
