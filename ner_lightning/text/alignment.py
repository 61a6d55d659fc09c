"""Between places in a text and places among its tokens. Each takes a sentence at a time, so a
long text's tokens need not all be in memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

from ner_lightning.text.spans import Entity, Offsets, Span, Unknown

_START, _END = itemgetter(0), itemgetter(1)


def cut_at(spans: Sequence[Span | Entity], sentences: Iterable[Offsets]) -> Iterator[Offsets]:
    """Cut tokens at the spans' edges, and join the sentences that a span runs across."""
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    places = sorted((span.start, span.end) for span in spans)
    furthest_end = list(accumulate(map(_END, places), max))
    joined: Offsets = []
    for offsets in sentences:
        first, last = offsets[0][0], offsets[-1][1]
        earlier = bisect_left(places, first, key=_START)
        if joined and not (earlier and furthest_end[earlier - 1] > first):
            yield joined
            joined = []
        own = edges[bisect_right(edges, first) : bisect_left(edges, last)]
        if not own or set(own).issubset(edge for token in offsets for edge in token):
            joined += offsets
            continue
        for start, end in offsets:
            joined += pairwise([start, *own[bisect_right(own, start) : bisect_left(own, end)], end])
    if joined:
        yield joined


def over_tokens(
    spans: Sequence[Span | Entity], sentences: Iterable[Offsets]
) -> Iterator[tuple[Offsets, list[Span]]]:
    """Each sentence with the spans that start in it, counted in its tokens.
    One that is not whole tokens of it becomes empty, so nothing can match it."""
    waiting = sorted(spans, key=lambda span: (span.start, span.end))[::-1]
    for offsets in sentences:
        own = []
        while waiting and waiting[-1].start < max(offsets[-1][1], offsets[-1][0] + 1):
            span = waiting.pop()
            first = max(bisect_right(offsets, span.start, key=_START) - 1, 0)
            last = min(bisect_left(offsets, span.end, key=_END), len(offsets) - 1)
            fits = offsets[first][0] == span.start and offsets[last][1] == span.end
            own.append(Span(first, last + 1 if fits else first, span.label))
        yield offsets, own


def unknowns_over_tokens(unknowns: Sequence[Unknown], offsets: Offsets) -> list[Unknown]:
    """Those of one sentence. `unknowns` are over characters, and in order."""
    found = []
    low = bisect_right(unknowns, offsets[0][0], key=_END)
    for start, end, label, roles in unknowns[
        low : bisect_left(unknowns, offsets[-1][1], key=_START)
    ]:
        first, after = bisect_right(offsets, start, key=_END), bisect_left(offsets, end, key=_START)
        if first < after:  # roles are those of a single token
            found.append(Unknown(first, after, label, roles if after - first == 1 else "BIES"))
    return found
