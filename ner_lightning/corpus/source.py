"""An open file, as each format's reader gets it."""

import io
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from ner_lightning.corpus.bad_records import BadRecordError, BadRecords
from ner_lightning.corpus.limits import MAX_ROW
from ner_lightning.corpus.lines import decode_lines, source_name
from ner_lightning.corpus.options import ReadOptions
from ner_lightning.corpus.other_files import refuse_other_file
from ner_lightning.errors import NerError

HEAD = 3000  # lines that a format and a table's layout are judged on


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
        self.keep_fields = keep_fields  # whether to fill `Corpus.fields`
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
