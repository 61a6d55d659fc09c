"""JSON Lines and JSON arrays. A new text is put into the record as it was written, so other values
keep each byte: 1.10 stays 1.10."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.formats.json_records import decode, has_one_on_each_line
from ner_lightning.formats.records.fields import is_export
from ner_lightning.formats.rewriting.pieces import Piece, unchanged
from ner_lightning.formats.source import Source
from ner_lightning.formats.text_fields import choose_fields, require_fields

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*+")
_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<key>\s*+:)?|(?P<number>-?\d[\d.eE+-]*+)|[{}\[\]]'
)
_DECODER = json.JSONDecoder(strict=False)


def pieces(source: Source, fields: Sequence[str]) -> Iterator[Piece[str]]:
    without = 0
    for line, record, written in require_fields(source, _records(source), fields):
        if not record:
            yield unchanged(written)
            continue
        if not fields and is_export(record):
            problem = "an annotation tool's export has copies of its text in other fields"
            raise NerError(problem, "name each with --field", source.name)
        chosen = choose_fields(source, line, record, fields, may_lack=True)
        without += not chosen
        values = list(_values(written, chosen))
        texts = [_DECODER.decode(each[0]) if each["string"] else each[0] for each in values]
        yield Piece(texts, partial(_with_values, written, values, texts), len(written))
    if without:
        source.notes.append(f"{without} record(s) have no field with a text, and are unchanged")


def _records(source: Source) -> Iterator[tuple[int, dict[str, Any], str]]:
    """Each record with its line and its text. What stands between records comes as empty ones."""
    lines = source.lines(keep_ends=True)
    for line, text in enumerate(lines if has_one_on_each_line(source) else ["".join(lines)], 1):
        start = 0
        while start < len(text):
            if text[start] == "{":
                record, end = decode(source, line, text, start)
            elif (gap := _BETWEEN_RECORDS.match(text, start)) and gap[0]:
                record, end = {}, gap.end()
            else:
                problem = f"expected a JSON object, found {quote(text[start : start + 60])}"
                raise bad_line(source.name, line, problem, "mend the line")
            yield line, record, text[start:end]
            line, start = line + text.count("\n", start, end), end


def _values(written: str, keys: Sequence[str]) -> Iterator[re.Match[str]]:
    """Every string and number under these keys, at any depth. A key may come twice."""
    depth, is_chosen = 0, False
    for token in _TOKEN.finditer(written):
        if token.lastgroup is None:
            depth += 1 if token[0] in "{[" else -1
        elif token.lastgroup != "key":
            if is_chosen:
                yield token
        elif depth == 1:
            key = token["string"]
            is_chosen = (_DECODER.decode(key) if "\\" in key else key[1:-1]) in keys


def _with_values(
    written: str, values: list[re.Match[str]], old: Sequence[str], new: Sequence[str]
) -> str:
    parts, copied = list[str](), 0
    for value, before, after in zip(values, old, new, strict=True):
        if after != before:
            escapes = "\\u" in value[0]
            parts += written[copied : value.start()], json.dumps(after, ensure_ascii=escapes)
            copied = value.end()
    return "".join(parts) + written[copied:]
