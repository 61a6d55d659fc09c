"""Reading a list of names: a phrase and a type on each line."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.formats.columns.cells import cutter, is_quoted, trimmed
from ner_lightning.formats.columns.layout import column_named, header_candidates, plain_name
from ner_lightning.formats.limits import MAX_NAME, MAX_TYPES
from ner_lightning.formats.lines import read_lines
from ner_lightning.formats.source import BadRecordError

_PHRASE_HEADINGS = ("phrase", "name", "names", "text", "term", "entity", "pattern", "word")
_TYPE_HEADINGS = ("type", "label", "tag", "category", "class", "entitytype")
_HEAD = 200  # lines that the layout is judged on


def read_names(path: str | Path) -> Iterator[tuple[str, str]]:
    """Each phrase with its type. Tabs, commas or semicolons separate them, and a header may put
    them in any columns. Types that differ only in letter case are one type."""
    lines = read_lines(path)
    head = list(islice(lines, _HEAD))
    filled = [line for line in head if line.strip(" \t,;")]
    separator = max("\t;,|", key=lambda mark: sum(mark in line for line in filled))
    # A type may be called CLASS and a name Pattern, so a heading counts only if no name has it.
    rows = [list(map(plain_name, line.split(separator))) for line in filled]
    in_use = {row[1] for row in rows if len(row) == 2 and not _heading_columns(row)}
    header_line, header = _find_header(head, separator, in_use)
    columns, width = _heading_columns(header), len(header)
    cut = cutter(separator, is_quoted(separator, filled, header_line > 0))
    type_first = not columns and _has_types_first([trimmed(cut, line) for line in filled])
    types: dict[str, str] = {}
    for number, line in enumerate(chain(head, lines), 1):
        if number <= header_line or not line.strip(" \t,;\ufeff"):
            continue
        if line.startswith(("# ", "```")) or (line.startswith("#") and separator not in line):
            continue
        try:
            cells = [cell.strip() for cell in cut(line.lstrip("\ufeff"))]
        except BadRecordError as error:
            raise bad_line(str(path), number, error.problem, error.remedy) from None
        if columns and any(cells[width:]):
            problem = f"{quote(line)} has more fields than the header"
            remedy = "put a name that holds the separator in double quotes"
            raise bad_line(str(path), number, problem, remedy)
        if columns:
            cells = [cells[column] if column < len(cells) else "" for column in columns]
        if len(pair := list(filter(None, cells))) != 2:
            problem = f"{quote(line)} is not a phrase, a tab and a type; mend or delete the line"
            raise bad_line(str(path), number, problem)
        phrase, label = reversed(pair) if type_first else pair
        is_heading = _heading_columns([phrase, label]) == [0, 1]
        if is_heading and plain_name(label) not in in_use and (columns or not label.isupper()):
            continue  # the header again, where lists were joined
        phrase = " ".join(phrase.split())
        if len(phrase) > MAX_NAME:
            raise bad_line(str(path), number, f"a name of over {MAX_NAME} characters; shorten it")
        label = types.setdefault(label.casefold(), label)
        if len(types) > MAX_TYPES:
            problem = f"more than {MAX_TYPES} types; put the phrase first, and its type second"
            raise bad_line(str(path), number, problem)
        yield phrase, label
    if not types:
        raise NerError(f"{path}: no names found; write a phrase, a tab and a type on each line")


def _has_types_first(rows: list[list[str]]) -> bool:
    """Types repeat, and names seldom do. But an ambiguous name does, so capitals count first."""
    pairs = [row for row in rows if len(row) == 2]
    firsts, seconds = ({pair[column] for pair in pairs} for column in (0, 1))
    capitals = [all(map(str.isupper, column)) for column in (firsts, seconds)]
    if len(pairs) < 4 or len(firsts) > 0.75 * len(pairs) or capitals == [False, True]:
        return False
    return (
        len(firsts) < len(seconds) if capitals == [True, False] else 2 * len(firsts) <= len(seconds)
    )


def _heading_columns(cells: list[str]) -> list[int]:
    """The columns of phrases and of types, if this row has a usual heading for each."""
    phrase, label = column_named(cells, _PHRASE_HEADINGS), column_named(cells, _TYPE_HEADINGS)
    return [] if phrase is None or label is None else [phrase, label]


def _find_header(head: list[str], separator: str, in_use: set[str]) -> tuple[int, list[str]]:
    """The header's line and cells, or (0, [])."""
    filled_above = 0  # the most cells in a row; a title has fewer than a header
    for number, _, cells in header_candidates(head, separator):
        if columns := _heading_columns(cells):
            heading = cells[columns[1]]
            is_type = plain_name(heading) in in_use and len(cells) == 2
            if not (is_type or (heading.isupper() and filled_above >= len(cells))):
                return number, cells
        if not head[number - 1].startswith("#"):
            filled_above = max(filled_above, sum(map(bool, cells)))
    return 0, []
