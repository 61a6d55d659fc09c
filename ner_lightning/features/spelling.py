"""Inputs that number what a word is made of: its forms, and its characters."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Self

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.features.inputs import TrainingWords, WordInput
from ner_lightning.features.words import forms

PADDING, UNKNOWN, WORD_START, WORD_END = range(4)  # the first ids of every table
RESERVED = 4
SPELLING = 18  # the character CNN reads this many characters: a longer word's head and tail


def _extended[T: (int, str)](known: Iterable[T], counts: Counter[T], least: int) -> list[T]:
    """With `least` 2, an entry that only one word uses is left out, and so trains UNKNOWN.
    New entries are sorted, since the order in which they came would give the text away."""
    new: list[T] = sorted(entry for entry, count in counts.items() if count >= least)
    return list(dict.fromkeys(chain(known, new)))


def _numbered[T: (int, str)](entries: Sequence[T]) -> dict[T, int]:
    return {entry: number for number, entry in enumerate(entries, RESERVED)}


def _checksums(forms: Sequence[str]) -> Iterator[int]:
    """`checksum` of each, in bulk. No form holds a line break."""
    return map(zlib.crc32, "\n".join(forms).encode(errors="surrogatepass").split(b"\n"))


@dataclass(frozen=True)
class WordForms(WordInput):
    """(W, 4) the ids of the word, its shape, its prefix and its suffix. The vocabularies hold
    checksums, so that a saved model lists no training word."""

    lowercase: bool
    vocabularies: Mapping[str, list[int]] = field(default_factory=dict)

    def fitted(self, seen: TrainingWords) -> Self:
        columns = forms(seen.words, self.lowercase)._asdict()
        counts = {name: Counter(_checksums(each)) for name, each in columns.items()}
        for words in seen.recased:  # affixes are in lower case anyway
            recased = forms(words, self.lowercase)
            counts["word"] |= Counter(_checksums(recased.word))
            counts["shape"] |= Counter(_checksums(recased.shape))
        vocabularies = {
            name: _extended(self.vocabularies.get(name, []), own, 1 if name == "word" else 2)
            for name, own in counts.items()
        }
        return replace(self, vocabularies=vocabularies)

    def rows(self, form: str) -> int:
        return RESERVED + len(self.vocabularies[form])

    @cached_property
    def _ids(self) -> dict[str, dict[int, int]]:
        return {name: _numbered(entries) for name, entries in self.vocabularies.items()}

    def __call__(self, words: Sequence[str]) -> Array:
        ids = []
        for name, column in forms(words, self.lowercase)._asdict().items():
            found = map(self._ids[name].get, _checksums(column), repeat(UNKNOWN))
            ids.append(np.fromiter(found, np.int64, len(words)))
        return np.stack(ids, axis=1)


@dataclass(frozen=True)
class Characters(WordInput):
    """(W, SPELLING + 2) a word's characters between a start and an end mark, then padding."""

    alphabet: Sequence[str] = ()

    def fitted(self, seen: TrainingWords) -> Self:
        counts = Counter("".join(seen.words))
        for words in seen.recased:
            counts |= Counter("".join(words))
        return replace(self, alphabet=_extended(self.alphabet, counts, 2))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return _numbered(self.alphabet)

    def __call__(self, words: Sequence[str]) -> Array:
        half = SPELLING // 2
        words = [word if len(word) <= SPELLING else word[:half] + word[-half:] for word in words]
        lengths = np.array(list(map(len, words)))
        spelled = np.zeros((len(words), SPELLING + 2), np.int64)
        spelled[:, 0] = WORD_START
        spelled[:, 1:-1][np.arange(SPELLING) < lengths[:, None]] = list(
            map(self._ids.get, "".join(words), repeat(UNKNOWN))
        )
        spelled[np.arange(len(words)), lengths + 1] = WORD_END
        return spelled
