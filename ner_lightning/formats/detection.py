"""Every format that is read. Detection, `data.format` and the docs all follow this table."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ner_lightning.errors import NerError, option
from ner_lightning.formats import (
    arrow,
    brat,
    csv_records,
    docbin,
    hipe,
    inline,
    json_records,
    ontonotes,
    pubtator,
    webanno,
)
from ner_lightning.formats.columns import rows
from ner_lightning.formats.records.dialects import Record
from ner_lightning.formats.records.read import read_records
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Corpus]
    records: Callable[[Source], Iterator[Record]] | None = None  # one at a time, if it has any


def _of_records(
    name: str, recognises: Callable[[Source], bool], records: Callable[[Source], Iterator[Record]]
) -> Format:
    return Format(recognises, lambda source: read_records(source, name, records(source)), records)


# The first that recognises a file reads it.
_BINARY = {
    "parquet": _of_records("Parquet", arrow.is_parquet, arrow.parquet_records),
    "arrow": _of_records("Arrow", arrow.is_arrow, arrow.arrow_records),
    "spacy": Format(docbin.recognises, docbin.read),
}
_TEXT = {
    "brat": Format(brat.recognises, brat.read),
    "json": Format(json_records.recognises, json_records.read, json_records.records),
    "webanno": Format(webanno.recognises, webanno.read),
    "pubtator": Format(pubtator.recognises, pubtator.read),
    "hipe": Format(hipe.recognises, hipe.read),
    "ontonotes": Format(ontonotes.recognises, ontonotes.read),
    "csv-records": _of_records("CSV", csv_records.recognises, csv_records.records),
    "inline": Format(inline.recognises, inline.read),
    "columns": Format(rows.recognises, rows.read),
}
_JSON_DIALECTS = (
    *("doccano", "label-studio", "prodigy", "presidio"),
    *("dataturks", "cluener", "gliner", "ner-annotator"),
)
FORMATS = _BINARY | _TEXT | dict.fromkeys(_JSON_DIALECTS, _TEXT["json"])

_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")


def find_format(source: Source) -> Format | None:
    """None for text of no known format."""
    if (chosen := source.options.format) != "auto":
        if chosen not in FORMATS:
            problem = f"{option('format', chosen)} is not valid"
            raise NerError(problem, "docs/data.md names the formats")
        return FORMATS[chosen]
    is_binary = _is_binary(source)
    for each in (_BINARY if is_binary else _BINARY | _TEXT).values():
        if each.recognises(source):
            return each
    if source.path.is_dir():
        raise NerError(f"{source.name} is a folder, and not brat's", "name a file in it")
    if is_binary:
        raise source.unknown_format()
    return None


def _is_binary(source: Source) -> bool:
    start = source.first_bytes
    # Text in UTF-16 or UTF-32 is full of control bytes too.
    is_wide = re.search("16|32", source.options.encoding)
    if is_wide or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    return len(_CONTROL_BYTE.findall(start)) > 2 + len(start) / 100
