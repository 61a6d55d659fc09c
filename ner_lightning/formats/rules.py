"""A rules file: TOML, with a table for each type.

[TICKET]
regex = 'TK-\\d{4}'

[PRODUCT]
phrases = ["zorvex pro"]
"""

import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.formats.lines import read_lines
from ner_lightning.text.normalisation import without_invisibles

_LAYOUT = "write [TYPE], and below it regex = '...' or phrases = [\"...\"]"
_MOST_REPEATS = 100_000  # compiling writes out a counted repeat, such as a{1000}


class Rule(NamedTuple):
    label: str
    pattern: str | None  # a regular expression
    phrases: list[str]
    file: str  # the name alone, since a model stores no paths
    line: int


def read_rules(path: str | Path) -> list[Rule]:
    lines = list(read_lines(path))
    try:
        tables = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        problem, _, place = str(error).partition(" (at ")
        line = int(match[1]) if (match := re.match(r"line (\d+)", place)) else len(lines)
        remedy = "put a pattern in single quotes" if "\\" in problem else _LAYOUT
        raise bad_line(str(path), line, f"not TOML ({problem})", remedy) from None
    try:
        rules = [
            rule for each in tables.items() for rule in _of_type(*each, lines, Path(path).name)
        ]
    except NerError as error:
        error.place = str(path)
        raise
    if not rules:
        raise NerError("there are no rules", _LAYOUT, str(path))
    return rules


def _of_type(label: str, table: object, lines: list[str], file: str) -> Iterator[Rule]:
    top = _line_of(rf"^[\s\[\"']*{re.escape(label)}[\s\"']*[\]=.]", lines, 1)
    if not isinstance(table, dict) or not table:
        raise NerError(f"{quote(label)} is not a table of rules", _LAYOUT, line=top)
    if label == "O" or label.split() != [label] or not label.isprintable():
        raise NerError(f"{quote(label)} cannot be a type", "name it in one word", line=top)
    for key, value in table.items():
        line = _line_of(rf"{re.escape(key)}[\s\"']*=", lines, top)
        entries = value if isinstance(value, list) else [value]
        if key not in ("regex", "phrases"):
            raise NerError(f"{quote(key)} is no kind of rule", _LAYOUT, line=line)
        if not all(isinstance(each, str) and without_invisibles(each).strip() for each in entries):
            raise NerError(f"{key} has an empty entry, or one without quotes", _LAYOUT, line=line)
        if key == "phrases":
            yield Rule(label, None, entries, file, line)
            continue
        for pattern in entries:
            line = _line_of(rf"['\"]{re.escape(pattern)}['\"]", lines, line)
            rule = Rule(label, pattern, [], file, line)
            compiled(rule)
            yield rule


def _line_of(wanted: str, lines: list[str], first: int) -> int:
    """tomllib does not say where a value stood."""
    search, numbers = re.compile(wanted).search, range(first, len(lines) + 1)
    return next((number for number in numbers if search(lines[number - 1])), first)


def compiled(rule: Rule) -> regex.Pattern[str]:
    def bad(problem: str, remedy: str) -> NerError:
        return bad_line(rule.file, rule.line, f"the pattern of {rule.label} {problem}", remedy)

    source = rule.pattern or ""
    if "\b" in source:
        raise bad("has a backspace, which is what \\b means in double quotes", "use single ones")
    counts = re.findall(r"(\)?)\{(\d{1,18})", source)
    of_groups = math.prod(max(int(count), 1) for group, count in counts if group)
    of_others = max((int(count) for group, count in counts if not group), default=1)
    if of_groups * max(of_others, 1) > _MOST_REPEATS:
        raise bad("repeats too often", "use + or smaller counts")
    try:
        return regex.compile(source, regex.MULTILINE)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise bad(f"is not valid ({error})", "correct it") from None
