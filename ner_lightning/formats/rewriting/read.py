"""Any file that can be written back, as pieces whose bytes join to it."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.detection import FORMATS, find_format
from ner_lightning.formats.rewriting import csv_rows, json_objects, parquet_rows
from ner_lightning.formats.rewriting.pieces import Piece, plain_text
from ner_lightning.formats.source import Source
from ner_lightning.formats.texts import refuse_field

_MARK = "\ufeff"
# Reading drops the byte-order mark of these encodings.
_MARKED = {
    "utf-8": ["utf-8"],
    "utf-16": ["utf-16-le", "utf-16-be"],
    "utf-32": ["utf-32-le", "utf-32-be"],
}


def read_pieces(source: Source, fields: Sequence[str], kind: str | None) -> Iterator[Piece[bytes]]:
    """`fields` hold the texts; without any, the usual one does. `kind` is a choice of `--input`."""
    form = FORMATS["json"] if kind == "jsonl" else None if kind else find_format(source)
    if form is FORMATS["parquet"]:
        return parquet_rows.pieces(source, fields)
    if form is FORMATS["csv-records"]:
        return _encoded(source, csv_rows.pieces(source, fields))
    if form is FORMATS["json"]:
        return _encoded(source, json_objects.pieces(source, fields))
    if form:
        name = next(name for name in FORMATS if FORMATS[name] is form)
        remedy = "give CSV, TSV, JSON Lines or Parquet, or plain text with --input lines"
        raise NerError(f"its format ({name}) cannot be written back", remedy, source.name)
    refuse_field(source)
    lines = source.lines(keep_ends=True)
    return _encoded(source, map(plain_text, ["".join(lines)] if kind == "document" else lines))


def _encoded(source: Source, pieces: Iterator[Piece[str]]) -> Iterator[Piece[bytes]]:
    if (first := next(pieces, None)) is None:  # by now, an unknown encoding has been refused
        return
    encoding = codecs.lookup(source.options.encoding).name.removesuffix("-sig")
    if encoding in _MARKED:
        marked = [e for e in _MARKED[encoding] if source.first_bytes.startswith(_MARK.encode(e))]
        encoding = marked[0] if marked else encoding
        yield Piece((), lambda _: _MARK.encode(encoding) if marked else b"", 0)

    def encode(write: Callable[[Sequence[str]], str], texts: Sequence[str]) -> bytes:
        try:
            return write(texts).encode(encoding)
        except UnicodeEncodeError as error:
            problem = f"{source.options.encoding} cannot hold {quote(error.object[error.start])}"
            raise NerError(problem, "save the file as UTF-8", source.name) from None

    for texts, write, size in chain([first], pieces):
        yield Piece(texts, partial(encode, write), size)
