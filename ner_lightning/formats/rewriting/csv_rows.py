"""CSV and TSV. A new text is put into the row as it was written, so other cells keep each byte."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, tee
from typing import Any

from ner_lightning.formats.csv_records import find_table, split_rows, too_many_cells
from ner_lightning.formats.rewriting.pieces import Piece, unchanged
from ner_lightning.formats.source import Source
from ner_lightning.formats.text_fields import choose_fields

_LINE_END = re.compile(r"\r\n?|\n")
_ID = re.compile(r"\s*+(?:(?=\S*\d)\S++)?\s*+")
# "- a point" and "+34 600" start like formulas too, but can call no function and no program.
_FORMULA = re.compile(r"\s*+(?:=|[-+@][^(|!]*+[(|!])")


def pieces(source: Source, fields: Sequence[str]) -> Iterator[Piece[str]]:
    if not source.first_row:
        yield from (_loose_text(line, ",") for line in source.lines(keep_ends=True))
        return
    start, names, _, dialect = find_table(source)
    chosen = choose_fields(source, start, dict.fromkeys(names, ""), fields)
    lines = source.lines(keep_ends=True)
    for title in islice(lines, start - 1):
        is_excels = re.fullmatch(r"sep=.\s*", title)
        yield unchanged(title) if is_excels else _loose_text(title, dialect["delimiter"])

    behind, ahead = tee(lines)
    header, columns, formulas, loose = sorted(names), [], 0, 0
    for line, row in split_rows(source, ahead, start, dialect):
        written = next(behind)
        for _ in _LINE_END.findall(",".join(row)) if '"' in written else ():
            written += next(behind)
        if any(row[len(names) :]):
            raise too_many_cells(source, line, len(row), len(names))
        may_be_header = len(row) > 1 and row[0].strip() in header
        if line == start or (may_be_header and sorted(map(str.strip, row)) == header):
            # Where files were joined the header comes again, perhaps in another order.
            columns = [i for i, name in enumerate(row) if name.strip() in chosen]
            yield unchanged(written)
        elif 0 < len(row) < len(names) and 0 not in columns and not _ID.fullmatch(row[0]):
            loose = loose or line
            yield _loose_text(written, dialect["delimiter"])
        else:
            own = [i for i in columns if i < len(row) and row[i]]
            texts = [row[i] for i in own]
            formulas += any(map(_FORMULA.match, texts))
            yield Piece(texts, partial(_with_cells, written, row, own, dialect), len(written))
    if loose:
        source.notes.append(f"rows with too few cells, as in line {loose}, count wholly as text")
    if formulas:
        source.notes.append(f"put ' before a text that starts like a formula, in {formulas} row(s)")


def _loose_text(written: str, separator: str) -> Piece[str]:
    """A title, a footer, or the rest of a text whose line break was not quoted."""
    parts = re.split(rf'([{re.escape(separator)}"\r\n]+)', written)

    def write(texts: Sequence[str]) -> str:
        parts[::2] = texts
        return "".join(parts)

    return Piece(parts[::2], write, len(written))


def _with_cells(
    written: str, row: list[str], columns: list[int], dialect: dict[str, Any], texts: Sequence[str]
) -> str:
    new = {}
    for i, text in zip(columns, texts, strict=True):
        if (text := f"'{text}" if _FORMULA.match(text) else text) != row[i]:
            new[i] = text
    if not new:
        return written
    has_quotes = dialect.get("quoting") != csv.QUOTE_NONE
    parts, copied, start = list[str](), 0, 0
    for i, cell in enumerate(row[: max(new) + 1]):
        while dialect["skipinitialspace"] and written.startswith(" ", start):
            start += 1
        is_quoted = has_quotes and written.startswith('"', start)
        end = start + len(_quoted(cell) if is_quoted else cell)
        if i in new:
            is_quoted = is_quoted or (has_quotes and dialect["delimiter"] in new[i])
            parts += written[copied:start], _quoted(new[i]) if is_quoted else new[i]
            copied = end
        start = end + 1
    return "".join(parts) + written[copied:]


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
