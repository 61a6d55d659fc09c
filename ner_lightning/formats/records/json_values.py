"""JSON, JSON Lines and JSON arrays as one stream of values with line numbers."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ner_lightning.errors import NerError, bad_line
from ner_lightning.formats.bad_records import BadRecordError, BadRecords
from ner_lightning.formats.limits import MAX_NESTING
from ner_lightning.text.spans import SURROGATE

# Between values: white space and commas, and lines that are comments or Markdown fences.
_GAP = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```).*)*+")
_OBJECTS = r'(\[\s*)?(\{\s*\}[\s,]*)*+\{\s*"[^"\n]*"\s*:'
_LISTS = r'\[\s*\[\s*["\[]|\[\s*\]\s*$'
_PAIR = r'\[\s*"(?:[^"\\\n]|\\.)*+"\s*,\s*\{'  # spaCy's ["text", {...}]
_START = re.compile(f"{_GAP.pattern}({_OBJECTS}|{_LISTS}|{_PAIR})")
_WHOLE_LINE = re.compile(r"^[\[{].*[\]}][ \t]*$", re.MULTILINE)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_HALF_A_PAIR = r"half of a \ud83d\ude00-style pair; mend or remove it"
_DECODER = json.JSONDecoder(strict=False)


def looks_like_json(head: Sequence[str]) -> bool:
    return bool(_START.match("\n".join(head)))


def decode_value(source: str, line: int, text: str, start: int = 0) -> tuple[Any, int]:
    """The value at `text[start]`, which lies on `line`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        line += text.count("\n", start, error.pos)
        raise BadRecordError(source, line, f"not valid JSON ({error.msg}); mend the line") from None
    except RecursionError:
        raise _too_deep(source, line) from None
    except ValueError as error:  # a number of thousands of digits
        raise bad_line(source, line, f"not usable JSON ({str(error)[:40]})") from None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_NESTING:
        level = [value]
        for _ in range(MAX_NESTING):
            level = [child for node in level for child in _children(node)]
        if any(isinstance(node, dict | list) for node in level):
            raise _too_deep(source, line)
    return value, end


def _children(node: Any) -> Any:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def _too_deep(source: str, line: int) -> NerError:
    return bad_line(source, line, f"JSON nested over {MAX_NESTING} levels deep; flatten it")


def read_values(source: str, text: str, bad: BadRecords) -> Iterator[tuple[int, Any]]:
    """Each value in the text; if the text is one array, each of its items."""
    opening = re.match(_GAP.pattern + r"\[(?=\s*[\[{\]])", text)
    in_array, position = bool(opening), opening.end() if opening else 0
    line, counted = 1, 0
    while True:
        gap = _GAP.match(text, position)
        position = gap.end() if gap else position
        line += text.count("\n", counted, position)
        counted = position
        if position == len(text):
            if in_array:
                raise bad_line(source, line, "the JSON array is never closed; is the file whole?")
            return
        if in_array and text[position] == "]":
            in_array, position = False, position + 1
            continue
        try:
            value, position = decode_value(source, line, text, position)
        except BadRecordError as error:
            if in_array or not _WHOLE_LINE.search(text):
                raise NerError(str(error)) from None  # there is no telling where to go on
            yield from _line_by_line(source, text[position:], line, bad)
            return
        if _has_half_a_pair(value, text, counted, position):
            bad.add(BadRecordError(source, line, _HALF_A_PAIR))
        else:
            yield line, value


def _line_by_line(source: str, text: str, first: int, bad: BadRecords) -> Iterator[tuple[int, Any]]:
    """JSON Lines from a broken line on, so that it cannot spoil the lines below it."""
    for number, line in enumerate(text.split("\n"), first):
        if _GAP.fullmatch(line := line.strip(" \t,\ufeff")):
            continue
        try:
            value, end = decode_value(source, number, line)
            if end < len(line):
                raise BadRecordError(source, number, "not one JSON value; mend the line")
            if _has_half_a_pair(value, line, 0, end):
                raise BadRecordError(source, number, _HALF_A_PAIR)
        except BadRecordError as error:
            bad.add(error)
        else:
            yield number, value


def _has_half_a_pair(value: Any, text: str, start: int, end: int) -> bool:
    if not _ESCAPED_SURROGATE.search(text, start, end):
        return False
    return bool(SURROGATE.search(json.dumps(value, ensure_ascii=False)))
