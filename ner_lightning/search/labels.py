"""The decoder's tags, and which may follow which."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ner_lightning.features.arrays import Array, ranges
from ner_lightning.search.decoded import Spans

PREFIXES = {"iob2": "BI", "bioes": "BIES"}


class LegalMoves(NamedTuple):
    """Which tag may follow which, as blocks in which every source may go to every target.

    One large block holds the moves between entities. Each type also has a small one of its own:
    from its B or I to its I or E.
    """

    sources: Array  # tags, starting with O
    targets: Array
    inner_sources: Array  # (types, 1 or 2) tags
    inner_targets: Array

    def reversed(self) -> LegalMoves:
        return LegalMoves(self.targets, self.sources, self.inner_targets, self.inner_sources)

    @property
    def between_entities(self) -> tuple[Array, Array]:
        """Indexes the large block in a table from tag to tag."""
        return self.sources[:, None], self.targets

    @property
    def inside_entities(self) -> tuple[Array, Array]:
        """Indexes the small blocks, as (types, sources, targets)."""
        return self.inner_sources[:, :, None], self.inner_targets[:, None]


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

        is_open, is_inner = np.isin(role, ["B", "I"]), np.isin(role, ["I", "E"])
        # The type of entity that a tag leaves open, or goes on with. The fillers match nothing.
        self._opens = np.where(is_open, self._type, -1)
        self._extends = np.where(is_inner, self._type, -2)

        may_end = ~is_open if scheme == "bioes" else np.ones_like(is_open)
        by_type = np.arange(1, self.boundary).reshape(len(types), len(prefixes))
        self.moves = LegalMoves(
            sources=np.flatnonzero(may_end),
            targets=np.flatnonzero(~is_inner),
            inner_sources=by_type[:, :2].copy(),  # B and I
            inner_targets=by_type[:, 1:3].copy(),  # I, and E if there is one
        )
        names = np.array([[f"B-{name}", f"I-{name}"] for name in types] + [["O", "O"]], object)
        self._iob2 = names[self._type]  # (K + 1, 2) where it starts an entity, and inside one

    @cached_property
    def legal(self) -> Array:
        """(K + 1, K + 1) `moves` as a table, from a row's tag to a column's."""
        legal = np.zeros((self.boundary + 1, self.boundary + 1), bool)
        legal[self.moves.between_entities] = legal[self.moves.inside_entities] = True
        return legal

    def continues(self, previous: Array, tags: Array) -> Array:
        """Whether each tag goes on with the entity of the previous one."""
        return self._opens[previous] == self._extends[tags]

    def encode(self, spans: Spans, length: int) -> Array:
        """(length,) the tags of spans that do not overlap."""
        tags = np.zeros(length, np.int64)
        starts, ends, types = spans
        begin, sizes = 1 + types * len(PREFIXES[self.scheme]), ends - starts
        tags[ranges(starts, sizes)] = (begin + 1).repeat(sizes)
        tags[starts] = begin
        if self.scheme == "bioes":
            tags[ends - 1] = begin + 2 + (sizes == 1)
        return tags

    def decode(self, tags: Array, firsts: Array) -> Spans:
        """The spans of flat tags whose sentences start at `firsts`, as conlleval reads them."""
        continued = self._continued(tags, firsts)
        inside = tags > 0
        starts = (inside & ~continued).nonzero()[0]
        inside[:-1] &= ~continued[1:]
        return Spans(starts, inside.nonzero()[0] + 1, self._type[tags[starts]])

    def iob2(self, tags: Array, firsts: Array) -> list[str]:
        return self._iob2[tags, self._continued(tags, firsts).astype(np.intp)].tolist()

    def _continued(self, tags: Array, firsts: Array) -> Array:
        continued = np.empty(len(tags), bool)
        continued[1:] = self.continues(tags[:-1], tags[1:])
        continued[firsts] = False
        return continued
