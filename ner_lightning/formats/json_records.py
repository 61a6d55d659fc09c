"""JSON, JSON Lines and JSON arrays: the ways in which a file holds its records."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.formats.limits import MAX_NESTING, MAX_ROW
from ner_lightning.formats.lines import ending
from ner_lightning.formats.records.dialects import Record
from ner_lightning.formats.records.read import read_records
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import SURROGATE

# Between values: white space and commas, and lines that are comments or Markdown fences.
_GAP = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```).*)*+")
_OBJECTS = r'(\[\s*)?(\{\s*\}[\s,]*)*+\{\s*"[^"\n]*"\s*:'
_LISTS = r'\[\s*\[\s*["\[]|\[\s*\]\s*$'
_PAIR = r'\[\s*"(?:[^"\\\n]|\\.)*+"\s*,\s*\{'  # spaCy's ["text", {...}]
_START = re.compile(f"{_GAP.pattern}({_OBJECTS}|{_LISTS}|{_PAIR})")
_WHOLE_LINE = re.compile(r"^[\[{].*[\]}][ \t]*$", re.MULTILINE)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_HALF_A_PAIR = r"half of a \ud83d\ude00-style pair"
_DECODER = json.JSONDecoder(strict=False)


def recognises(source: Source) -> bool:
    # With such an ending even a first line that is broken is JSON.
    is_named = ending(source.path) in (".json", ".jsonl", ".ndjson")
    if is_named and (source.texts_only or source.first_row.startswith('{"')):
        return True
    return bool(_START.match("\n".join(source.head)))


def read(source: Source) -> Corpus:
    text = "\n".join(source.lines())
    # Decoding a second time, which few files need, takes less memory than keeping the records.
    first, again = (_records(source, _values(source, text)) for _ in range(2))
    return read_records(source, "JSON", first, again)


def records(source: Source) -> Iterator[Record]:
    """JSON Lines a line at a time. An array, or records that run over lines, are read whole."""
    if has_one_on_each_line(source):
        return _records(source, _line_by_line(source, enumerate(source.lines(), 1)))
    return _records(source, _values(source, "\n".join(source.lines())))


def has_one_on_each_line(source: Source) -> bool:
    first = source.first_row.strip()  # the head holds only the start of a very long line
    return not first or (first[0] == "{" and (first[-1] == "}" or len(source.first_row) == MAX_ROW))


def _records(source: Source, values: Iterable[tuple[int, Any]]) -> Iterator[Record]:
    key = source.options.field or "text"
    for line, value in values:
        match value:
            case _ if source.texts_only and type(value) is dict and type(value.get(key)) is str:
                yield line, value  # whatever its other fields look like
            case [str() as text, dict() as annotations]:  # spaCy's training pairs
                yield line, {"text": text, **annotations}
            case {"tokens": [list(), *_] as tokens}:  # a data set written column by column
                columns = {
                    name: column
                    for name, column in value.items()
                    if isinstance(column, list) and len(column) == len(tokens)
                }
                for row in zip(*columns.values(), strict=True):
                    yield line, dict(zip(columns, row, strict=True))
            case {"data": [dict(), *_] as inner}:
                yield from _records(source, ((line, item) for item in inner))
            case {"classes": list(), "annotations": list() as pairs}:
                # NER Annotator, which writes null for a text that was skipped.
                yield from _records(source, ((line, pair) for pair in pairs if pair))
            case dict():
                yield line, value
            case _:
                problem = f"expected a JSON object, found {quote(value)}"
                source.reject(BadRecordError(problem, "mend the line", line=line))


def decode(source: Source, line: int, text: str, start: int = 0) -> tuple[Any, int]:
    """The value at `text[start]`, which lies on `line`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        line += text.count("\n", start, error.pos)
        problem = f"not valid JSON ({error.msg})"
        raise BadRecordError(problem, "mend the line", source.name, line) from None
    except RecursionError:
        raise _too_deep(source, line) from None
    except ValueError as error:  # a number of thousands of digits
        raise bad_line(source.name, line, f"not usable JSON ({str(error)[:40]})") from None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_NESTING:
        level = [value]
        for _ in range(MAX_NESTING):
            level = [child for node in level for child in _children(node)]
        if any(isinstance(node, dict | list) for node in level):
            raise _too_deep(source, line)
    return value, end


def _children(node: Any) -> Any:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def _too_deep(source: Source, line: int) -> NerError:
    return bad_line(source.name, line, f"JSON nested over {MAX_NESTING} levels deep; flatten it")


def _values(source: Source, text: str) -> Iterator[tuple[int, Any]]:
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
                raise bad_line(
                    source.name, line, "the JSON array is never closed; is the file whole?"
                )
            return
        if in_array and text[position] == "]":
            in_array, position = False, position + 1
            continue
        try:
            value, position = decode(source, line, text, position)
        except BadRecordError:
            if in_array or not _WHOLE_LINE.search(text):
                raise  # there is no telling where to go on
            yield from _line_by_line(source, enumerate(text[position:].split("\n"), line))
            return
        if _is_whole(source, line, value, text[counted:position]):
            yield line, value


def _line_by_line(source: Source, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """JSON Lines, in which a broken line cannot spoil those below it."""
    for number, line in lines:
        if _GAP.fullmatch(line := line.strip().strip(" \t,\ufeff")):
            continue
        with source.record(number):
            value, end = decode(source, number, line)
            if end < len(line):
                raise BadRecordError("expected one JSON object on each line", "mend the line")
            if _is_whole(source, number, value, line):
                yield number, value


def _is_whole(source: Source, line: int, value: Any, written: str) -> bool:
    """Half a surrogate pair can be tagged, but a run could not store it."""
    if source.texts_only or not _ESCAPED_SURROGATE.search(written):
        return True
    if half := SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        source.reject(BadRecordError(_HALF_A_PAIR, "mend or remove it", line=line))
    return not half
