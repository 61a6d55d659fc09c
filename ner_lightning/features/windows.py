"""A transformer's input: overlapping windows of word pieces, so that nothing is cut off."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array, starts_of
from ner_lightning.features.inputs import Lookup, TokenInput
from ner_lightning.features.pieces import Pieces
from ner_lightning.features.text import Text
from ner_lightning.features.words import canonical

_PIECES_PER_WORD = 1.6  # generous; a passage that overflows takes two windows
_PIECES_PER_BATCH = 256  # more would not stay in the processor's cache


@dataclass(frozen=True)
class TransformerWindows(TokenInput):
    """The three `Windows` arrays. A passage gets context from its own document only."""

    tokenizer: str  # its definition, as JSON
    config: Mapping[str, Any]  # the transformer's architecture
    window: int  # pieces
    context: int  # pieces on each side of a window that are only context

    in_manifest = ("config", "window", "context")
    tokens_per_job = 1  # each document alone, so that none is padded to another's length

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(self.tokenizer)

    def passages(self, text: Text) -> list[Array]:
        return text.passages(text.sentences, self._words_per_window)

    def widths(self, text: Text) -> Array:
        pieces = self.pieces.split(list(map(canonical, text.words)))
        return np.array(list(map(len, pieces)))[text.tokens]

    def for_tagging(self, text: Text) -> tuple[Array, ...]:
        return self.for_training(text)(text.sentences)

    def for_training(self, text: Text) -> Lookup:
        pieces = self.pieces.split(list(map(canonical, text.words)))
        # The same passages whatever a batch holds, so that validation sees what tagging will.
        opens_passage = np.zeros(len(text.lengths), bool)
        opens_passage[[passage[0] for passage in self.passages(text)]] = True

        def in_context(sentences: Array) -> Passage:
            start = text.starts[sentences[0]]
            end = start + text.lengths[sentences].sum()
            document = text.document[sentences[0]]
            low = max(text.document_edges[document], start - self.context)
            high = min(text.document_edges[document + 1], end + self.context)
            return Passage([pieces[word] for word in text.tokens[low:high]], start - low, end - low)

        def windows(sentences: Array) -> Windows:
            cuts = opens_passage[sentences[1:]] | (np.diff(sentences) != 1)
            passages = map(in_context, np.split(sentences, np.flatnonzero(cuts) + 1))
            return make_windows(self.pieces, list(passages), self.window, self.context)

        return windows

    @property
    def _words_per_window(self) -> int:
        return max(int((self.window - 2 * self.context) / _PIECES_PER_WORD), 1)


class Windows(NamedTuple):
    pieces: Array  # (windows, length)
    mask: Array  # (windows, length), 0 on padding
    firsts: Array  # (N,) where each token's first piece lies in the flattened windows


class Passage(NamedTuple):
    """Words as pieces. Those in [start, end) need vectors; the others are context."""

    words: Sequence[Sequence[int]]
    start: int
    end: int


def make_windows(tokenizer: Pieces, passages: Sequence[Passage], size: int, margin: int) -> Windows:
    """Cover each passage with windows of at most `size` pieces, so that nothing is cut off.

    Each piece is read from one window, where it has `margin` pieces on both sides if they exist.
    """
    core = size - 2 * margin - len(tokenizer.opening) - len(tokenizer.closing)
    if core < 1:
        raise NerError(f"embedder.window={size} leaves no room beside embedder.context={margin}")
    rows: list[list[int]] = []
    places = []
    for words, start, end in passages:
        pieces = list(chain.from_iterable(words))
        counts = np.array(list(map(len, words)))
        firsts = starts_of(counts)[start:end]
        low, high = int(firsts[0]), int(firsts[-1] + counts[end - 1])
        count = math.ceil((high - low) / core)
        step = math.ceil((high - low) / count)  # windows of equal length need the least padding
        lefts = np.maximum(np.arange(low, high, step) - margin, 0)
        window = (firsts - low) // step
        places.append((len(rows) + window, firsts - lefts[window] + len(tokenizer.opening)))
        for left, at in zip(lefts, range(low, high, step), strict=True):
            inside = pieces[left : min(at + step, high) + margin]
            rows.append([*tokenizer.opening, *inside, *tokenizer.closing])
    lengths = np.array(list(map(len, rows)))
    # Padded to a multiple of 16, because oneDNN compiles a kernel for each new shape.
    longest = min(size, 16 * math.ceil(lengths.max() / 16))
    mask = np.arange(longest) < lengths[:, None]
    padded = np.zeros(mask.shape, np.int64)
    padded[mask] = list(chain.from_iterable(rows))
    flat = np.concatenate([row * mask.shape[1] + column for row, column in places])
    return Windows(padded, mask.astype(np.int64), flat)


def run_windows(encode: Callable[[Array], Array], windows: Windows, alone: bool = False) -> Array:
    """(N, H) each token's row of what `encode` gives, from pieces (B, T) to (B, T, H).

    Only windows of the same length share a batch, or none if they must run `alone`. Padding would
    change the order of sums, and so make a text's result depend on the texts beside it.
    """
    lengths = windows.mask.sum(1)
    results: dict[int, Array] = {}
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        size = 1 if alone else max(_PIECES_PER_BATCH // length, 1)
        for batch in np.array_split(rows, math.ceil(len(rows) / size)):
            results.update(zip(batch, encode(windows.pieces[batch, :length]), strict=True))
    row, column = np.divmod(windows.firsts, windows.mask.shape[1])
    return np.concatenate([results[n] for n in sorted(results)])[starts_of(lengths)[row] + column]
