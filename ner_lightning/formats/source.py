"""An open file, as each format's reader gets it, and what the reader has to say about it."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.limits import MAX_ROW
from ner_lightning.formats.lines import decode_lines, open_bytes, source_name
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.other_files import refuse_other_file

HEAD = 3000  # lines that a format and a table's layout are judged on
TITLE_LINES = 20  # how far down a header may stand
_HEAD_CHARACTERS = 1_000_000  # where each line is a long text, fewer will do

Lines = list[tuple[int, str]]  # with their numbers


class BadRecordError(NerError):
    """A fault that spoils one sentence or text, and leaves the rest of the file readable."""


class Source:
    """With `texts_only`, labels are not read. The texts are used as they come, so a fault ends the
    reading where it stands. `head` is less than usual for a pipe that has brought fewer lines."""

    def __init__(
        self,
        path: str | Path,
        stream: io.BufferedReader,
        options: ReadOptions,
        texts_only: bool = False,
        head: int = HEAD,
    ) -> None:
        if texts_only:
            options = replace(options, tag_column="none", keep_fields=True)
        self.path, self.name = Path(path).expanduser(), source_name(path)
        self.stream, self.options, self.texts_only = stream, options, texts_only
        self.reads_labels = options.tag_column != "none"
        self.first_bytes = stream.peek(1024)[:1024]
        refuse_other_file(self.name, self.path, self.first_bytes)
        self.notes: list[str] = []  # on what reading changed
        self.left_out: Counter[str] = Counter()  # keyed like "relation(s)"
        self.bad_records: list[BadRecordError] = []
        self._lines = decode_lines(stream, self.name, options.encoding, keep_ends=True)
        self._head_size = head

    @cached_property
    def _head_with_ends(self) -> list[str]:
        head, size = [], 0
        try:
            for line in islice(self._lines, self._head_size):
                head.append(line)
                if (size := size + len(line)) > _HEAD_CHARACTERS and self.texts_only:
                    break
        except NerError as error:
            if not (head and self.texts_only):
                raise
            self._lines = _failing(error)
        return head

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

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """Without the byte-order marks that are left where files were joined."""
        return enumerate((line.removeprefix("\ufeff") for line in self.lines()), 1)

    def all_notes(self) -> list[str]:
        return [*(f"left out {n} {what}" for what, n in self.left_out.items()), *self.notes]

    def reject(self, error: BadRecordError) -> None:
        """Reading goes on without the record, so that one message can name all the bad ones."""
        error.place = error.place or self.name
        if self.texts_only:
            raise error from None
        self.bad_records.append(error.with_traceback(None))

    def record(self, line: int = 0, file: str = "") -> AbstractContextManager[None]:
        """Around the reading of one record, which is rejected if it proves bad."""
        return _Rejecting(self, line, file)

    @contextmanager
    def read_with(self, library: str) -> Iterator[None]:
        """Around an optional library's import and its calls, so that each fault is one line."""
        try:
            yield
        except ImportError as error:
            remedy = f"install it with pip install {library}"
            raise NerError(f"reading it needs {library}", remedy, self.name) from error
        except NerError:
            raise
        except Exception as error:  # for a damaged file, these libraries raise all kinds
            problem = f"{library} cannot read it ({quote(str(error))})"
            raise NerError(problem, "check that the file is whole", self.name) from error

    def unknown_format(self, seen: str = "", remedy: str = "", line: int = 0) -> NerError:
        remedies = filter(None, (remedy, "docs/data.md describes the formats that are read"))
        return NerError(
            "unknown format" + (seen and f": {seen}"), "; ".join(remedies), self.name, line
        )


@dataclass
class _Rejecting(AbstractContextManager[None]):
    """A class, since `contextmanager` would cost a tenth of the time of a short record."""

    source: Source
    line: int
    file: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: object, __: object) -> bool:
        if isinstance(error, BadRecordError):
            error.place, error.line = error.place or self.file, error.line or self.line
            self.source.reject(error)
        return isinstance(error, BadRecordError)


def _failing(error: NerError) -> Iterator[str]:
    yield from ()
    raise error


@contextmanager
def open_source(
    path: str | Path, options: ReadOptions, texts_only: bool = False
) -> Iterator[Source]:
    """A file, standard input or a folder of brat's files."""
    if Path(path).expanduser().is_dir():
        yield Source(path, io.BufferedReader(io.BytesIO()), options, texts_only)
        return
    with open_bytes(path) as stream:
        yield Source(path, stream, options, texts_only)
