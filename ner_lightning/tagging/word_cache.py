"""Remembers each word's vector, so that a repeated word costs one look-up."""

import threading
from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np

from ner_lightning.features.arrays import Array

_MAX_NUMBERS = 10_000_000  # in the table; when it is full it starts again, so memory stays flat
_EMBED_AT_ONCE = 1024
_LONGEST_KEPT = 100  # characters


class WordCache:
    def __init__(self, embed: Callable[[Sequence[str]], Array]) -> None:
        self._embed = embed
        self._lock = threading.Lock()
        width = embed(["a"]).shape[1]
        self._table = np.empty((_MAX_NUMBERS // max(width, 100), width), np.float32)
        self._rows: dict[str, int] = {}

    def __call__(self, words: Sequence[str]) -> Array:
        """(W, D) the vectors of some words."""
        with self._lock:
            rows = list(map(self._rows.get, words, repeat(-1)))
            vectors = self._table.take(rows, 0)
        if -1 in rows:
            new = [i for i, row in enumerate(rows) if row < 0]
            for start in range(0, len(new), _EMBED_AT_ONCE):
                part = new[start : start + _EMBED_AT_ONCE]
                unknown = [words[i] for i in part]
                vectors[part] = embedded = self._embed(unknown)
                self._remember(unknown, embedded)
        return vectors

    def _remember(self, words: list[str], vectors: Array) -> None:
        with self._lock:
            if len(self._rows) + len(words) > len(self._table):
                self._rows.clear()
            rows, first = self._rows, len(self._rows)
            kept = {w: i for i, w in enumerate(words) if w not in rows and len(w) <= _LONGEST_KEPT}
            self._table[first : first + len(kept)] = vectors[list(kept.values())]
            rows.update(zip(kept, range(first, first + len(kept)), strict=True))
