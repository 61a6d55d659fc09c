"""The decoder's tags, and which may follow which."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ner_lightning.corpus.document import Sentence
from ner_lightning.features.arrays import Array, ranges, starts_of

PREFIXES = {"iob2": "BI", "bioes": "BIES"}


class Spans(NamedTuple):
    """Entities over flat token positions."""

    starts: Array
    ends: Array
    types: Array


class LabelSet:
    """Tag 0 is O, and each type adds its tags after it, so new types renumber nothing.

    The number K, one past the last tag, is the boundary before and after a sentence.
    """

    def __init__(self, types: Sequence[str], scheme: str) -> None:
        self.types, self.scheme = list(types), scheme
        prefixes = PREFIXES[scheme]
        self.tags = ["O", *(f"{prefix}-{name}" for name in types for prefix in prefixes)]
        self.boundary = len(self.tags)
        role = np.array([*(tag[0] for tag in self.tags), "O"])
        self._type = np.array([-1, *np.repeat(range(len(types)), len(prefixes)), -1])

        # All (K + 1, K + 1), from one tag to the next.
        is_open, is_inner = np.isin(role, ["B", "I"]), np.isin(role, ["I", "E"])
        self.continues = is_open[:, None] & is_inner & (self._type[:, None] == self._type)
        may_end = ~is_open if scheme == "bioes" else np.ones_like(is_open)
        self.legal = self.continues | (may_end[:, None] & ~is_inner)
        names = np.array([[f"B-{name}", f"I-{name}"] for name in types] + [["O", "O"]], object)
        self._iob2 = names[self._type, self.continues.astype(int)]

    def encode(self, spans: Spans, length: int) -> Array:
        """(length,) the tags of spans that do not overlap."""
        tags = np.zeros(length, np.int64)
        starts, ends, types = spans
        begin = 1 + types * len(PREFIXES[self.scheme])
        tags[ranges(starts, ends - starts)] = np.repeat(begin + 1, ends - starts)
        tags[starts] = begin
        if self.scheme == "bioes":
            tags[ends - 1] = begin + 2 + (ends - starts == 1)
        return tags

    def decode(self, tags: Array, firsts: Array) -> Spans:
        """The spans of flat tags whose sentences start at `firsts`, as conlleval reads them."""
        continued = self.continues[self._previous(tags, firsts), tags]
        inside = tags > 0
        starts = (inside & ~continued).nonzero()[0]
        inside[:-1] &= ~continued[1:]
        return Spans(starts, inside.nonzero()[0] + 1, self._type[tags[starts]])

    def iob2(self, tags: Array, firsts: Array) -> list[str]:
        return self._iob2[self._previous(tags, firsts), tags].tolist()

    def _previous(self, tags: Array, firsts: Array) -> Array:
        previous = np.empty_like(tags)
        previous[1:] = tags[:-1]
        previous[firsts] = self.boundary
        return previous


def flat_spans(sentences: Sequence[Sentence], types: Sequence[str]) -> Spans:
    """The gold spans of sentences laid end to end; a type that is not in `types` is -1."""
    number = {name: i for i, name in enumerate(types)}
    starts = starts_of(np.array([len(sentence.tokens) for sentence in sentences])).tolist()
    rows = (
        (offset + start, offset + end, number.get(label, -1))
        for offset, sentence in zip(starts, sentences, strict=True)
        for start, end, label in sentence.spans
    )
    return Spans(*np.fromiter(rows, np.dtype((np.int64, 3))).T)
