"""JSON and JSON Lines: the ways in which a file holds its records."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ner_lightning.errors import quote
from ner_lightning.formats.bad_records import BadRecordError, BadRecords
from ner_lightning.formats.limits import MAX_ROW
from ner_lightning.formats.lines import ending
from ner_lightning.formats.records.json_values import decode_value, looks_like_json, read_values
from ner_lightning.formats.records.read import Record, read_records
from ner_lightning.formats.source import Source, TextSource
from ner_lightning.text.corpus import Corpus


def recognises(source: Source) -> bool:
    # With such an ending even a first line that is broken is JSON.
    if ending(source.path) in (".json", ".jsonl") and re.match(r'\{"', source.first_row):
        return True
    return looks_like_json(source.head)


def read(source: Source) -> Corpus:
    text = "\n".join(source.lines())

    def records(bad: BadRecords) -> Iterator[Record]:
        return _records(source.name, read_values(source.name, text, bad), bad)

    return read_records(source, "JSON", records(source.bad_records), records(BadRecords()))


def stream(source: TextSource) -> Iterator[Record]:
    """JSON Lines a line at a time. An array, or records that run over lines, are read whole."""
    first = source.first_row.strip()  # the head holds only the start of a very long line
    if not first or (first[0] == "{" and (first[-1] == "}" or len(source.first_row) == MAX_ROW)):
        values = _each_line(source)
    else:
        values = read_values(source.name, "\n".join(source.lines()), source.bad_records)
    for line, value in values:
        if isinstance(value, dict) and isinstance(value.get(source.field or "text"), str):
            yield line, value  # whatever its other fields look like
        else:
            yield from _records(source.name, [(line, value)], source.bad_records)


def _each_line(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        line = line.strip().strip(",\ufeff")
        if line and not line.startswith(("#", "//", "```")):
            value, end = decode_value(source.name, number, line)
            if end < len(line):
                source.reject(number, "expected one JSON object on each line; mend the line")
            yield number, value


def _records(source: str, values: Iterable[tuple[int, Any]], bad: BadRecords) -> Iterator[Record]:
    for line, value in values:
        match value:
            case [str() as text, dict() as annotations]:  # spaCy's training pairs
                yield line, {"text": text, **annotations}
            case {"tokens": [list(), *_] as tokens}:  # a data set written column by column
                columns = {
                    key: column
                    for key, column in value.items()
                    if isinstance(column, list) and len(column) == len(tokens)
                }
                for row in zip(*columns.values(), strict=True):
                    yield line, dict(zip(columns, row, strict=True))
            case {"data": [dict(), *_] as inner}:
                yield from _records(source, ((line, item) for item in inner), bad)
            case {"classes": list(), "annotations": list() as pairs}:
                # NER Annotator, which writes null for a text that was skipped.
                yield from _records(source, ((line, pair) for pair in pairs if pair), bad)
            case dict():
                yield line, value
            case _:
                problem = f"expected a JSON object, found {quote(value)}"
                bad.add(BadRecordError(source, line, problem))
