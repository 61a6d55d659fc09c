"""What is read off a word's spelling. It rests on Unicode's categories, so any script works."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from ner_lightning.text.normalisation import plain_word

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
    """Some words as each of the embedder's tables sees them."""

    word: list[str]
    shape: list[str]
    prefix: list[str]
    suffix: list[str]


def canonical(word: str) -> str:
    """One spelling for composed and decomposed accents, and for curly and straight quotes, and
    for a word with and without invisible characters or hyphenation."""
    if word.isascii() and word.isprintable():
        return word
    return unicodedata.normalize("NFC", plain_word(word)).translate(_TYPOGRAPHY)


def forms(words: Sequence[str], lowercase: bool) -> Forms:
    """The forms of canonical words, at least one: McKay-2 has the shape XxXxx-0."""
    # As the lines of one text, which is several times quicker than word by word.
    text = "\n".join(map(str.replace, words, repeat("\n"), repeat(" ")))
    plain = _DIGIT.sub("0", text)
    lower = plain.lower().split("\n")
    spelled_out = text.translate(_SHAPES).split("\n")
    shapes = {each: _LONG_RUN.sub("", each)[:8] for each in set(spelled_out)}
    return Forms(
        lower if lowercase else plain.split("\n"),
        list(map(shapes.__getitem__, spelled_out)),
        [word[:_AFFIX] for word in lower],
        [word[-_AFFIX:] for word in lower],
    )
