"""A CRF's edges for many types, computed over the legal ones alone.

Under BIOES three quarters of all moves are illegal. The legal ones are one dense block, between
entities, and a small one inside each type's; see `LegalMoves`.
"""

from functools import cached_property

import numpy as np

from ner_lightning.features.arrays import Array, starts_of
from ner_lightning.search.edges import IMPOSSIBLE, FixedEdges, Step
from ner_lightning.search.labels import LegalMoves

_FEW_EDGES = 20_000  # in a step; up to here, one call over all of them beats many small calls
_SMALL_MATRIX = 100  # states; up to here, so does one product with the whole matrix
_CANDIDATES_AT_ONCE = 500_000
_ROUNDING = 1e-6  # a source that trails by less may be level in truth
_NEGLIGIBLE = 50  # terms that trail by more cannot change a sum in double precision


class BlockEdges(FixedEdges):
    """The same results as `FixedEdges`. The dense block has I sources and J targets."""

    def __init__(self, matrix: Array, moves: LegalMoves) -> None:
        super().__init__(matrix)
        self.moves = moves
        self._block = matrix[moves.between_entities]  # (I, J)
        self._inner_blocks = matrix[moves.inside_entities]

    def maximum(self, scores: Array, step: Step) -> Array:
        if self.matrix.size * scores.shape[1] <= _FEW_EDGES:
            return super().maximum(scores, step)
        return self._combine(scores, np.maximum, margin=_ROUNDING)

    def log_sum(self, scores: Array, step: Step) -> Array:
        return self._combine(scores, np.logaddexp, margin=_NEGLIGIBLE)

    def _combine(self, scores: Array, combine: np.ufunc, margin: float) -> Array:
        arriving = np.full_like(scores, IMPOSSIBLE)
        sources = scores.take(self.moves.sources, 0).T.copy()
        arriving[self.moves.targets] = self._through_block(sources, combine, margin).T
        inner_sources, inner_targets = self.moves.inner_sources, self.moves.inner_targets
        candidates = scores.take(inner_sources, 0)[:, :, None] + self._inner_blocks[..., None]
        inside = combine.reduce(candidates, 1)
        arriving[inner_targets] = combine(inside, arriving.take(inner_targets, 0))
        return arriving

    def _through_block(self, scores: Array, combine: np.ufunc, margin: float) -> Array:
        """From the sources' scores (B, I) to the targets' (B, J).

        Most sources trail their sentence's leader by more than any of their edges could win
        back. They matter to no target, so leaving them out is exact. The others are rivals.
        """
        worst_edge, best_edge = self._edge_bounds
        sentences = np.arange(len(scores))
        leaders = scores.argmax(1)
        leading = scores[sentences, leaders]
        arriving = self._block.take(leaders, 0) + leading[:, None]

        to_beat = leading + worst_edge[leaders] - margin
        is_rival = scores + best_edge > to_beat[:, None]
        is_rival[sentences, leaders] = False
        all_rivals = is_rival.ravel().nonzero()[0]
        size = _CANDIDATES_AT_ONCE // arriving.shape[1]
        for start in range(0, len(all_rivals), size):
            owners, rivals = np.divmod(all_rivals[start : start + size], scores.shape[1])
            candidates = self._block.take(rivals, 0)
            candidates += scores[owners, rivals][:, None]
            rival_counts = np.bincount(owners)
            contested = rival_counts.nonzero()[0]
            firsts = starts_of(rival_counts[contested])
            arriving[contested] = combine(arriving[contested], combine.reduceat(candidates, firsts))
        return arriving

    @cached_property
    def _edge_bounds(self) -> tuple[Array, Array]:
        """(I,) each source's worst edge and its best, beside O's edge to the same target.
        O is the usual leader, and against it these bounds are as tight as they can be."""
        beside_o = self._block - self._block[0]
        return beside_o.min(1), beside_o.max(1)

    def carry(self, weights: Array, out: Array) -> Array:
        if len(weights) <= _SMALL_MATRIX:
            return super().carry(weights, out)
        moves = self.moves
        out.fill(0)
        out[moves.targets] = self._block_weights.T @ weights.take(moves.sources, 0)
        out[moves.inner_targets] += self._inner_weights.mT @ weights.take(moves.inner_sources, 0)
        return out

    def counts(self, before: Array, after: Array) -> Array:
        moves, counts = self.moves, np.zeros(self.matrix.shape)
        # With the states first, (I, T * B) and (J, T * B), the large block is one product.
        leaving = before.swapaxes(0, 1)[moves.sources].reshape(len(moves.sources), -1)
        entering = after.swapaxes(0, 1)[moves.targets].reshape(len(moves.targets), -1)
        counts[moves.between_entities] = leaving @ entering.T * self._block_weights
        inner_pairs = sum(
            earlier.take(moves.inner_sources, 0) @ later.take(moves.inner_targets, 0).mT
            for earlier, later in zip(before, after, strict=True)
        )
        counts[moves.inside_entities] = inner_pairs * self._inner_weights
        return counts

    @cached_property
    def spread(self) -> float:
        return float(np.ptp(np.append(self._block, self._inner_blocks)))

    @cached_property
    def _reversed(self) -> BlockEdges:
        return BlockEdges(self.matrix.T, self.moves.reversed())

    @cached_property
    def _block_weights(self) -> Array:
        return np.exp(self._block)

    @cached_property
    def _inner_weights(self) -> Array:
        return np.exp(self._inner_blocks)
