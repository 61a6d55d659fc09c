"""What is read off a word's spelling. It rests on Unicode's categories, so any script works."""

import re
import unicodedata
from typing import NamedTuple

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_DIGIT = re.compile(r"\d")
_LONG_RUN = re.compile(r"(.)(?=\1\1)")  # all but the last two of a run
_CLASSES = {"Lu": "X", "Lt": "X", "Ll": "x", "Lo": "o", "Lm": "o", "Nd": "0", "Mn": "", "Mc": ""}
_AFFIX = 3  # characters


class _Shapes(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        other = character if character.isascii() else unicodedata.category(character)[0]
        self[code] = _CLASSES.get(unicodedata.category(character), other)
        return self[code]


_SHAPES = _Shapes()


class Forms(NamedTuple):
    """A word as each of the embedder's tables sees it."""

    word: str
    shape: str
    prefix: str
    suffix: str


def canonical(word: str) -> str:
    """One spelling for composed and decomposed accents, and for curly and straight quotes."""
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_TYPOGRAPHY)


def forms(word: str, lowercase: bool) -> Forms:
    """The forms of a canonical word: McKay-2 has the shape XxXxx-0."""
    plain = word if word.isalpha() else _DIGIT.sub("0", word)
    lower = plain.lower()
    if word.isascii() and word.isalpha() and len(word) > 2 and word[1:].islower():
        shape = "Xxx" if word[0] < "a" else "xx"  # most words; the same as below, only quicker
    else:
        shape = _LONG_RUN.sub("", word.translate(_SHAPES))[:8]
    return Forms(lower if lowercase else plain, shape, lower[:_AFFIX], lower[-_AFFIX:])
