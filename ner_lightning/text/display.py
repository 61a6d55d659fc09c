"""Showing users' text with its spans."""

import re
from collections.abc import Sequence
from typing import Any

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
