"""Remembers each word's vector, so that a repeated word costs one look-up."""

import threading
from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.features.text import number_words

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
        self._size = 0  # rows in use

    def __call__(self, tokens: Sequence[str]) -> Array:
        """(N, D) the vectors of some tokens."""
        with self._lock:
            rows = np.fromiter(map(self._rows.get, tokens, repeat(-1)), np.intp, len(tokens))
            vectors = self._table.take(rows, 0)
        missing = (rows < 0).nonzero()[0]
        if len(missing):
            words, which = number_words(map(tokens.__getitem__, missing.tolist()))
            parts = (words[i : i + _EMBED_AT_ONCE] for i in range(0, len(words), _EMBED_AT_ONCE))
            vectors[missing] = np.concatenate(list(map(self._learn, parts)))[which]
        return vectors

    def _learn(self, words: list[str]) -> Array:
        vectors = self._embed(words)
        with self._lock:
            if self._size + len(words) > len(self._table):
                self._rows, self._size = {}, 0
            self._table[self._size : self._size + len(words)] = vectors
            numbered = enumerate(words, self._size)
            self._rows |= {word: row for row, word in numbered if len(word) <= _LONGEST_KEPT}
            self._size += len(words)
        return vectors
