"""An open file, as each format's reader gets it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from ner_lightning.errors import NerError
from ner_lightning.formats.bad_records import BadRecordError, BadRecords
from ner_lightning.formats.limits import MAX_ROW
from ner_lightning.formats.lines import decode_lines, open_bytes, source_name
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.other_files import refuse_other_file

HEAD = 3000  # lines that a format and a table's layout are judged on
_HEAD_CHARACTERS = 1_000_000  # where each line is a long text, fewer will do


class UnknownFormatError(NerError):
    """Says what was seen in the file. `read_source` adds where the formats are described."""


class Source:
    def __init__(
        self,
        path: str | Path,
        stream: io.BufferedReader,
        options: ReadOptions,
        keep_fields: bool = False,
    ) -> None:
        self.path, self.name = Path(path).expanduser(), source_name(path)
        self.stream, self.options = stream, options
        self.first_bytes = stream.peek(1024)[:1024]
        refuse_other_file(self.name, self.path, self.first_bytes)
        self.keep_fields = keep_fields  # whether to fill `Document.fields`
        self.bad_records = BadRecords()
        self._lines = decode_lines(stream, self.name, options.encoding, keep_ends=True)

    @cached_property
    def _head_with_ends(self) -> list[str]:
        return list(islice(self._lines, HEAD))

    @cached_property
    def head(self) -> list[str]:
        """The first lines. Looking at them does not use them up."""
        return [line[:MAX_ROW].rstrip("\r\n") for line in self._head_with_ends]

    @cached_property
    def first_row(self) -> str:
        """The first line that is neither empty nor a comment."""
        return next((line for line in self.head if line.strip() and line[0] != "#"), "")

    def lines(self, keep_ends: bool = False) -> Iterator[str]:
        """All the lines, once."""
        lines = chain(self._head_with_ends, self._lines)
        return lines if keep_ends else (line.rstrip("\r\n") for line in lines)

    def reject(self, line: int, problem: object) -> None:
        """Note a record that cannot be read. The reader then goes on without it."""
        self.bad_records.add(BadRecordError(self.name, line, str(problem)))


class _StopAtFirst(BadRecords):
    def add(self, error: BadRecordError) -> None:
        raise error from None


class TextSource(Source):
    """A file that is read for its texts alone. They are used as they come, so a fault ends the
    reading where it stands. `head` is less than usual for a pipe that has brought fewer lines."""

    def __init__(
        self,
        path: str | Path,
        stream: io.BufferedReader,
        options: ReadOptions,
        field: str | None = None,
        head: int = HEAD,
    ) -> None:
        super().__init__(path, stream, replace(options, tag_column="none", keep_unannotated=True))
        self.field, self._head_size = field, head
        self.bad_records, self.keep_fields = _StopAtFirst(), True

    @cached_property
    def _head_with_ends(self) -> list[str]:
        head, size = [], 0
        try:
            for line in islice(self._lines, self._head_size):
                head.append(line)
                if (size := size + len(line)) > _HEAD_CHARACTERS:
                    break
        except NerError as error:
            if not head:
                raise
            self._lines = _failing(error)
        return head


def _failing(error: NerError) -> Iterator[str]:
    yield from ()
    raise error


@contextmanager
def open_texts(
    path: str | Path, options: ReadOptions, field: str | None = None
) -> Iterator[TextSource]:
    """A file, standard input or a folder of brat's files."""
    if Path(path).expanduser().is_dir():
        yield TextSource(path, io.BufferedReader(io.BytesIO()), options, field)
        return
    with open_bytes(path) as stream:
        yield TextSource(path, stream, options, field)
