"""Parquet. The file is built anew, so no old text survives in its statistics or dictionaries."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.arrow import checked_batches, open_parquet
from ner_lightning.formats.rewriting.pieces import Piece
from ner_lightning.formats.source import Source
from ner_lightning.formats.text_fields import choose_fields

_GROUP_BYTES = 8_000_000  # a group of rows is held until it is written
# These describe the columns. Other metadata could be anything, such as a sample of the rows.
_SCHEMA_KEYS = (b"pandas", b"huggingface", b"geo", b"org.apache.spark.", b"ARROW:")
_TEXT_TYPES = ("string", "large_string", "string_view", "null")
_CODECS = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}  # as the writer calls them


def pieces(source: Source, fields: Sequence[str]) -> Iterator[Piece[bytes]]:
    with source.read_with("pyarrow"):
        file, size = open_parquet(source)
        schema = file.schema_arrow
        chosen = choose_fields(source, 0, dict.fromkeys(schema.names, ""), fields)
        columns = [i for i, name in enumerate(schema.names) if name in chosen]
        for field in map(schema.field, columns):
            if not _holds_text(field.type):
                problem = f"the column {field.name!r} holds {quote(str(field.type))}, not text"
                raise NerError(problem, "save it as strings, or leave it out", source.name)
        writer = _Writer(source, file, columns)
        for batch in checked_batches(source, file.iter_batches(1000, use_threads=False), size):
            cells = [batch.column(i).to_pylist() for i in columns]
            for row in zip(*cells, strict=True):
                texts = list(_strings(row))
                yield Piece(texts, writer.take, sum(map(len, texts)))
            yield Piece((), writer.finishing(batch, cells), batch.nbytes)
        yield Piece((), writer.close, 0)


class _Writer:
    """Hands on its bytes as they come. The footer that makes them a Parquet file comes only from
    `close`, never after a failure."""

    def __init__(self, source: Source, file: Any, columns: list[int]) -> None:
        import pyarrow.parquet

        self._source, self._columns = source, columns
        self._schema = file.schema_arrow.with_metadata(_metadata(source, file.schema_arrow))
        self._texts: list[str] = []
        self._group: list[Any] = []
        self._sink = io.BytesIO()
        stored = file.metadata
        codec = stored.row_group(0).column(0).compression if stored.num_row_groups else "snappy"
        self._writer = pyarrow.parquet.ParquetWriter(
            self._sink,
            self._schema,
            compression=_CODECS.get(codec, codec),
            use_deprecated_int96_timestamps=any(c.physical_type == "INT96" for c in file.schema),
        )

    def take(self, texts: Sequence[str]) -> bytes:
        self._texts += texts
        return b""

    def finishing(self, batch: Any, cells: list[list[Any]]) -> Callable[[Sequence[str]], bytes]:
        """For the piece after a batch's rows, when their new texts have been taken."""
        import pyarrow

        def write(_: Sequence[str]) -> bytes:
            texts, self._texts = iter(self._texts), []
            rows = [_with_strings(row, texts) for row in zip(*cells, strict=True)]
            arrays = batch.columns
            with self._source.read_with("pyarrow"):
                for n, i in enumerate(self._columns):
                    arrays[i] = pyarrow.array([row[n] for row in rows], arrays[i].type)
                self._group.append(pyarrow.RecordBatch.from_arrays(arrays, schema=self._schema))
            if sum(each.nbytes for each in self._group) >= _GROUP_BYTES:
                self._write_group()
            return self._written()

        return write

    def close(self, _: Sequence[str]) -> bytes:
        self._write_group()
        self._writer.close()
        return self._written()

    def _write_group(self) -> None:
        import pyarrow

        if self._group:
            with self._source.read_with("pyarrow"):
                self._writer.write_table(pyarrow.Table.from_batches(self._group))
            self._group = []

    def _written(self) -> bytes:
        written = self._sink.getvalue()
        self._sink.seek(0)
        self._sink.truncate()
        return written


def _metadata(source: Source, schema: Any) -> dict[bytes, bytes]:
    metadata = schema.metadata or {}
    kept = {key: value for key, value in metadata.items() if key.startswith(_SCHEMA_KEYS)}
    if b"pandas" in kept and (described := json.loads(kept[b"pandas"])).get("attributes"):
        kept[b"pandas"] = json.dumps(described | {"attributes": {}}).encode()  # DataFrame.attrs
    if others := [quote(key.decode(errors="replace")) for key in metadata if key not in kept]:
        source.notes.append(f"left out the metadata {', '.join(others)}, which may hold names")
    return kept


def _holds_text(kind: Any) -> bool:
    """Strings, also as categories or within lists and structs."""
    if kind.num_fields:
        return all(_holds_text(kind.field(i).type) for i in range(kind.num_fields))
    return str(getattr(kind, "value_type", kind)) in _TEXT_TYPES


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif value is not None:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _with_strings(value: Any, strings: Iterator[str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_strings(each, strings) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)([_with_strings(each, strings) for each in value])
    return None if value is None else next(strings)
