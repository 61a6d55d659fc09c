"""CSV and TSV with a record in each row: a text, or lists as pandas and Label Studio write them."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.formats.columns import prose
from ner_lightning.formats.columns.cells import usual_width
from ner_lightning.formats.columns.layout import TAG_NAMES, header_candidates, plain_name
from ner_lightning.formats.limits import MAX_LINE
from ner_lightning.formats.lines import ending
from ner_lightning.formats.options import SEPARATORS
from ner_lightning.formats.records.dialects import SPAN_LIST_KEYS, TEXT_KEYS, TOKEN_KEYS, Record
from ner_lightning.formats.records.fields import choose_text_field, names_a_text
from ner_lightning.formats.source import TITLE_LINES, BadRecordError, Source
from ner_lightning.text.spans import SURROGATE

_LIST = re.compile(r"""\s*(\[\s*['"{(\[\d\]-]|\{['"]).*(?<=[\]}])\s*""", re.DOTALL)
_SPANS = re.compile(r"""\[\s*(\{['"]start['"]|\{.*"labels":|[\[(]\d+, ?\d+, ?['"])""")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_FLAT_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})[\s,]*+)*+\]")
_ENDINGS = (".csv", ".tsv")
_ROWS = 200  # that the header and the separator are judged on
_IDENTIFIER = re.compile(r"[a-z_][a-z\d_.]*|")


class _Table(NamedTuple):
    line: int  # of the header
    names: list[str]
    rows: list[list[str]]  # the first few
    dialect: dict[str, Any]


def recognises(source: Source) -> bool:
    if _header_over_lists(source):
        return True
    if not source.texts_only or (not source.options.field and prose.has_token_rows(source)):
        return False
    # Prose has commas too, so without the file's ending the header and the rows must show it.
    if ending(source.path) in _ENDINGS:
        return bool(source.first_row)
    line, names, rows, dialect = find_table(source)
    if source.options.field and names_a_text(source, names):
        return True
    if len(names) < 2 or not rows or usual_width(rows) != len(names):
        return False
    is_aligned = sum(len(row) == len(names) for row in rows[:-1]) >= 0.9 * len(rows[:-1])
    has_names = names_a_text(source, names) or "id" in map(plain_name, names)
    # A sentence follows its commas with spaces, and has no long rows under a few bare words.
    is_bare = all(map(_IDENTIFIER.fullmatch, names)) and " " in "".join(rows[0])
    return line == 1 and is_aligned and not dialect["skipinitialspace"] and (has_names or is_bare)


def records(source: Source) -> Iterator[Record]:
    if not source.texts_only and not _header_over_lists(source):
        remedy = "name them tokens and tags, or text and spans"
        raise NerError("no header over columns of texts and lists", remedy, source.name)
    line, names, head, dialect = find_table(source)
    for i, name in enumerate(names):
        if name in names[:i]:  # so that no column is lost
            names[i] = f"{name}.{i + 1}"
    rows: Iterable[tuple[int, list[str]]] = _rows(source, line, dialect)
    if source.texts_only:  # the other cells pass through as they are
        tokens = {*TOKEN_KEYS, plain_name(source.options.field or "tokens")}
        columns = _filled_columns(names, head).items()
        lists = [
            name for name, cells in columns if plain_name(name) in tokens and _holds_tokens(cells)
        ]
        # Even a table without rows must have its column.
        choose_text_field(source, line, {name: [] if name in lists else "" for name in names})
    else:
        rows = [(number, row) for number, row in rows if any(map(str.strip, row))]
        columns = _filled_columns(names, [row for _, row in rows]).items()
        lists = [name for name, cells in columns if _holds_lists(cells)]
    for number, row in rows:
        with source.record(number):
            if any(row[len(names) :]):
                raise too_many_cells(source, number, len(row), len(names))
            record = dict.fromkeys(names) | dict(zip(names, row, strict=False))
            yield number, record | {name: _parse_list(record[name] or "") for name in lists}


