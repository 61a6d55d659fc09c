"""Hide the entities in a text or a table, and write it in the format that it came in.

  ner redact logs/my-run letter.txt --input document
  ner redact logs/my-run notes.csv --field subject --field body --output redacted.csv

Takes plain text, CSV, TSV, JSON Lines and Parquet. Other fields, and the file itself, stay as
they are. docs/tables.md has the details.
"""

import argparse
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ner_lightning.atomic import replacing
from ner_lightning.cli.pipes import Backlog, locate
from ner_lightning.cli.reading import add_reading_flags, read_options
from ner_lightning.cli.recognizer_flags import (
    add_recognizer_flags,
    add_redaction_flags,
    load_recognizer,
    load_redactor,
)
from ner_lightning.cli.text_input import open_texts, rare_garbage_collection, with_progress
from ner_lightning.errors import NerError
from ner_lightning.formats.lines import STDIN, ending

_ENDINGS = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx"}
_GZIP = 31  # zlib's name for it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recognizer_flags(parser)
    parser.add_argument(
        "file", nargs="?", default=STDIN, metavar="FILE", help="default: standard input"
    )
    parser.add_argument(
        "--field",
        action="append",
        default=[],
        help="a column or JSON field to redact; repeat for more (default: text)",
    )
    parser.add_argument(
        "--output", metavar="FILE", help="written whole or not at all (default: standard output)"
    )
    parser.add_argument(
        "--input",
        choices=("lines", "document", "jsonl"),
        help="a text on each line; the file as one text; or JSON records (default: a table if it "
        "is one, else lines)",
    )
    add_redaction_flags(parser)
    add_reading_flags(parser, tags=False)


@rare_garbage_collection()
def run(flags: argparse.Namespace) -> None:
    from ner_lightning.formats.rewriting.pieces import Piece
    from ner_lightning.formats.rewriting.read import read_pieces

    output = None if flags.output in (None, "-") else Path(flags.output).expanduser()
    _check_output(flags.file, output)
    options = replace(read_options(flags), field=flags.field[0] if flags.field else None)
    redactor = load_redactor(flags, load_recognizer(flags))

    def read() -> Iterator[Piece[bytes]]:
        with open_texts(flags.file, options, backlog.answer) as source:
            yield from read_pieces(source, flags.field, flags.input)

    def answer(pieces: list[Piece[bytes]]) -> None:
        redacted = redactor.redact_many(piece.texts for piece in pieces if piece.texts)
        write(b"".join(piece.write(next(redacted) if piece.texts else ()) for piece in pieces))

    backlog = Backlog(answer, lambda piece: piece.size)
    is_packed = str(output or flags.file).lower().endswith(".gz")
    with _opened(output) as plain, _packed(plain, is_packed and not _is_shown(output)) as write:
        backlog.work_through(with_progress(read(), _is_shown(output)))
    for note in redactor.notes:
        print(note, file=sys.stderr)


def _check_output(file: str, output: Path | None) -> None:
    with suppress(OSError):  # a file that does not exist is not the input
        written = os.stat(output or sys.stdout.fileno())
        if os.path.samestat(os.stat(locate(file)), written) and stat.S_ISREG(written.st_mode):
            problem = f"{output or 'standard output'} is the file that is read"
            raise NerError(problem, "name a new file with --output")
    if output and len({ending(file), ending(output)} & _ENDINGS) > 1:
        problem = f"{output} would hold the format of {file}"
        raise NerError(problem, f"end its name in {ending(file)}")


def _is_shown(output: Path | None) -> bool:
    return not output and sys.stdout.isatty()


@contextmanager
def _opened(output: Path | None) -> Iterator[Callable[[bytes], object]]:
    if not output:
        yield _print
    elif output.exists() and not output.is_file():  # a pipe or a device must not be replaced
        with output.open("wb") as file:
            yield file.write
    else:
        with replacing(output.resolve()) as file:
            yield file.write


def _print(content: bytes) -> None:
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)
    else:  # as in a notebook
        sys.stdout.write(content.decode(errors="replace"))
    sys.stdout.flush()


@contextmanager
def _packed(
    write: Callable[[bytes], object], is_packed: bool
) -> Iterator[Callable[[bytes], object]]:
    """`gzip.open` would end the file properly after a failure too, so that it looked whole."""
    if not is_packed:
        yield write
        return
    packer = zlib.compressobj(wbits=_GZIP)
    yield lambda content: write(packer.compress(content))
    write(packer.flush())
