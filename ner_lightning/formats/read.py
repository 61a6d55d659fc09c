"""The one way in for labelled files."""

import gc
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from ner_lightning.errors import NerError, advise
from ner_lightning.formats.columns.layout import Layout, find_layout
from ner_lightning.formats.columns.rows import read_rows
from ner_lightning.formats.columns.tagged import TaggedSentence
from ner_lightning.formats.detection import find_format
from ner_lightning.formats.limits import MAX_ROW
from ner_lightning.formats.lines import open_bytes
from ner_lightning.formats.offsets.unreviewed import PREDICTED
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.source import HEAD, Source, UnknownFormatError
from ner_lightning.text.corpus import Corpus


def read_corpus(
    path: str | Path, options: ReadOptions | None = None, keep_fields: bool = False
) -> Corpus:
    """Read a file of any format, or a folder of brat's files."""
    options = options or ReadOptions()
    if Path(path).expanduser().is_dir():
        return read_source(Source(path, io.BufferedReader(io.BytesIO()), options))
    with open_bytes(path) as stream:
        return read_source(Source(path, stream, options, keep_fields))


def read_source(source: Source) -> Corpus:
    bad, skips = source.bad_records, source.options.skip_bad_records
    try:
        with _without_cycle_collection():
            corpus = find_format(source).read(source)
    except UnknownFormatError as error:
        raise NerError(f"{error}; docs/data.md describes the formats that are read") from None
    except NerError:
        if bad and not skips:  # they came first, and may be the cause
            raise bad.refusal(can_skip=False) from None
        raise
    if bad and not skips:
        raise bad.refusal(can_skip=bool(corpus.documents))
    if bad:
        corpus = replace(corpus, notes=[*corpus.notes, bad.note(source.name)])
    if not corpus.documents:
        cause = bad.note(source.name) if bad else "check that this is the right file"
        raise NerError(f"{source.name}: no sentences found; {cause}")
    return corpus.spelled_like(name for name, _ in corpus.type_counts.most_common())


def stream_table(
    source: str, lines: Iterator[str], options: ReadOptions
) -> tuple[Layout, Iterator[TaggedSentence]]:
    """A table's layout, and its sentences with the tags as they are written."""
    head = list(islice(lines, HEAD))
    layout = find_layout(source, [line[:MAX_ROW] for line in head], options)
    return layout, read_rows(source, chain(head, lines), layout)


def require_tags(corpus: Corpus) -> Corpus:
    if not corpus.tagged:
        raise NerError(
            f"{corpus.source} has no labels: no tags found ({corpus.format}); give each token a "
            "tag such as O or B-PER, or each text its spans"
        )
    return require_review(corpus)


def require_review(corpus: Corpus) -> Corpus:
    """A score against a model's own spans would flatter it, and so would dev data made of them."""
    if corpus.scheme == PREDICTED:
        keep = advise(", or take them as labels with {}", "keep_unannotated", "true")
        raise NerError(
            f"{corpus.source} holds only a model's predictions, which nobody has reviewed",
            f"review them and export the result{keep}",
        )
    return corpus


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Reading makes millions of lists and no cycles; the collector would only rescan them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
