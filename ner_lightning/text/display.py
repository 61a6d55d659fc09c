"""Showing users' text with its spans."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def stretches(items: Any, spans: Sequence[Sequence[Any]]) -> list[tuple[Any, Any]]:
    """Tokens or text cut at spans' edges: each stretch with its span, or None between spans.
    Spans that overlap make one stretch, which has the first and longest of them."""
    groups: list[list[Any]] = []  # each stretch's start, end and span
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if groups and span[0] < groups[-1][1]:
            groups[-1][1] = max(groups[-1][1], span[1])
        else:
            groups.append([span[0], span[1], span])
    parts, done = [], 0
    for start, end, span in groups:
        parts += [(items[done:start], None), (items[start:end], span)]
        done = end
    return [(part, span) for part, span in [*parts, (items[done:], None)] if len(part)]


class Piece(NamedTuple):
    """Tokens or text between two neighbouring edges of spans."""

    items: Any
    opens: list[Any]  # the spans whose marks open before it, the outer first
    closes: list[Any]  # those whose marks close after it, the inner first
    innermost: Any  # the span directly around it, or None


def pieces(items: Any, spans: Sequence[Sequence[Any]]) -> Iterator[Piece]:
    """Tokens or text cut at all spans' edges, for marks that nest. Of two spans that cross, the
    later closes with the earlier and opens again."""
    waiting = sorted((s for s in spans if s[0] < s[1]), key=lambda span: (span[0], -span[1]))[::-1]
    around: list[Any] = []  # the open spans, the outer first
    cut: list[Any] = []  # those that were closed before their end
    for start, end in pairwise(sorted({0, len(items), *(at for s in spans for at in s[:2])})):
        while waiting and waiting[-1][0] == start:
            cut.append(waiting.pop())
        opens = sorted(cut, key=lambda span: -span[1])
        around += opens
        innermost = around[-1] if around else None
        ending = next((i for i, span in enumerate(around) if span[1] == end), len(around))
        around, closes = around[:ending], around[ending:]
        cut = [span for span in closes if span[1] > end]
        yield Piece(items[start:end], opens, closes[::-1], innermost)
