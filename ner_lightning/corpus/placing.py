"""Putting a whole file's character spans on their texts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from ner_lightning.corpus.alignment import corpus_of_texts
from ner_lightning.corpus.bad_records import BadRecordError
from ner_lightning.corpus.document import Corpus
from ner_lightning.corpus.examples import Convention, Example
from ner_lightning.corpus.offset_evidence import judge_offsets
from ner_lightning.corpus.offsets import TRAITS, place, spelled
from ner_lightning.corpus.options import parse_offsets, setting
from ner_lightning.corpus.source import Source
from ner_lightning.corpus.tag_spans import are_tags, join_tags
from ner_lightning.text.spans import AnnotatedText


def place_all(
    source: Source, examples: Sequence[Example], form: str, notes: list[str], tagged: bool
) -> Corpus:
    convention = parse_offsets(source.options.offsets)
    if convention is None:
        undeclared = [example for example in examples if example.convention is None]
        convention, on_offsets = judge_offsets(source.name, undeclared)
        notes = notes + on_offsets
    texts, fields, errors = [], [], []
    for example in examples:
        try:
            placed = _placed(source, example, convention)
        except BadRecordError as error:
            errors.append(error)
            continue
        if placed.text.strip():  # a blank text makes no document
            texts.append(placed)
            fields.append(example.fields or {})
    remedy = _remedy(source, examples) if errors else ""
    for each in errors:
        source.bad_records.add(BadRecordError(each.source, each.line, each.problem + remedy))
    if are_tags({span.label for text in texts for span in text.spans}):
        texts = list(map(join_tags, texts))
        notes = [*notes, "the spans are labelled with tags such as B-PER, and were joined by them"]
    corpus = corpus_of_texts(source.name, texts, form, notes, tagged)
    return replace(corpus, fields=fields) if source.keep_fields else corpus


def _placed(source: Source, example: Example, convention: Convention) -> AnnotatedText:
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
            return f", or if the offsets count so, set {setting('offsets', spelled(convention))}"
    return ""
