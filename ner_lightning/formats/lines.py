"""Bytes to lines of text, for every reader."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

from ner_lightning.errors import NerError, advise, bad_line
from ner_lightning.formats.limits import MAX_LINE, check_growth
from ner_lightning.text.spans import SURROGATE

STDIN = "-"
FENCE = re.compile(r"```\w*")  # around what was pasted from Markdown
# What surrogateescape makes of half an emoji that was encoded on its own.
_ENCODED_SURROGATE = re.compile("\udced[\udca0-\udcbf][\udc80-\udcbf]")
_ONE_BYTE_CODECS = ("iso8859", "cp125")  # Latin-1, cp1252 and their kin
_ENOUGH_UTF8 = 20  # lines; a stream need not be read to its end to be refused


def source_name(path: str | Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def ending(path: str | Path) -> str:
    """A file's ending in lower case, such as .jsonl for a.JSONL.gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: str | Path) -> Iterator[io.BufferedReader]:
    """A file, unpacked if it ends in .gz; or standard input for "-"."""
    if str(path) == STDIN:
        yield io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
        return
    try:
        with Path(path).expanduser().open("rb") as stream:
            yield _unpacked(str(path), stream) if str(path).lower().endswith(".gz") else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise NerError(f"{path}: not a whole gzip file ({error}); pack it again") from error
    except OSError as error:
        raise NerError(f"cannot read {path}: {error.strerror}", "check the path") from error


def _unpacked(source: str, packed: io.BufferedReader) -> io.BufferedReader:
    """Unpacking is far quicker than reading lines, so a first pass finds a bomb at once."""
    stream = gzip.GzipFile(fileobj=packed)
    while stream.read(1_000_000):
        check_growth(source, packed.tell(), stream.tell())
    stream.rewind()
    return io.BufferedReader(cast(io.RawIOBase, stream))


def read_lines(
    path: str | Path, encoding: str | None = None, keep_ends: bool = False
) -> Iterator[str]:
    """Stream a file's lines. Only LF, CRLF and CR end one."""
    with open_bytes(path) as stream:
        yield from decode_lines(stream, source_name(path), encoding, keep_ends)


def decode_lines(
    stream: IO[bytes],
    source: str,
    encoding: str | None = None,
    keep_ends: bool = False,
    remedy: str = "save it as UTF-8",
) -> Iterator[str]:
    """`encoding` is None for a file that must be UTF-8, since no option names another."""
    named = encoding and advise("name its encoding with {} (such as cp1252 or utf-16)", "encoding")
    encoding, remedy = encoding or "utf-8", named or remedy
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        # Undecodable bytes become surrogates, so that the error can name their line.
        text = io.TextIOWrapper(stream, codec, errors="surrogateescape", newline="")
    except LookupError:
        raise NerError(f"{encoding!r} is not a text encoding; try utf-8 or cp1252") from None
    # A one-byte encoding reads any bytes, so it would garble a UTF-8 file without an error.
    may_be_utf8, utf8_lines = codecs.lookup(encoding).name.startswith(_ONE_BYTE_CODECS), []
    number, has_utf8 = 0, False
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise bad_line(source, number, f"over {MAX_LINE:,} characters; split the line")
            if "\0" in line:
                # In UTF-16 every line has them, from the first on.
                is_stray = named and not _may_be_wide(line, number)
                mend = "delete it" if is_stray else f"if the file is text, {remedy}"
                raise bad_line(source, number, f"a NUL character; {mend}")
            if not line.isascii():
                if may_be_utf8 := may_be_utf8 and _is_utf8(line, encoding):
                    utf8_lines.append(number)
                    if len(utf8_lines) == _ENOUGH_UTF8 or SURROGATE.search(line):
                        break
                if codec == "utf-8-sig" and _ENCODED_SURROGATE.search(line):
                    problem = "an emoji or rare letter is written as UTF-16 surrogate halves"
                    raise bad_line(source, number, f"{problem}; join them or delete them")
                if SURROGATE.search(line):
                    mend = "other lines are, so type this one again" if has_utf8 else remedy
                    raise bad_line(source, number, f"not {encoding} text; {mend}")
                has_utf8 = codec == "utf-8-sig"
            yield line if keep_ends else line.rstrip("\r\n")
    except UnicodeError:
        raise bad_line(source, number + 1, f"not {encoding} text; {remedy}") from None
    if may_be_utf8 and utf8_lines:
        problem = f"the file is UTF-8, which {encoding} would garble"
        remedy = advise("set {}", "encoding", "utf-8")
        raise bad_line(source, utf8_lines[0], f"{problem}; {remedy}")


def fenced(lines: Sequence[str]) -> Sequence[int]:
    """The numbers, from 0, of the lines inside Markdown fences; of all, if there is no fence."""
    fences = [i for i, line in enumerate(lines) if FENCE.fullmatch(line.strip())]
    blocks = zip(fences[::2], [*fences[1::2], len(lines)], strict=False)
    return [i for first, last in blocks for i in range(first + 1, last)] or range(len(lines))


def _may_be_wide(line: str, number: int) -> bool:
    return number == 1 and (line.count("\0") > 1 or not line.isascii())


def _is_utf8(line: str, encoding: str) -> bool:
    try:
        line.encode(encoding, "surrogateescape").decode("utf-8")
    except UnicodeError:
        return False
    return True
