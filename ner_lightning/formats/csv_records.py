"""CSV with a record in each row and lists in its cells, as pandas and Label Studio write it."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.formats.bad_records import RecordError
from ner_lightning.formats.columns.layout import TAG_NAMES, plain_name
from ner_lightning.formats.limits import MAX_LINE
from ner_lightning.formats.options import SEPARATORS
from ner_lightning.formats.records.dialects import SPAN_LIST_KEYS, TEXT_KEYS
from ner_lightning.formats.records.read import TOKEN_KEYS, Record, read_records
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import SURROGATE

TITLE_LINES = 20  # how far down the header may stand
_LIST = re.compile(r"""\s*(\[\s*['"{(\[\d\]-]|\{['"]).*(?<=[\]}])\s*""", re.DOTALL)
_SPANS = re.compile(r"""\[\s*(\{['"]start['"]|\{.*"labels":|[\[(]\d+, ?\d+, ?['"])""")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_FLAT_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})[\s,]*+)*+\]")


def recognises(source: Source) -> bool:
    return _find_header(source) is not None


def read(source: Source) -> Corpus:
    if (header := _find_header(source)) is None:
        remedy = "name them tokens and tags, or text and spans"
        raise NerError(f"{source.name}: no header over columns of texts and lists; {remedy}")
    with long_cells():
        records = list(_records(source, *header))
    return read_records(source, "CSV", records, records)


def _find_header(source: Source) -> tuple[int, str] | None:
    """The header's line and separator, if a column of tokens or labels below it holds lists."""
    options = source.options
    texts = {*TOKEN_KEYS, *map(plain_name, TEXT_KEYS), plain_name(options.token_column or "text")}
    lists = {*texts, *TAG_NAMES, *SPAN_LIST_KEYS, plain_name(options.tag_column or "tags")}
    for number, line in enumerate(source.head[:TITLE_LINES], 1):
        for separator in SEPARATORS[options.separator] if options.separator else ",\t;|":
            names = [plain_name(name) for name in line.split(separator)]
            if texts.isdisjoint(names) or (len(names) == 1 and names != ["tokens"]):
                continue
            with long_cells():
                rows = list(csv.reader(source.head[number:], delimiter=separator))
            for name, cells in zip(names, filled_columns(rows, len(names)), strict=True):
                # Spans show under any name; Label Studio names them after a control.
                if _holds_lists(cells) and (name in lists or any(map(_SPANS.match, cells))):
                    return number, separator
    return None


def filled_columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[row[i] for row in rows if i < len(row) and row[i].strip()] for i in range(width)]


def _holds_lists(cells: list[str]) -> bool:
    return bool(cells) and sum(map(bool, map(_LIST.fullmatch, cells))) >= len(cells) / 2


def holds_printed_tokens(cells: list[str]) -> bool:
    """Unlike a text that merely starts and ends with brackets."""
    return _holds_lists(cells) and any(_FLAT_LIST.fullmatch(cell.strip()) for cell in cells)


def _records(source: Source, header_line: int, separator: str) -> Iterator[Record]:
    (_, header), *rows = read_rows(source, header_line, delimiter=separator)
    names = [name.strip() for name in header]
    have_lists = list(map(_holds_lists, filled_columns([row for _, row in rows], len(names))))
    for line, row in rows:
        if not any(map(str.strip, row)) or row == header:
            continue
        try:
            refuse_long_row(row, names)
            cells = zip(names, row, have_lists, strict=False)
            yield (
                line,
                {name: parse_list(cell) if is_list else cell for name, cell, is_list in cells},
            )
        except RecordError as error:
            source.reject(line, error)


def refuse_long_row(row: list[str], names: list[str]) -> None:
    if any(row[len(names) :]):
        problem = f"{len(row)} cells under a header of {len(names)}"
        raise RecordError(f"{problem}; quote each cell that holds the separator")


def read_rows(source: Source, header_line: int, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. A quoted text may run over several."""
    lines = islice(source.lines(keep_ends=True), header_line - 1, None)
    reader, line = csv.reader(lines, strict=True, **dialect), header_line
    try:
        for row in reader:
            yield line, row
            line = header_line + reader.line_num
    except csv.Error:
        raise bad_line(source.name, line, 'a stray quote; in CSV write one as ""') from None


def parse_list(cell: str) -> Any:
    """A list as JSON, Python or NumPy prints it. It is parsed, and never run."""
    if not (cell := cell.strip()):
        return None
    if _FLAT_LIST.fullmatch(cell):  # NumPy prints no commas, and Python would join the strings
        cell = f"[{','.join(re.findall(_ITEM, cell))}]"
    for parse in (json.loads, ast.literal_eval):
        faults = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            as_json = json.dumps(parse(cell), ensure_ascii=False)  # so that tuples become lists
            if not SURROGATE.search(as_json):
                return json.loads(as_json)
    raise RecordError(f'{quote(cell)} is not a whole list; write it as ["a", "b"]')


@contextmanager
def long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(usual)
