"""Cutting the lines of a table into cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence

from ner_lightning.formats.source import BadRecordError

Cutter = Callable[[str], list[str]]

# Not str.split(): a no-break space or an ideographic space is part of a token.
_WORD = re.compile(r"[^ \t]+")
_QUOTED = re.compile(r'"([^"]|"")*"')
_NEEDS_QUOTES = re.compile(r'"[^",;]*([,;]|"")([^"]|"")*"')  # as a spreadsheet sees it
_LABEL_STUDIO_GAP = " -X- _ "
_JOINED_TAG = re.compile(r"O|[BIESMLU]-\S+|-?\d+")


def cutter(separator: str, quoted: bool | None) -> Cutter:
    """A function from a line to its cells. With `quoted` it may raise `BadRecordError`.

    With None, only cells that a spreadsheet would have quoted lose their quotes.
    """
    if separator == " ":
        return _WORD.findall

    def cut(line: str) -> list[str]:
        if quoted and '"' in line:
            # A line at a time: a stray quote must not swallow the rows below it.
            reader = csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True)
            try:
                cells = next(reader)
            except csv.Error:
                raise BadRecordError("a stray quote", 'in CSV write one as ""') from None
        else:
            cells = line.split(separator)
            if quoted is None and '"' in line:
                cells = [_unquoted(cell) for cell in cells]
        # A cell of nothing but spaces may be a token, so it stays.
        return [cell.strip(" ") or cell for cell in cells] if " " in line else cells

    return cut


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _NEEDS_QUOTES.fullmatch(cell) else cell


def is_label_studio(lines: Sequence[str]) -> bool:
    return sum(_LABEL_STUDIO_GAP in line for line in lines) > len(lines) / 2


def cut_label_studio(line: str) -> list[str]:
    """Label Studio's CoNLL rows have two fixed cells, so the type after them may hold spaces."""
    token, gap, tag = line.partition(_LABEL_STUDIO_GAP)
    return [token.strip(" "), *gap.split(), tag.strip(" \t")] if gap else _WORD.findall(line)


def split_tags(cell: str) -> list[str]:
    return cell.replace(",", " ").split()


def holds_tag_lists(cells: Sequence[str]) -> bool:
    """Whether a column has a sentence's tags in each cell, and not types with spaces in them."""
    lists = [tags for tags in map(split_tags, cells) if len(tags) > 1]
    tag_lists = [tags for tags in lists if all(map(_JOINED_TAG.fullmatch, tags))]
    return len(tag_lists) > len(lists) / 2


def trimmed(cut: Cutter, line: str) -> list[str]:
    """A line's cells without empty ones at the end; none if its quotes are broken."""
    try:
        cells = cut(line)
    except BadRecordError:
        return []
    while cells and not cells[-1].strip(" \t"):
        cells.pop()
    return cells


def usual_width(rows: Sequence[list[str]]) -> int:
    """The most common number of cells; in a tie the larger, so that a gap is an error."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def guess_separator(lines: Sequence[str]) -> str:
    """The separator that most lines hold. Tabs come first: they let tokens hold spaces."""

    def share(separator: str) -> float:
        return sum(separator in line.strip(" ").rstrip("\t") for line in lines) / len(lines)

    if share("\t") >= 0.5:
        firsts = {len(_WORD.findall(line.partition("\t")[0])) for line in lines}
        # "word POS<tab>tag" on every line is not a file of two-word tokens.
        return " " if len(lines) > 9 and len(firsts) == 1 and min(firsts) > 1 else "\t"
    best = max(",;|", key=share)
    # One-column files hold the odd comma, but never on most lines.
    if share(best) > 0.5 and share(best) >= share(" "):
        return best
    return " "


def is_quoted(separator: str, lines: Sequence[str], has_header: bool) -> bool | None:
    """Spreadsheets quote cells as CSV does; in CoNLL's tab files a quote is a plain token."""
    if separator not in ("\t", "|"):
        return separator != " "
    rows = [line.split(separator) for line in lines if '"' in line]
    cells = [cell for row in rows for cell in row if cell.startswith('"')]
    if not cells:
        return None  # these lines do not tell
    if not all(map(_QUOTED.fullmatch, cells)):
        return False
    all_needed = all(map(_NEEDS_QUOTES.fullmatch, cells))
    return has_header or all_needed or '""""' in cells or len(rows) == len(lines)
