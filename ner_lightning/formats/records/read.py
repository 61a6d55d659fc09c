"""Records from JSON, CSV or Parquet: tokens with tags or spans, or text with character spans."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

from ner_lightning.errors import advise, option, quote
from ner_lightning.formats.bad_records import RecordError
from ner_lightning.formats.columns.layout import DOCUMENT_NAMES, TAG_NAMES, TOKEN_NAMES, plain_name
from ner_lightning.formats.columns.tagged import (
    TaggedSentence,
    assemble,
    corpus_of_documents,
    refuse_ignored_tags,
)
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.records.character_spans import read_character_spans
from ner_lightning.formats.records.dialects import written_spans
from ner_lightning.formats.records.record_fields import Fields, other_fields
from ner_lightning.formats.records.unread_labels import could_be_tags, refuse_labelled_records
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.schemes import PREFIXED
from ner_lightning.text.spans import Span

Record = tuple[int, dict[str, Any]]  # with its line

_GLINER_TOKENS = "tokenizedtext"
TOKEN_KEYS = (_GLINER_TOKENS, *TOKEN_NAMES, "sentence")


def read_records(
    source: Source, container: str, records: Iterable[Record], again: Iterable[Record]
) -> Corpus:
    """The first record tells their kind. `again` is read only if they seem to have no labels."""
    records, options = iter(records), source.options
    if (first := next(records, None)) is None:
        return Corpus(source.name, [])
    records = chain([first], records)
    if source.keep_fields:
        records = kept = list(records)
    line, record = first
    tags = _field(record, options.tag_column, TAG_NAMES)
    if isinstance(tags, list):
        refuse_ignored_tags(source.name, line, tags)
    if _field(record, None, (_GLINER_TOKENS,)) is not None and _are_spans(tags):
        documents = _gliner_documents(source, records)
        corpus = corpus_of_documents(source, f"{container}, tokens with spans", documents)
    elif _has_tokens(record, options):
        corpus = assemble(source, f"{container}, tokens and tags", _tagged(source, records))
    else:
        corpus = read_character_spans(source, container, records)
    if source.keep_fields and not corpus.is_raw:
        corpus = _with_fields(corpus, kept, options)
    # An empty list under a usual key may stand beside the real labels.
    has_labels = corpus.type_counts if corpus.is_raw else corpus.tagged
    if not has_labels and options.tag_column is None and not source.bad_records:
        refuse_labelled_records(source.name, again, corpus)
    return corpus


def _with_fields(corpus: Corpus, records: list[Record], options: ReadOptions) -> Corpus:
    """Each sentence has a record. A document gets the fields in which its sentences agree."""
    remaining = iter(records)

    def fields_of(sentence: Sentence) -> Fields:
        for line, record in remaining:  # past the records that were left out
            with suppress(RecordError):
                if line == sentence.line and _tokens(record, options) == sentence.tokens:
                    tokens = _field(record, options.token_column, TOKEN_KEYS)
                    return other_fields(
                        record, tokens, _field(record, options.tag_column, TAG_NAMES)
                    )
        return {}

    def with_shared(document: Document) -> Document:
        first, *rest = map(fields_of, document.sentences)
        shared = {k: v for k, v in first.items() if all(each.get(k) == v for each in rest)}
        return replace(document, fields=shared)

    return corpus.map_documents(with_shared)


def _are_spans(tags: Any) -> bool:
    return isinstance(tags, list) and all(isinstance(each, list) for each in tags)


def _has_tokens(record: dict[str, Any], options: ReadOptions) -> bool:
    tokens = _field(record, options.token_column, TOKEN_KEYS)
    tags = _field(record, options.tag_column, TAG_NAMES)
    if isinstance(tokens, str):  # its words are the tokens, if it has a tag for each
        tags = tags if isinstance(tags, list) else []
        return bool(tags) and all(tag == "O" or PREFIXED.fullmatch(str(tag)) for tag in tags)
    if not isinstance(tokens, list) or any(isinstance(token, dict) for token in tokens):
        return False
    # Beside a text, tokens may only say how it is split, as in the records of `ner tag`.
    has_spans = "entities" in record or "spans" in record
    return not (isinstance(record.get("text"), str) and has_spans and tags is None)


@lru_cache(maxsize=64)
def _key(keys: tuple[str, ...], names: Sequence[str]) -> str | None:
    plain = {plain_name(key): key for key in keys}
    return next((plain[name] for name in names if name in plain), None)


def _field(record: dict[str, Any], chosen: str | None, usual: Sequence[str]) -> Any:
    key = _key(tuple(record), (plain_name(chosen),) if chosen else usual)
    return None if key is None else record[key]


def _tokens(record: dict[str, Any], options: ReadOptions) -> list[str]:
    tokens = _field(record, options.token_column, TOKEN_KEYS)
    if isinstance(tokens, str) and not tokens.startswith(("['", '["')):  # not a printed list
        return tokens.split()
    if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str, int}:
        raise RecordError("no list of tokens; give a list of strings")
    return list(map(str, tokens))


def _tagged(source: Source, records: Iterable[Record]) -> Iterator[TaggedSentence]:
    document = None
    for line, record in records:
        try:
            tokens = _tokens(record, source.options)
            tags = _tags(source, line, record, len(tokens))
        except RecordError as error:
            source.reject(line, error)
            continue
        if tokens:
            above, document = document, _field(record, None, DOCUMENT_NAMES)
            yield TaggedSentence(tokens, tags, [line] * len(tokens), document != above)


def _tags(source: Source, line: int, record: dict[str, Any], length: int) -> list[str] | None:
    chosen = source.options.tag_column
    tags = _field(record, chosen, TAG_NAMES)
    if tags is None:
        if chosen not in (None, "none"):
            raise RecordError(f"no key {chosen} for {option('tag_column')}")
        return None
    if not isinstance(tags, list) or not set(map(type, tags)) <= {str, int}:
        remedy = "give one string or integer a token"
        if keys := [key for key, value in record.items() if could_be_tags(value, length)]:
            remedy += advise(", or set {}", "tag_column", keys[0])
        raise RecordError(f"{quote(tags)} is not a list of tags; {remedy}")
    if len(tags) != length:
        refuse_ignored_tags(source.name, line, tags)
        raise RecordError(f"{length} tokens but {len(tags)} tags; give each token one tag")
    return list(map(str, tags))


def _gliner_documents(source: Source, records: Iterable[Record]) -> Iterator[list[Sentence]]:
    """GLiNER gives the first and the last token of each entity."""
    for line, record in records:
        try:
            tokens, spans = _tokens(record, source.options), []
            if not _are_spans(items := _field(record, source.options.tag_column, TAG_NAMES)):
                raise RecordError("no list of spans; write [first token, last token, type]")
            for first, last, label, *_ in written_spans(items, line, Counter()):
                if not 0 <= first <= last < len(tokens):
                    problem = f"span {[first, last]} is not within the {len(tokens)} tokens"
                    raise RecordError(f"{problem}; give its first and last token, from 0")
                spans.append(Span(first, last + 1, label))
        except RecordError as error:
            source.reject(line, error)
            continue
        yield [Sentence(tokens, spans, line)] if tokens else []