def _header_over_lists(source: Source) -> tuple[str, int] | None:
    """The header's separator and line, if a column of tokens or labels below it holds lists."""
    options = source.options
    texts = {*TOKEN_KEYS, *map(plain_name, TEXT_KEYS), plain_name(options.token_column or "text")}
    lists = {*texts, *TAG_NAMES, *SPAN_LIST_KEYS, plain_name(options.tag_column or "tags")}
    separators = SEPARATORS[options.separator] if options.separator else ",\t;|"
    for number, separator, header in header_candidates(source.head, separators):
        names = list(map(plain_name, header))
        if texts.isdisjoint(names) or (len(names) == 1 and names != ["tokens"]):
            continue
        with _long_cells():
            rows = list(csv.reader(source.head[number:], delimiter=separator))
        for name, cells in _filled_columns(names, rows).items():
            # Spans show under any name; Label Studio names them after a control.
            if _holds_lists(cells) and (name in lists or any(map(_SPANS.match, cells))):
                return separator, number
    return None


def _filled_columns(names: list[str], rows: list[list[str]]) -> dict[str, list[str]]:
    return {
        name: [row[i] for row in rows if i < len(row) and row[i].strip()]
        for i, name in enumerate(names)
    }


def _holds_lists(cells: list[str]) -> bool:
    return bool(cells) and sum(map(bool, map(_LIST.fullmatch, cells))) >= len(cells) / 2


def _holds_tokens(cells: list[str]) -> bool:
    """Unlike a text that merely starts and ends with brackets."""
    return _holds_lists(cells) and any(_FLAT_LIST.fullmatch(cell.strip()) for cell in cells)


def _rows(source: Source, start: int, dialect: dict[str, Any]) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header. With one column, a blank line is how an empty cell is saved."""
    lines = islice(source.lines(keep_ends=True), start - 1, None)
    rows = split_rows(source, lines, start, dialect)
    _, header = next(rows, (start, [""]))
    for line, row in rows:
        is_blank = not row or (len(row) == 1 and row[0].isspace())
        if len(header) == 1 or not (is_blank or row == header):
            yield line, row or [""]


def split_rows(
    source: Source, lines: Iterable[str], start: int, dialect: dict[str, Any]
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line, counted from `start`. A quoted text may run over several."""
    reader, line = csv.reader(lines, strict=True, **dialect), start
    try:
        with _long_cells():
            for row in reader:
                yield line, row
                line = start + reader.line_num
    except csv.Error:
        raise bad_line(source.name, line, "a stray quote", 'in CSV write one as ""') from None


def too_many_cells(source: Source, line: int, cells: int, names: int) -> BadRecordError:
    problem = f"{cells} cells under a header of {names}"
    return BadRecordError(problem, "quote each cell that holds the separator", source.name, line)


def _parse_list(cell: str) -> Any:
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
    raise BadRecordError(f"{quote(cell)} is not a whole list", 'write it as ["a", "b"]')


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def find_table(source: Source) -> _Table:
    """The reading whose header stands over lists, or names a text, and else the widest."""
    if found := _header_over_lists(source):
        return _split(source, *found)
    chosen, usual = source.options.separator, "\t,;|" if ending(source.path) == ".tsv" else ",\t;|"
    tables = [_split(source, separator) for separator in (SEPARATORS[chosen] if chosen else usual)]
    return max(tables, key=lambda table: (names_a_text(source, table.names), len(table.names)))


def _split(source: Source, separator: str, start: int = 1) -> _Table:
    dialect: dict[str, Any] = {"delimiter": separator}
    head = source.head[start - 1 : _ROWS]
    with _long_cells():
        if separator == "\t" and _has_plain_quotes(head):
            dialect["quoting"] = csv.QUOTE_NONE
        reader = csv.reader((line + "\n" for line in head), **dialect)
        rows = [(start - 1 + reader.line_num, row) for row in reader if "".join(row).strip()]
    width, at = usual_width([row for _, row in rows]), 0
    top = [row for _, row in rows[:TITLE_LINES]]  # titles may come first
    full = [row for row in top if len(row) == width and sum(map(bool, row)) > 1]
    # A title such as "Notes" may be the name of the text's column too.
    has_full_header = bool(full) and names_a_text(source, full[0])
    for i, row in enumerate(top):
        is_named = names_a_text(source, row) and (len(row) > 1 or not i)
        if row in full[:1] or (is_named and not has_full_header):
            at = i
            break
    line, header = rows[at] if rows else (1, [])
    dialect["skipinitialspace"] = any(name.startswith(" ") for name in header[1:])
    line -= "".join(header).count("\n")  # a quoted name may run over several lines
    below = [row for _, row in rows[at + 1 :]]
    return _Table(line, [name.strip() for name in header], below, dialect)


def _has_plain_quotes(lines: list[str]) -> bool:
    """Spreadsheets quote a TSV's cells as in CSV. Other programs write each text as it is."""
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False
