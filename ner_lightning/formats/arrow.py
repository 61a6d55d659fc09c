"""Parquet and Arrow files, as Hugging Face's `datasets` writes them: a record in each row."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ner_lightning.formats.limits import check_growth
from ner_lightning.formats.records.dialects import Record
from ner_lightning.formats.source import Source

_ARROW_FILE = b"ARROW1\0"
_ARROW_STREAM = b"\xff\xff\xff\xff"  # what `save_to_disk` writes
_BATCH = 100  # rows
_BUFFER = 1_000_000  # bytes; without it, a whole group of rows is read at once


def is_parquet(source: Source) -> bool:
    return source.first_bytes.startswith(b"PAR1\x15")  # PAR1 alone may be a gene


def is_arrow(source: Source) -> bool:
    return source.first_bytes.startswith((_ARROW_FILE, _ARROW_STREAM))


def parquet_records(source: Source) -> Iterator[Record]:
    with source.read_with("pyarrow"):
        file, size = open_parquet(source)
        batches = file.iter_batches(_BATCH, use_threads=False)
        yield from enumerate(_rows(source, file.schema_arrow, batches, size), 1)


def open_parquet(source: Source) -> tuple[Any, int]:
    """A `ParquetFile` and its size."""
    import pyarrow.parquet

    stream, size = _seekable(source)
    file = pyarrow.parquet.ParquetFile(stream, buffer_size=_BUFFER, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    stated = [chunk.total_uncompressed_size + chunk.num_values for chunk in chunks]
    check_growth(source.name, size, max(stated, default=0) if source.texts_only else sum(stated))
    return file, size


def arrow_records(source: Source) -> Iterator[Record]:
    stream, size = _seekable(source)
    with source.read_with("pyarrow"):
        import pyarrow

        if source.first_bytes.startswith(_ARROW_FILE):
            file = pyarrow.ipc.open_file(stream)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            file = batches = pyarrow.ipc.open_stream(stream)
        yield from enumerate(_rows(source, file.schema, batches, size), 1)


def _seekable(source: Source) -> tuple[IO[bytes], int]:
    """The file and its size. Its index stands at its end, so a pipe has to be read whole."""
    stream = source.stream if source.stream.seekable() else io.BytesIO(source.stream.read())
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return stream, size


def _rows(source: Source, schema: Any, batches: Iterable[Any], size: int) -> Iterator[Any]:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    names_labels = not source.texts_only and not source.options.labels
    features = described.get("info", {}).get("features") if names_labels else None
    for batch in checked_batches(source, batches, size):
        for start in range(0, batch.num_rows, _BATCH):
            for row in batch.slice(start, _BATCH).to_pylist():
                yield with_label_names(row, features) if features else row


def checked_batches(source: Source, batches: Iterable[Any], size: int) -> Iterator[Any]:
    held = 0
    for batch in batches:
        held = (0 if source.texts_only else held) + batch.nbytes + batch.num_rows
        check_growth(source.name, size, held)
        batch.validate(full=True)  # Arrow would trust a damaged file's offsets
        yield batch


def with_label_names(value: Any, feature: Any) -> Any:
    """A record, or a part of one, with the name for each number of a `ClassLabel`.
    `feature` describes it as `Features.to_dict` does."""
    match feature, value:
        case {"_type": "ClassLabel", "names": list() as names}, int() if 0 <= value < len(names):
            return names[value]
        case {"_type": "Value"} | {"feature": {"_type": "Value"}}, _:
            return value
        case {"_type": str(), "feature": inner} | [inner], list():
            return [with_label_names(item, inner) for item in value]
        case {"_type": str(), "feature": dict() as inner}, dict():  # a list for each field
            return {key: with_label_names(value[key], [inner.get(key)]) for key in value}
        case dict(), dict():
            return {key: with_label_names(value[key], feature.get(key)) for key in value}
    return value
