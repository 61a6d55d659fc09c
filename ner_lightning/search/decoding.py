"""Joins a decoder's scores to a search, for validation and tagging alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ner_lightning.features.arrays import Array, ranges, similar_lengths, starts_of
from ner_lightning.search.block_edges import BlockEdges
from ner_lightning.search.decoded import Decoded, Spans
from ner_lightning.search.edges import FEW_STATES, IMPOSSIBLE, FixedEdges
from ner_lightning.search.histories import Histories
from ner_lightning.search.labels import LabelSet
from ner_lightning.search.lattice import (
    EmissionLattice,
    HistoryLattice,
    Lattice,
    PriorLattice,
    RecurrentLattice,
    SoftmaxLattice,
)
from ner_lightning.search.spans import DecodedSpans, class_members
from ner_lightning.settings.model import Architecture, LatticeSettings, SearchSettings

# Runs one stage of the network, on torch or on its exported graph.
RunStage = Callable[..., list[Array]]

_BLOCK_NODES = 1_000_000  # tokens times tags in a block, which bounds its memory
_BLOCK_EDGES = 1_000_000  # the same for a structured decoder, which scores every edge
_BLOCK_SPAN_TOKENS = 4096


def legal_edges(
    labels: LabelSet, transitions: Array | float = 0.0, reverse: bool = False
) -> FixedEdges:
    """`transitions` (K + 1, K + 1) in the direction of decoding, with illegal moves forbidden."""
    legal = labels.legal.T if reverse else labels.legal
    matrix = np.where(legal, transitions, np.float64(IMPOSSIBLE))
    matrix[-1, -1] = 0  # resting on the boundary is free
    if len(matrix) <= FEW_STATES:
        return FixedEdges(matrix)
    return BlockEdges(matrix, labels.moves.reversed() if reverse else labels.moves)


def tokens_in_a_block(labels: LabelSet) -> int:
    return _BLOCK_NODES // len(labels.tags)


class Decoding(ABC):
    """From the encoder's states to spans."""

    run: RunStage
    block_tokens: int

    @staticmethod
    def of(
        architecture: Architecture,
        labels: LabelSet,
        lattice: LatticeSettings,
        transitions: Array | None,
        run: RunStage,
    ) -> Decoding:
        if lattice.kind == "span":
            return SpanDecoding(labels.types, architecture.decoder.options, run)
        return TagDecoding(labels, lattice, architecture.search, transitions, run)

    @abstractmethod
    def decode(self, states: Array, lengths: Array) -> Decoded:
        """One block of sentences, from their states (N, H)."""

    def decode_blocks(self, states: Array, lengths: Array) -> Iterator[tuple[Array, Decoded]]:
        """Sentences of any lengths, in blocks: the numbers of each block's, and their spans."""
        starts = starts_of(lengths)
        for block in similar_lengths(lengths, self.block_tokens, max_padding=500):
            positions = ranges(starts[block], lengths[block])
            in_order = (np.diff(block) == 1).all()  # as is usual; then nothing need be copied
            own = states[positions[0] : positions[-1] + 1] if in_order else states[positions]
            yield block, self.decode(own, lengths[block])


class SpanDecoding(Decoding):
    block_tokens = _BLOCK_SPAN_TOKENS

    def __init__(self, types: Sequence[str], options: Mapping[str, Any], run: RunStage) -> None:
        self.run, self._members = run, class_members(options["classes"], types)
        self._types, self._overlaps = types, options["overlaps"]

    def decode(self, states: Array, lengths: Array) -> Decoded:
        scores, classify = self.run("score", states)[0], partial(self.run, "classify")
        return DecodedSpans(scores, lengths, self._types, self._members, self._overlaps, classify)


class TagDecoding(Decoding):
    def __init__(
        self,
        labels: LabelSet,
        lattice: LatticeSettings,
        search: SearchSettings,
        transitions: Array | None,
        run: RunStage,
    ) -> None:
        """`transitions` (K + 1, K + 1) are the decoder's own, as `Decoder.transitions` has them."""
        moves = np.zeros(()) if transitions is None else transitions
        self.labels, self.search, self.run = labels, search, run
        self.reverse = lattice.backward
        self.edges = legal_edges(labels, moves if lattice.kind == "crf" else 0, self.reverse)
        self.block_tokens = tokens_in_a_block(labels)
        self._lattice: Callable[..., Lattice]
        match lattice.kind:
            case "softmax":
                self._lattice = SoftmaxLattice
            case "crf":
                self._lattice = EmissionLattice
            case "prior":
                self._lattice = partial(PriorLattice, prior=lattice.alpha * moves)
            case "history":
                legal = labels.legal.T if self.reverse else labels.legal
                histories = Histories(legal, lattice.order)
                self._lattice = partial(HistoryLattice, histories=histories)
                self.block_tokens = max(1, _BLOCK_EDGES // histories.following.size)
            case "recurrent":
                advance, width = partial(run, "advance"), search.width
                self._lattice = partial(RecurrentLattice, advance=advance, width=width)

    def lattice(self, states: Array, lengths: Array) -> Lattice:
        """The lattice of one block, from the encoder's states (N, H)."""
        size = self.block_tokens
        parts = [self.run("score", states[i : i + size])[0] for i in range(0, len(states), size)]
        scores = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return self._lattice(scores, lengths, self.labels, self.edges, self.reverse)

    def decode(self, states: Array, lengths: Array) -> Decoded:
        return DecodedTags(self.lattice(states, lengths), self.search)


class DecodedTags(Decoded):
    """The spans of a decoder that tags each token."""

    def __init__(self, lattice: Lattice, search: SearchSettings) -> None:
        self.lengths, self.starts, self.types = (
            lattice.lengths,
            lattice.starts,
            lattice.labels.types,
        )
        self.lattice, self.search = lattice, search

    def best(self, with_probabilities: bool = False) -> Spans:
        return self.lattice.labels.decode(self._tags(with_probabilities), self.starts)

    def n_best(self, n: int) -> tuple[list[Spans], Array]:
        tags, scores = self.lattice.n_best(n)
        ranks = [self.lattice.labels.decode(column, self.starts) for column in tags.T]
        return ranks, np.where(scores > IMPOSSIBLE / 2, np.exp(scores), np.nan)

    def span_probabilities(self, spans: Spans) -> Array:
        return self.lattice.span_probabilities(spans)

    def entity_probabilities(self) -> Array:
        return 1 - self.lattice.marginals(np.zeros(self.lengths.sum(), np.int64))

    def certainty(self) -> Array:
        return self.lattice.marginals(self._tags())

    def iob2(self) -> list[list[str]]:
        tags = self.lattice.labels.iob2(self._tags(), self.starts)
        return [tags[a:b] for a, b in pairwise([*self.starts.tolist(), len(tags)])]

    def _tags(self, with_probabilities: bool = False) -> Array:
        """(N,) the tags that the search finds."""
        match self.search.method:
            case "viterbi":
                tags = self.lattice.sure_tags() if with_probabilities else None
                return self.lattice.viterbi() if tags is None else tags
            case "greedy":
                return self.lattice.greedy()
            case _:
                return self.lattice.beam(self.search.width)[0][:, 0]
