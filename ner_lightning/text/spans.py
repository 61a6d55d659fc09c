"""Entities as spans, over tokens or over the characters of a text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

SURROGATE = re.compile("[\ud800-\udfff]")  # half of a UTF-16 pair, which is not valid Unicode

Offsets = list[tuple[int, int]]  # where each token starts and ends in its text


class Span(NamedTuple):
    """An entity over `tokens[start:end]`, or over `text[start:end]` before tokenising."""

    start: int
    end: int
    label: str


class Unknown(NamedTuple):
    """A stretch whose tags are not fully known. Without a label it may be anything, O too.
    With one it is the edge of an entity that may go on, and has one of the BIOES `roles`."""

    start: int
    end: int
    label: str = ""
    roles: str = "BIES"


class Entity(NamedTuple):
    """What a recognizer finds. `text` is exactly the tagged text's `[start:end]`."""

    text: str
    label: str
    start: int
    end: int
    confidence: float


def in_order(spans: Iterable[Span]) -> list[Span]:
    """By start and end, each once. Two types on one place stay as they came."""
    return sorted(dict.fromkeys(spans), key=lambda span: span[:2])


def outermost(spans: Sequence[Span]) -> list[Span]:
    """Spans that tags can hold, in order. Of two that overlap, the earlier, then longer stays."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)) if spans else ():
        if span.start < span.end and (not kept or span.start >= kept[-1].end):
            kept.append(span)
    return kept


def gaps(spans: Sequence[Span], length: int) -> list[tuple[int, int]]:
    """The stretches outside some spans."""
    edges = [0, *(edge for span in outermost(spans) for edge in span[:2]), length]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
