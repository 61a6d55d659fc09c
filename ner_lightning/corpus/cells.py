"""Cutting the lines of a table into cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence

Cutter = Callable[[str], list[str]]

# Not str.split(): a no-break space or an ideographic space is part of a token.
_WORD = re.compile(r"[^ \t]+")
_QUOTED = re.compile(r'"([^"]|"")*"')


def cutter(separator: str, quoted: bool) -> Cutter:
    """A function from a line to its cells. With `quoted` it may raise `csv.Error`."""
    if separator == " ":
        return _WORD.findall

    def cut(line: str) -> list[str]:
        if quoted and '"' in line:
            # A line at a time: a stray quote must not swallow the rows below it.
            cells = next(
                csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True)
            )
        else:
            cells = line.split(separator)
        # A cell of nothing but spaces may be a token, so it stays.
        return [cell.strip(" ") or cell for cell in cells] if " " in line else cells

    return cut


def trimmed(cut: Cutter, line: str) -> list[str]:
    """A line's cells without empty ones at the end; none if its quotes are broken."""
    try:
        cells = cut(line)
    except csv.Error:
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


def is_quoted(separator: str, lines: Sequence[str], has_header: bool) -> bool:
    """Spreadsheets quote cells as CSV does; in CoNLL's tab files a quote is a plain token."""
    if separator not in ("\t", "|"):
        return separator != " "
    rows = [line.split(separator) for line in lines if '"' in line]
    cells = [cell for row in rows for cell in row if cell.startswith('"')]
    if not cells or not all(map(_QUOTED.fullmatch, cells)):
        return False
    return has_header or '""""' in cells or len(rows) == len(lines)
