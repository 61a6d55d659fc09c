"""Labels under a key that no reader knows. Such a file must not pass as one without any."""

import re
from collections.abc import Iterable
from typing import Any

from ner_lightning.errors import advise, quote
from ner_lightning.formats.columns.unread_labels import PREFIXED_TAG, names_labels, unread
from ner_lightning.formats.offsets.unannotated import MARK
from ner_lightning.formats.records.dialects import SPAN_LIST_KEYS, Record, are_readable_spans
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.schemes import is_tag

_START_KEY = re.compile(r"start|begin|offset", re.IGNORECASE)
_TOOL_KEYS = ("predictions", "drafts", "annotation_id", "annotation_approver")


def refuse_labelled_records(source: Source, records: Iterable[Record], corpus: Corpus) -> None:
    """In a tagged `corpus` the usual keys held no entities; only the others are new."""
    for line, record in records:
        if corpus.tagged and (MARK in record or record.get("predictions")):
            continue  # a model found nothing; the record may have brought older labels along
        for key, value in record.items():
            if corpus.tagged and key.casefold() in (*SPAN_LIST_KEYS, *_TOOL_KEYS):
                continue
            named = names_labels(key) and value and not isinstance(value, int)
            if (named and not _is_hollow(value)) or _holds_labels(value, key):
                if corpus.is_raw:
                    fits, shape = are_readable_spans(value), "a list of [start, end, type] as spans"
                else:
                    lengths = (len(each.tokens) for each in corpus.sentences if each.line == line)
                    fits = any(could_be_tags(value, length) for length in lengths)
                    shape = "a tag for each token as ner_tags"
                remedy = (fits and advise("set {}", "tag_column", key)) or f"write {shape}"
                raise unread(source, line, f"the key {quote(key)}", remedy)


def could_be_tags(value: Any, length: int) -> bool:
    if not isinstance(value, list) or len(value) != length:
        return False
    return all(type(tag) is int or is_tag(str(tag)) for tag in value)


def _is_hollow(value: Any) -> bool:
    """Lists and objects with nothing in them, however deep."""
    if isinstance(value, dict | list):
        return all(map(_is_hollow, value.values() if isinstance(value, dict) else value))
    return value is None


def _holds_labels(value: Any, key: str) -> bool:
    match value:
        case [int(), int(), str(), *_] | [str(), int(), int()]:
            return True
        case str():
            tags = value.replace(",", " ").split() if PREFIXED_TAG.search(value) else []
            return bool(tags) and all(tag == "O" or tag[1:2] == "-" for tag in tags)
        case list() if key in ("tokens", "words") and set(map(type, value)) == {str}:
            return False  # B-DNA is a word
        case list():
            return any(_holds_labels(each, key) for each in value)
        case dict():
            has_name = any(
                isinstance(each, str) and name not in ("text", "pos", "tag", "lemma", "dep")
                for name, each in value.items()
            )
            has_start = any(
                _START_KEY.search(name) and isinstance(each, int | list)
                for name, each in value.items()
            )
            if has_name and has_start and key != "tokens":
                return True
            return any(_holds_labels(each, name) for name, each in value.items())
    return False
