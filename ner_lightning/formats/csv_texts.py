"""CSV and TSV with a header, and a text in each row."""

import csv
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ner_lightning.formats import csv_records
from ner_lightning.formats.bad_records import RecordError
from ner_lightning.formats.columns.cells import usual_width
from ner_lightning.formats.columns.layout import plain_name
from ner_lightning.formats.lines import ending
from ner_lightning.formats.options import SEPARATORS
from ner_lightning.formats.records.fields import choose_text_field, names_a_text
from ner_lightning.formats.records.read import TOKEN_KEYS, Record
from ner_lightning.formats.source import TextSource

_ENDINGS = (".csv", ".tsv")
_ROWS = 200  # that the header and the separator are judged on
_IDENTIFIER = re.compile(r"[a-z_][a-z\d_.]*|")


class _Table(NamedTuple):
    line: int  # of the header
    names: list[str]
    rows: list[list[str]]  # the first few
    dialect: dict[str, Any]


def recognises(source: TextSource) -> bool:
    """Prose has commas too, so without the file's ending the header and the rows must show it."""
    if ending(source.path) in _ENDINGS:
        return bool(source.first_row)
    line, names, rows, dialect = _find_table(source)
    if source.field and names_a_text(source, names):
        return True
    if len(names) < 2 or not rows or usual_width(rows) != len(names):
        return False
    is_aligned = sum(len(row) == len(names) for row in rows[:-1]) >= 0.9 * len(rows[:-1])
    has_names = names_a_text(source, names) or "id" in map(plain_name, names)
    # A sentence follows its commas with spaces, and has no long rows under a few bare words.
    is_bare = all(map(_IDENTIFIER.fullmatch, names)) and " " in "".join(rows[0])
    return line == 1 and is_aligned and not dialect["skipinitialspace"] and (has_names or is_bare)


def stream(source: TextSource) -> Iterator[Record]:
    line, names, rows, dialect = _find_table(source)
    for i, name in enumerate(names):
        if name in names[:i]:  # so that no column is lost
            names[i] = f"{name}.{i + 1}"
    columns = dict(zip(names, csv_records.filled_columns(rows, len(names)), strict=True))
    token_names = {*TOKEN_KEYS, plain_name(source.field or "tokens")}
    lists = [
        name
        for name in names
        if plain_name(name) in token_names and csv_records.holds_printed_tokens(columns[name])
    ]
    # Even a table without rows must have its column.
    choose_text_field(source, line, {name: [] if name in lists else "" for name in names})
    with csv_records.long_cells():
        all_rows = csv_records.read_rows(source, line, **dialect)
        _, header = next(all_rows)
        for number, row in all_rows:
            is_blank = not row or (len(row) == 1 and row[0].isspace())
            if is_blank or (row == header and len(row) > 1):
                continue
            try:
                csv_records.refuse_long_row(row, names)
                record = dict.fromkeys(names) | dict(zip(names, row, strict=False))
                yield number, record | {n: csv_records.parse_list(record[n] or "") for n in lists}
            except RecordError as error:
                source.reject(number, error)


def _find_table(source: TextSource) -> _Table:
    """The reading whose header names a text, and else the widest."""
    chosen, usual = source.options.separator, "\t,;|" if ending(source.path) == ".tsv" else ",\t;|"
    tables = [_split(source, separator) for separator in (SEPARATORS[chosen] if chosen else usual)]
    return max(tables, key=lambda table: (names_a_text(source, table.names), len(table.names)))


def _split(source: TextSource, separator: str) -> _Table:
    dialect: dict[str, Any] = {"delimiter": separator}
    head = source.head[:_ROWS]
    with csv_records.long_cells():
        if separator == "\t" and _has_plain_quotes(head):
            dialect["quoting"] = csv.QUOTE_NONE
        reader = csv.reader((line + "\n" for line in head), **dialect)
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    width, at = usual_width([row for _, row in rows]), 0
    for i, (_, row) in enumerate(rows[: csv_records.TITLE_LINES]):  # titles may come first
        is_full = len(row) == width and sum(map(bool, row)) > 1
        if is_full or (names_a_text(source, row) and (len(row) > 1 or not i)):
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
