"""Matching a list of names against tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from marisa_trie import Trie

from ner_lightning.errors import NerError, quote
from ner_lightning.features.arrays import Array
from ner_lightning.features.inputs import TokenInput
from ner_lightning.features.text import Text
from ner_lightning.features.words import canonical
from ner_lightning.text.spans import SURROGATE

ROLES = 4  # a match's first, inner or last token, or its only one
TYPES_PER_MATCH = 2  # a name may be listed under several types
_SEPARATOR = "\t"


def squeezed(text: str) -> str:
    """Without white space, so that a match does not depend on how a name was tokenised."""
    return SURROGATE.sub("\ufffd", "".join(canonical(text).replace("\0", " ").split()))


def unescaped(phrase: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running "@home" as a formula."""
    return phrase[1:] if phrase.startswith(("'=", "'+", "'-", "'@")) else phrase


@dataclass(frozen=True)
class Gazetteer(TokenInput):
    """(N, TYPES_PER_MATCH + 1) for each token of the longest matches, from left to right:
    1 + type * ROLES + role for each of its types, and then 1 + role if the letter case matches
    too. Everything else is 0."""

    types: Sequence[str]
    names: Array  # the bytes of a MARISA trie of the names in folded case
    entries: Array  # the same, of "folded name, type number, name as written"
    longest: int  # characters
    added: Sequence[tuple[str, str]] = ()  # at load time

    in_manifest = ("types", "longest")

    @classmethod
    def of(cls, names: Iterable[tuple[str, str]], types: Sequence[str] = ()) -> Gazetteer:
        numbers = {name: number for number, name in enumerate(types)}
        folded, entries = [], []
        for phrase, label in names:
            if written := squeezed(unescaped(phrase)):
                folded.append(written.casefold())
                number = numbers.setdefault(label, len(numbers))
                entries.append(_SEPARATOR.join([folded[-1], str(number), written]))
        tries = (np.frombuffer(Trie(keys).tobytes(), np.uint8) for keys in (folded, entries))
        return cls(list(numbers), next(tries), next(tries), max(map(len, folded), default=0))

    def extended(self, names: Iterable[tuple[str, str]]) -> Gazetteer:
        """With more names of the same types, which the model weighs as it has learned to."""
        spelling = {name.casefold(): name for name in self.types}
        added = []
        for phrase, label in names:
            if label.casefold() not in spelling:
                raise NerError(
                    f"{quote(phrase)} has the type {quote(label)}, which the model's gazetteer "
                    f"lacks; choose from {', '.join(self.types)}, or train again"
                )
            added.append((phrase, spelling[label.casefold()]))
        return replace(self, added=[*self.added, *added])

    @cached_property
    def _tries(self) -> list[tuple[Any, Any, int]]:
        lists = [self, Gazetteer.of(self.added, self.types)] if self.added else [self]
        return [
            (
                Trie().frombytes(each.names.tobytes()),
                Trie().frombytes(each.entries.tobytes()),
                each.longest,
            )
            for each in lists
        ]

    def __call__(self, text: Text) -> Array:
        features = np.zeros((len(text.tokens), TYPES_PER_MATCH + 1), np.int64)
        written = list(map(squeezed, text.words))
        folded = [word.casefold() for word in written]
        for first, length in zip(text.starts.tolist(), text.lengths.tolist(), strict=True):
            words = text.tokens[first : first + length].tolist()
            for start, end, name in self.matches([folded[word] for word in words]):
                entries = self.spellings(name)
                types = sorted({number for number, _ in entries})[:TYPES_PER_MATCH]
                roles = np.array([0, *[1] * (end - start - 2), 2] if end - start > 1 else [3])
                rows = features[first + start : first + end]
                rows[:, : len(types)] = 1 + np.array(types) * ROLES + roles[:, None]
                phrase = "".join(written[word] for word in words[start:end])
                if any(phrase == spelling for _, spelling in entries):
                    rows[:, -1] = 1 + roles
        return features

    def matches(self, tokens: list[str]) -> Iterator[tuple[int, int, str]]:
        """The start, end and name of each, in tokens that are `squeezed` and in folded case."""
        sentence, edges = "".join(tokens), [0, *accumulate(map(len, tokens))]
        token_after = {edge: number for number, edge in reversed(list(enumerate(edges)))}
        start = 0
        while start < len(tokens):
            at, longest_match = edges[start], ""
            for names, _, longest in self._tries if tokens[start] else ():
                for name in names.prefixes(sentence[at : at + longest]):
                    if at + len(name) in token_after and len(name) > len(longest_match):
                        longest_match = name
            end = token_after[at + len(longest_match)] if longest_match else start + 1
            if longest_match:
                yield start, end, longest_match
            start = end

    def spellings(self, name: str) -> list[tuple[int, str]]:
        """How the list writes a name, each time with the number of its type."""
        keys = (key for _, entries, _ in self._tries for key in entries.keys(name + _SEPARATOR))
        rows = [key.split(_SEPARATOR) for key in keys]
        return [(int(row[1]), row[2]) for row in rows]
