"""The one way in for labelled files."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path

from ner_lightning.errors import NerError, advise, option
from ner_lightning.formats.columns.layout import Layout, find_layout
from ner_lightning.formats.columns.rows import read_rows
from ner_lightning.formats.columns.tagged import TaggedSentence
from ner_lightning.formats.detection import find_format
from ner_lightning.formats.limits import MAX_ROW, MAX_TYPES, too_many_types
from ner_lightning.formats.offsets.unannotated import ANSWERED, PREDICTED
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.source import HEAD, BadRecordError, Source, open_source
from ner_lightning.text.corpus import Corpus

_WITH_CAUSE = 5  # so many bad records are explained; of the others, only the lines are given
_WITH_LINE = 200
_PLACE = attrgetter("place", "line")


def read_corpus(path: str | Path, options: ReadOptions | None = None) -> Corpus:
    """Read a file of any format, or a folder of brat's files."""
    with open_source(path, options or ReadOptions()) as source:
        return read_source(source)


def read_source(source: Source) -> Corpus:
    if (form := find_format(source)) is None:
        raise source.unknown_format()
    bad, skips = source.bad_records, source.options.skip_bad_records
    try:
        with _without_cycle_collection():
            corpus = form.read(source)
    except NerError:
        if bad and not skips:  # they came first, and may be the cause
            raise _refusal(bad, can_skip=False) from None
        raise
    if bad and not skips:
        raise _refusal(bad, can_skip=bool(corpus.documents))
    if bad:
        source.notes.append(f"left out {len(bad):,} bad record(s): {_listed(bad, source.name)}")
    if not corpus.documents:
        cause = source.notes[-1] if bad else "check that this is the right file"
        raise NerError("no sentences found", cause, source.name)
    corpus = replace(corpus, notes=source.all_notes())
    corpus = corpus.spelled_like(name for name, _ in corpus.type_counts.most_common())
    if len(corpus.type_counts) > MAX_TYPES:
        label = list(corpus.type_counts)[MAX_TYPES]
        line = next(s.line for s in corpus.sentences if label in (span.label for span in s.spans))
        raise too_many_types(source.name, line)
    return corpus


def _refusal(bad: list[BadRecordError], can_skip: bool) -> NerError:
    """`can_skip`: the file can be read without these records."""
    first = min(bad, key=_PLACE)
    remedies = [first.remedy]
    if others := [each for each in bad if each is not first]:
        remedies.append(f"{len(others):,} more: {_listed(others, first.place)}")
    if can_skip and (skip := option("skip_bad_records", "true")):
        remedies.append(f"{skip} leaves {'them' if others else 'the record'} out")
    return NerError(first.problem, ". ".join(remedies), first.place, first.line)


def _listed(bad: list[BadRecordError], usual_file: str) -> str:
    places = []
    for number, each in enumerate(sorted(bad, key=_PLACE)[:_WITH_LINE]):
        place = (
            f"line {each.line}" if each.place == usual_file else f"{each.place} line {each.line}"
        )
        places.append(f"{place} ({each.problem})" if number < _WITH_CAUSE else place)
    return ", ".join(places) + ", ..." * (len(bad) > _WITH_LINE)


def stream_table(
    source: str, lines: Iterator[str], options: ReadOptions
) -> tuple[Layout, Iterator[TaggedSentence]]:
    """A table's layout, and its sentences with the tags as they are written."""
    head = list(islice(lines, HEAD))
    layout = find_layout(source, [line[:MAX_ROW] for line in head], options)
    return layout, read_rows(source, chain(head, lines), layout)


def require_tags(corpus: Corpus, for_training: bool = False) -> Corpus:
    if not corpus.tagged:
        raise NerError(
            f"{corpus.source} has no labels: no tags found ({corpus.format}); give each token a "
            "tag such as O or B-PER, or each text its spans"
        )
    return corpus if for_training and corpus.scheme == ANSWERED else require_review(corpus)


def require_review(corpus: Corpus) -> Corpus:
    """A score against a model's own spans would flatter it, and so would dev data made of them."""
    if corpus.scheme in (PREDICTED, ANSWERED):
        keep = advise(", or take them as labels with {}", "keep_unannotated", "true")
        labels = "only a model's predictions" if corpus.scheme == PREDICTED else ANSWERED
        raise NerError(
            f"{corpus.source} holds {labels}, which nobody has reviewed",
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
