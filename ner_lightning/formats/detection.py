"""Every format that is read. Detection, `data.format` and the docs all follow this table."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ner_lightning.errors import NerError, bad_choice
from ner_lightning.formats import (
    arrow,
    brat,
    csv_records,
    csv_texts,
    docbin,
    hipe,
    json_records,
    ontonotes,
    pubtator,
    webanno,
)
from ner_lightning.formats.columns import rows, token_rows
from ner_lightning.formats.lines import ending
from ner_lightning.formats.records.read import Record
from ner_lightning.formats.source import Source, TextSource, UnknownFormatError
from ner_lightning.text.corpus import Corpus


class Format(NamedTuple):
    title: str
    read: Callable[[Source], Corpus]
    recognises: Callable[[Source], bool] | None = None  # None: a dialect, which `json` finds
    is_text: bool = True
    stream: Callable[[TextSource], Iterator[Record]] | None = None  # its records, one at a time


# The first that recognises a file reads it.
FORMATS = {
    "parquet": Format("Parquet", arrow.read_parquet, arrow.is_parquet, False, arrow.stream_parquet),
    "arrow": Format("Arrow", arrow.read_arrow, arrow.is_arrow, False, arrow.stream_arrow),
    "spacy": Format("spaCy's DocBin", docbin.read, docbin.recognises, is_text=False),
    "brat": Format("brat standoff", brat.read, brat.recognises),
    "json": Format(
        "JSON and JSON Lines",
        json_records.read,
        json_records.recognises,
        stream=json_records.stream,
    ),
    "doccano": Format("Doccano", json_records.read),
    "label-studio": Format("Label Studio", json_records.read),
    "prodigy": Format("Prodigy", json_records.read),
    "presidio": Format("Presidio", json_records.read),
    "dataturks": Format("Dataturks", json_records.read),
    "cluener": Format("CLUENER", json_records.read),
    "gliner": Format("GLiNER", json_records.read),
    "ner-annotator": Format("NER Annotator for spaCy", json_records.read),
    "webanno": Format("WebAnno and INCEpTION TSV 3", webanno.read, webanno.recognises),
    "pubtator": Format("PubTator", pubtator.read, pubtator.recognises),
    "hipe": Format("HIPE", hipe.read, hipe.recognises),
    "ontonotes": Format("OntoNotes (CoNLL-2012)", ontonotes.read, ontonotes.recognises),
    "csv-records": Format("CSV with lists in its cells", csv_records.read, csv_records.recognises),
    "columns": Format("CoNLL, CoNLL-U, CSV and TSV", rows.read, rows.recognises),
}

TEXT_TABLE = Format("CSV", csv_records.read, stream=csv_texts.stream)

_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")


def find_format(source: Source) -> Format:
    chosen = source.options.format
    if chosen != "auto":
        if chosen not in FORMATS:
            raise bad_choice("format", chosen, ["auto", *FORMATS])
        return FORMATS[chosen]
    for each in FORMATS.values():
        if each.is_text and _is_binary(source):
            break
        if each.recognises and each.recognises(source):
            return each
    if source.path.is_dir():
        raise NerError(f"{source.name} is a folder, and not brat's; name a file in it")
    raise UnknownFormatError(f"{source.name}: unknown format")


def find_text_format(source: TextSource) -> Format | None:
    """The same, where labels are not needed. Then a file that `find_format` would cut into columns
    may also be a table of texts, or prose (None)."""
    if ending(source.path) in (".json", ".jsonl", ".ndjson"):
        return FORMATS["json"]
    try:
        found = find_format(source)
    except UnknownFormatError:
        if _is_binary(source):
            raise
        return None
    if found is FORMATS["csv-records"]:
        return TEXT_TABLE
    if found is not FORMATS["columns"]:
        return found
    if not source.field and token_rows.recognises(source):
        return found
    if csv_texts.recognises(source):
        return TEXT_TABLE
    return found if source.options.separator or source.options.token_column else None


def _is_binary(source: Source) -> bool:
    start = source.first_bytes
    # Text in UTF-16 or UTF-32 is full of control bytes too.
    is_wide = re.search("16|32", source.options.encoding)
    if is_wide or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    return len(_CONTROL_BYTE.findall(start)) > 2 + len(start) / 100
