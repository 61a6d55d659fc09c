"""Putting a whole file's character spans on their texts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from ner_lightning.errors import advise
from ner_lightning.formats.bad_records import BadRecordError
from ner_lightning.formats.offsets.conventions import TRAITS, place, spelled
from ner_lightning.formats.offsets.evidence import judge_offsets
from ner_lightning.formats.offsets.examples import Convention, Example
from ner_lightning.formats.offsets.tag_spans import are_tags, join_tags
from ner_lightning.formats.options import parse_offsets
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Offsets, Span, Unknown


def place_all(
    source: Source, examples: Sequence[Example], form: str, notes: list[str], tagged: bool
) -> Corpus:
    convention = parse_offsets(source.options.offsets)
    if convention is None:
        undeclared = [example for example in examples if example.convention is None]
        convention, on_offsets = judge_offsets(source.name, undeclared)
        notes = notes + on_offsets
    placed, errors = [], []
    for example in examples:
        try:
            placed.append((example, *_placed(source, example, convention)))
        except BadRecordError as error:
            errors.append(error)
    remedy = _remedy(source, examples) if errors else ""
    for each in errors:
        source.bad_records.add(BadRecordError(each.source, each.line, each.problem + remedy))
    if as_tags := are_tags({span.label for _, spans, *_ in placed for span in spans}):
        notes = [*notes, "the spans are labelled with tags such as B-PER, and were joined by them"]
    documents, cuts, splitter = [], 0, source.options.splitter()
    for example, spans, tokens, unknowns in placed:
        text = example.text
        if offsets := [tokens] if tokens and text.strip() else splitter.offsets(text):
            spans = join_tags(text, spans) if as_tags else spans
            document = Document.of_text(text, offsets, spans, unknowns, example.line)
            documents.append(replace(document, fields=example.fields or {}))
            cuts += sum(len(each.tokens) for each in document.sentences) - sum(map(len, offsets))
    if cuts:
        notes = [*notes, f"{cuts} span edge(s) fall inside a token, which was split there"]
    return Corpus(source.name, documents, form, "character spans" if tagged else None, notes=notes)


def _placed(
    source: Source, example: Example, convention: Convention
) -> tuple[list[Span], Offsets, list[Unknown]]:
    own = convention if example.convention is None else example.convention
    return place(example.file or source.name, example, own)


def _remedy(source: Source, examples: Sequence[Example]) -> str:
    """The setting under which all spans fit, if there is one."""
    for size in range(len(TRAITS) + 1):
        for convention in map(frozenset, combinations(TRAITS, size)):
            try:
                for example in examples:
                    _placed(source, example, convention)
            except BadRecordError:
                continue
            return advise(", or if the offsets count so, set {}", "offsets", spelled(convention))
    return ""
