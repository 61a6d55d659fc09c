"""Exact inference over a chain: Viterbi, n-best, the partition function and marginals.

Every decoder with a finite history yields one of these. Each sentence starts and ends in the
last state, the boundary, and rests there through its padding, so no algorithm needs lengths.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.search.edges import IMPOSSIBLE, Edges, FixedEdges, log_sum_exp


class Chain:
    def __init__(self, nodes: Array, edges: Edges) -> None:
        """`nodes` is (T, S, B), in double precision."""
        self.nodes, self.edges = nodes, edges

    def viterbi(self) -> Array:
        """(T, B) the states of the best path."""
        best = self.edges.recurrence(self.nodes, np.maximum.reduce)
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
        best = self.edges.recurrence(self.nodes, np.maximum.reduce)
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
    def _spread(self) -> float:
        return float(np.ptp(self.nodes[self.nodes != IMPOSSIBLE]))

    @cached_property
    def forward(self) -> Array:
        return self.edges.sums(self.nodes, self._spread)

    @cached_property
    def backward(self) -> Array:
        """Like `forward`, it includes the node's own score."""
        return self.edges.reversed().sums(self.nodes[::-1], self._spread)[::-1]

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
        after = self.backward[1:] - self.log_partition
        return self.edges.counts(self.forward[:-1], after, self._spread)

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
                scores = log_sum_exp(self.edges.candidates(scores, (at - 1, among))) + nodes
            scores = np.where(allowed(offset, active), scores, IMPOSSIBLE)
            done = at == lasts[active]
            if done.any():
                rest = self.backward[at[done], :, among[done]].T - nodes[:, done]
                result[active[done]] = log_sum_exp(scores[:, done] + rest)
                active, scores = active[~done], scores[:, ~done]
        return np.exp(np.minimum(result - self.log_partition[sentences], 0))
