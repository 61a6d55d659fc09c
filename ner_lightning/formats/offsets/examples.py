"""A text with its spans as an annotation tool wrote them, before the offsets are judged."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

# How offsets differ from Python's: any of the traits in `offsets.py`, or none.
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
