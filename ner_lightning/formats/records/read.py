"""Records from JSON, CSV or Parquet: tokens with tags or spans, or text with character spans."""

from collections.abc import Iterable, Iterator
from itertools import chain, tee
from typing import Any

from ner_lightning.errors import advise, option, quote
from ner_lightning.formats.columns.layout import DOCUMENT_NAMES, TAG_NAMES, plain_name
from ner_lightning.formats.columns.tagged import TaggedSentence, assemble, refuse_ignored_tags
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.records.character_spans import read_character_spans
from ner_lightning.formats.records.dialects import (
    ENTITY_KEYS,
    GLINER_TOKENS,
    TOKEN_KEYS,
    Record,
    written_spans,
)
from ner_lightning.formats.records.fields import Fields, called, other_fields
from ner_lightning.formats.records.token_spans import SpannedTokens, documents_of
from ner_lightning.formats.records.unread_labels import could_be_tags, refuse_labelled_records
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.schemes import is_tag

_SPAN_NAMES = (*TAG_NAMES, *map(plain_name, ENTITY_KEYS))


def read_records(
    source: Source, container: str, records: Iterator[Record], again: Iterable[Record] | None = None
) -> Corpus:
    """The first record tells their kind. They are read `again` if they seem to have no labels."""
    if again is None:
        records, again = tee(records)
    if (first := next(records, None)) is None:
        return Corpus(source.name, [])
    records, options = chain([first], records), source.options
    line, record = first
    tags = _field(record, options.tag_column, TAG_NAMES)
    if isinstance(tags, list):
        refuse_ignored_tags(source.name, line, tags)
    if not _has_tokens(record, options):
        corpus = read_character_spans(source, container, records)
    elif _token_spans(record, options) is not None:
        documents = _documents_with_spans(source, record, records)
        corpus = Corpus(source.name, documents, f"{container}, tokens with spans", "token spans")
    else:
        corpus = assemble(source, f"{container}, tokens and tags", _tagged(source, records))
    # An empty list under a usual key may stand beside the real labels.
    has_labels = (
        corpus.type_counts if corpus.is_raw or corpus.scheme == "token spans" else corpus.tagged
    )
    if not has_labels and options.tag_column is None and not source.bad_records:
        refuse_labelled_records(source, again, corpus)
    return corpus


def _other_fields(record: dict[str, Any], options: ReadOptions) -> Fields:
    tokens = _field(record, options.token_column, TOKEN_KEYS)
    return other_fields(record, tokens, _field(record, options.tag_column, TAG_NAMES))


def _token_spans(record: dict[str, Any], options: ReadOptions) -> list[Any] | None:
    """The record's list of spans, which may stand where tags would."""
    items = _field(record, options.tag_column, _SPAN_NAMES)
    if not isinstance(items, list) or not all(isinstance(item, list | dict) for item in items):
        return None
    are_missing_tags = not items and _field(record, options.tag_column, TAG_NAMES) is not None
    return None if are_missing_tags and not _is_gliner(record) else items


def _is_gliner(record: dict[str, Any]) -> bool:
    return _field(record, None, (GLINER_TOKENS,)) is not None


def _has_tokens(record: dict[str, Any], options: ReadOptions) -> bool:
    tokens = _field(record, options.token_column, TOKEN_KEYS)
    tags = _field(record, options.tag_column, TAG_NAMES)
    if isinstance(tokens, str):  # its words are the tokens, if it has a tag for each
        tags = tags if isinstance(tags, list) else []
        return bool(tags) and all(is_tag(str(tag)) for tag in tags)
    if not isinstance(tokens, list) or any(isinstance(token, dict) for token in tokens):
        return False
    # Beside a text, tokens may only say how it is split, as in the records of `ner tag`.
    has_spans = any(key in record for key in ENTITY_KEYS if key != "ner")
    return not (isinstance(record.get("text"), str) and has_spans and tags is None)


def _field(record: dict[str, Any], chosen: str | None, usual: tuple[str, ...]) -> Any:
    keys = called(tuple(record), (plain_name(chosen),) if chosen else usual)
    return record[keys[0]] if keys else None


def _tokens(record: dict[str, Any], options: ReadOptions) -> list[str]:
    tokens = _field(record, options.token_column, TOKEN_KEYS)
    if isinstance(tokens, str) and not tokens.startswith(("['", '["')):  # not a printed list
        return tokens.split()
    if not isinstance(tokens, list) or not (kinds := set(map(type, tokens))) <= {str, int}:
        raise BadRecordError("no list of tokens", "give a list of strings")
    return list(map(str, tokens)) if int in kinds else tokens


def _tagged(source: Source, records: Iterable[Record]) -> Iterator[TaggedSentence]:
    document, options = None, source.options
    for line, record in records:
        with source.record(line):
            tokens = _tokens(record, options)
            tags = _tags(source, line, record, len(tokens))
            if not tokens:
                continue
            above, document = document, _field(record, None, DOCUMENT_NAMES)
            fields = _other_fields(record, options) if options.keep_fields else None
            yield TaggedSentence(tokens, tags, [line] * len(tokens), document != above, fields)


def _tags(source: Source, line: int, record: dict[str, Any], length: int) -> list[str] | None:
    chosen = source.options.tag_column
    tags = _field(record, chosen, TAG_NAMES)
    if tags is None:
        if chosen not in (None, "none"):
            raise BadRecordError(f"no key {chosen}", f"check {option('tag_column')}")
        return None
    if not isinstance(tags, list) or not (kinds := set(map(type, tags))) <= {str, int}:
        remedy = "give one string or integer a token"
        if keys := [key for key, value in record.items() if could_be_tags(value, length)]:
            remedy += advise(", or set {}", "tag_column", keys[0])
        raise BadRecordError(f"{quote(tags)} is not a list of tags", remedy)
    if len(tags) != length:
        refuse_ignored_tags(source.name, line, tags)
        raise BadRecordError(f"{length} tokens but {len(tags)} tags", "give each token one tag")
    return list(map(str, tags)) if int in kinds else tags


def _documents_with_spans(source: Source, first: Any, records: Iterable[Record]) -> list[Document]:
    rows, options, are_objects = [], source.options, False
    for line, record in records:
        with source.record(line):
            tokens = _tokens(record, options)
            if (items := _token_spans(record, options)) is None:
                raise BadRecordError("no list of spans", "write [first token, last token, type]")
            spans = list(written_spans(items, line, source.left_out))
            fields = _other_fields(record, options) if options.keep_fields else {}
            rows.append(SpannedTokens(tokens, spans, line, fields))
            are_objects |= any(isinstance(item, dict) for item in items)
    # GLiNER gives each entity's last token, and objects mostly give the one after it.
    return documents_of(source, rows, False if are_objects else _is_gliner(first) or None)
