"""Pretrained word vectors from GloVe, word2vec and fastText text files."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

import numpy as np

from ner_lightning.cache import content_key
from ner_lightning.download import fetch
from ner_lightning.errors import NerError, bad_line
from ner_lightning.features.arrays import Array
from ner_lightning.features.inputs import WordInput
from ner_lightning.features.words import canonical
from ner_lightning.formats.lines import decode_lines
from ner_lightning.settings.data import VectorSettings

_BATCH = 10_000  # lines parsed at a time


@dataclass(frozen=True)
class WordVectors(WordInput):
    """(W, D) from a fixed table. A word is looked up as written, then in lower case;
    if neither is there, its vector is zero."""

    words: Sequence[str]
    table: Array  # (len(words) + 1, D) in half precision; the last row is zero

    @cached_property
    def _rows(self) -> dict[str, int]:
        # Reversed, so that the first of a repeated word wins.
        return dict(zip(reversed(self.words), range(len(self.words) - 1, -1, -1), strict=True))

    def rows(self, words: Sequence[str]) -> list[int]:
        """The row of each canonical word, or -1."""
        rows = self._rows
        return [rows[word] if word in rows else rows.get(word.lower(), -1) for word in words]

    def __call__(self, words: Sequence[str]) -> Array:
        return self.table[self.rows(words)].astype(np.float32)


def load_vectors(settings: VectorSettings) -> WordVectors:
    """The vectors that the `vectors` group asks for."""
    if settings.path is not None:
        path = Path(settings.path)
    else:
        assert settings.url is not None
        remedy = "set vectors.path=FILE, or vectors=none to train without vectors"
        path = fetch(settings.url, settings.sha256, settings.url.rpartition("/")[2], remedy)
    return _cached(path, settings.member, settings.limit, content_key(path))


@lru_cache(maxsize=1)  # so that a sweep reads its vectors once
def _cached(path: Path, member: str | None, limit: int | None, _content: str) -> WordVectors:
    return read_vectors(path, member, limit)


def read_vectors(path: Path, member: str | None = None, limit: int | None = None) -> WordVectors:
    remedy = "vectors must be a UTF-8 text file (plain, .gz or .zip), not a binary model"
    try:
        with ExitStack() as stack:
            lines = decode_lines(_open(path, member, stack), str(path), remedy=remedy)
            return _parse(str(path), lines, limit)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise NerError(f"cannot read the vectors in {path}: {cause}; check the file") from error


def _open(path: Path, member: str | None, stack: ExitStack) -> IO[bytes]:
    if path.suffix.lower() == ".gz":
        return cast(IO[bytes], stack.enter_context(gzip.open(path)))
    if path.suffix.lower() != ".zip":
        return stack.enter_context(path.open("rb"))
    archive = stack.enter_context(zipfile.ZipFile(path))
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX")]
    chosen = names if len(names) == 1 else [n for n in names if member in (n, n.split("/")[-1])]
    if not chosen:
        raise NerError(f"{path} holds {', '.join(names)}; choose one with vectors.member=NAME")
    return stack.enter_context(archive.open(chosen[0]))


def _parse(source: str, lines: Iterator[str], limit: int | None) -> WordVectors:
    rows = (
        (n, row) for n, line in enumerate(lines, 1) if (row := line.replace("\t", " ").rstrip(" "))
    )
    first = next(rows, None)
    if first and (cells := first[1].split()) and len(cells) == 2 and "".join(cells).isdigit():
        first = next(rows, None)  # word2vec's header: the count and the width
    if first is None or " " not in first[1]:
        raise NerError(f"{source}: no vectors found; each line needs a word and its numbers")
    width = first[1].count(" ")
    remaining = islice(chain([first], rows), limit)
    words: list[str] = []
    parts = []
    while batch := list(islice(remaining, _BATCH)):
        numbers = []
        for _, row in batch:
            word, _, rest = row.partition(" ")
            if rest.count(" ") >= width:  # a few of GloVe's words hold spaces
                longer = row.rsplit(" ", width)[0]
                if _numbers([longer.rpartition(" ")[2] or "x"], 1) is None:
                    word, rest = longer, row[len(longer) + 1 :]
            words.append(canonical(word))
            numbers.append(rest)
        if (values := _numbers(numbers, width)) is None:
            bad = next(i for i, rest in enumerate(numbers) if _numbers([rest], width) is None)
            problem = f"expected a word and {width} finite numbers; mend or delete the line"
            raise bad_line(source, batch[bad][0], problem)
        parts.append(values)
    # One scale for all files: fastText's numbers are a tenth the size of GloVe's.
    scale = 0.7 / (float(np.sqrt(np.square(parts[0]).mean())) or 1)
    scaled = [(part * scale).clip(-1e4, 1e4).astype(np.float16) for part in parts]
    return WordVectors(words, np.concatenate([*scaled, np.zeros((1, width), np.float16)]))


def _numbers(rows: list[str], width: int) -> Array | None:
    try:
        values = np.loadtxt(rows, np.float32, comments=None, ndmin=2) if all(rows) else np.zeros(0)
    except ValueError:
        return None
    return values if values.shape == (len(rows), width) and np.isfinite(values).all() else None
