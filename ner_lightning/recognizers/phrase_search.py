"""Finding many phrases in one pass, whatever their letter case, accents and spacing."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

import regex

from ner_lightning.text.phrases import UNSPACED

Words = tuple[str, ...]

# Where a name runs into the next word, as in Chinese, each character counts as a word.
_WORD = regex.compile(
    rf"\s*+(?:[[\p{{L}}\p{{M}}]--{UNSPACED.pattern}]+|\d+|\S)|\s+", regex.VERSION1
)
_ASCII_WORD = re.compile(r"\s*+(?:[A-Za-z]+|\d+|\S)|\s+")  # the same, and quicker
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("ı"): "i"}


def split_words(text: str) -> list[str]:
    """Runs of letters, runs of digits, and single marks, each with the white space before it."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


@lru_cache(maxsize=50_000)
def folded(word: str) -> str:
    return unicodedata.normalize("NFD", word.strip().casefold()).translate(_ACCENTS)


def folded_words(phrase: str) -> Words:
    return tuple(map(folded, split_words(phrase.strip())))


class Phrases[T]:
    """Each phrase has a value."""

    def __init__(self) -> None:
        self.values: dict[Words, T] = {}
        self._lengths: dict[str, set[int]] = {}  # of the phrases that start with each word

    def add(self, words: Words, value: T) -> None:
        self.values[words] = value
        self._lengths.setdefault(words[0], set()).add(len(words))

    def find(self, text: str) -> Iterator[tuple[int, int, T]]:
        """The start, end and value of every occurrence, overlapping ones too."""
        spaced = split_words(text) if self.values else []
        words, ends = tuple(map(folded, spaced)), list(accumulate(map(len, spaced)))
        for first, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                phrase = words[first : first + length]
                if len(phrase) == length and phrase in self.values:
                    start = ends[first] - len(spaced[first].lstrip())
                    yield start, ends[first + length - 1], self.values[phrase]
