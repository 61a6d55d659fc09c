"""Texts with their spans as an annotation tool wrote them, before the offsets are judged."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

# How offsets differ from Python's: any of the traits in `conventions.py`, or none.
Convention = frozenset[str]
CODE_POINTS: Convention = frozenset()


class WrittenSpan(NamedTuple):
    start: int
    end: int
    label: str
    quoted: str | None  # the span's own text, where the export repeats it
    line: int


class Example(NamedTuple):
    text: str
    spans: Sequence[WrittenSpan]
    line: int
    tokens: Sequence[tuple[int, int]] = ()  # the tool's own
    annotated: bool | None = None  # whether somebody finished it; None if the export does not say
    text_id: Hashable = None  # the same in every pass over this text
    revision: float | None = None  # where passes replace each other, the highest counts
    rejected: Sequence[WrittenSpan] = ()  # spans that the annotator turned down
    partial: bool = False  # nothing is known of the words outside its spans
    unknown: Sequence[tuple[int, int]] = ()  # stretches whose tags nobody knows, in code points
    convention: Convention | None = None  # None: the file as a whole must show it
    file: str = ""  # where the source is a folder
    predicted: bool = False  # its spans are a model's, and nobody has reviewed them
    fields: Mapping[str, object] | None = None  # the rest of its record, if asked for
    answered: bool = False  # its record shows that a language model gave its spans
    movable: bool = False  # its spans' quotes count for more than their offsets
    moved: int = 0  # spans that have gone to their quotes
    missing: Sequence[str] = ()  # phrases that the text lacks


def merge_passes(examples: Sequence[Example], notes: list[str]) -> list[Example]:
    """Several records about one text become one, where it first stood, so that none teaches O
    for the others' entities. Equal texts without an id stay apart."""
    passes_of: dict[Hashable, list[Example]] = {}
    for number, example in enumerate(examples):
        key = number if example.text_id is None else (example.text_id, example.text)
        passes_of.setdefault(key, []).append(example)

    merged, joined, replaced = [], 0, 0
    for passes in passes_of.values():
        if len(passes) == 1:
            merged.append(passes[0])
        elif all(each.revision is not None for each in passes):
            merged.append(max(reversed(passes), key=lambda each: each.revision or 0))
            replaced += len(passes) - 1
        else:
            merged.append(_union(passes))
            joined += len(passes) - 1

    if replaced:
        notes.append(f"left out {replaced} earlier annotation(s) of a task; the last one counts")
    if joined:
        notes.append(
            f"merged {joined} further pass(es) over the same text; "
            "where they disagree on a span, the last one counts"
        )
    return merged


def _union(passes: list[Example]) -> Example:
    spans: dict[tuple[int, int], WrittenSpan] = {}
    for each in passes:
        for span in each.rejected:
            place = (span.start, span.end)
            if place in spans and spans[place].label == span.label:
                del spans[place]
        spans.update({(span.start, span.end): span for span in each.spans})
    marks = {each.annotated for each in passes}
    annotated = True if True in marks else None if None in marks else False
    partial = all(each.partial for each in passes)
    return passes[0]._replace(spans=list(spans.values()), annotated=annotated, partial=partial)
