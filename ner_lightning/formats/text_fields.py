"""Which fields of a table hold texts, where some records may lack them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, tee
from typing import Any

from ner_lightning.errors import NerError, bad_line
from ner_lightning.formats import json_records
from ner_lightning.formats.columns.layout import plain_name
from ner_lightning.formats.lines import STDIN
from ner_lightning.formats.records.dialects import TOKEN_KEYS
from ner_lightning.formats.records.fields import called, choose_text_field, names_a_text
from ner_lightning.formats.source import Source, open_source


def text_field(source: Source, line: int, record: Mapping[str, Any]) -> str | None:
    """As `choose_text_field`, but None for a record that lacks the field."""
    try:
        return choose_text_field(source, line, record)
    except NerError:
        if names_a_text(source, list(record)):
            raise
        return None


def choose_fields(
    source: Source,
    line: int,
    record: Mapping[str, Any],
    fields: Sequence[str],
    may_lack: bool = False,
) -> list[str]:
    """The record's names for `fields`, or for the usual field if there are none."""
    usual = (
        None if fields else (text_field if may_lack else choose_text_field)(source, line, record)
    )
    chosen = [] if usual is None else [usual]
    if chosen and len(record) > 1 and not source.notes:
        source.notes.append(f"only the field {chosen[0]!r} is redacted; name others with --field")
    for field in fields:
        chosen += (names := _names(record, field))
        if not names and not may_lack:
            _refuse(source, line, record, field)
    for name in chosen:
        if isinstance(record[name], list) and plain_name(name) in TOKEN_KEYS:
            problem = f"the field {name!r} holds tokens, which cannot be written back"
            raise bad_line(source.name, line, problem, "give each text as one string")
    return chosen


def require_fields[R: tuple[Any, ...]](
    source: Source, records: Iterator[R], fields: Sequence[str]
) -> Iterator[R]:
    """A JSON file's records, once each field is found in one: a misspelt name must fail before
    anything is written. A pipe cannot be read twice, so there it must be in the first lines.
    Each of `records` is a line's number, its record, and anything else."""
    records, ahead = tee(records)
    start = islice((each for each in ahead if each[1]), max(len(source.head), 1))
    if (first := next(start, None)) is None:
        return records
    missing = _never_found(source, chain([first], start), fields or [""])
    if missing and str(source.path) != STDIN and source.path.is_file():
        with open_source(source.path, source.options, texts_only=True) as again:
            missing = _never_found(source, json_records.records(again), missing)
    if missing:
        _refuse(source, first[0], first[1], missing[0])
    return records


def _never_found[R: tuple[Any, ...]](
    source: Source, records: Iterable[R], fields: Sequence[str]
) -> Sequence[str]:
    """An empty name stands for the usual field."""
    for line, record, *_ in records:
        fields = [
            field
            for field in fields
            if not (_names(record, field) if field else text_field(source, line, record))
        ]
        if not fields:
            break
    return fields


def _names(record: Mapping[str, Any], field: str) -> Sequence[str]:
    return (field,) if field in record else called(tuple(record), (plain_name(field),))


def _refuse(source: Source, line: int, record: Mapping[str, Any], field: str) -> None:
    """With the message that lists the record's fields."""
    source.options = replace(source.options, field=field or None)
    choose_text_field(source, line, record)
