"""A record's fields: which holds its text, and the others, such as its id, that pass through."""

from collections.abc import Container, Mapping
from functools import lru_cache
from typing import Any

from ner_lightning.errors import advise, bad_line, option, quote
from ner_lightning.formats.columns.layout import TAG_NAMES, TOKEN_NAMES, plain_name
from ner_lightning.formats.offsets.unannotated import MARK
from ner_lightning.formats.records import label_studio
from ner_lightning.formats.records.dialects import (
    GLINER_TOKENS,
    SPAN_LIST_KEYS,
    TEXT_KEYS,
    TOKEN_KEYS,
)
from ner_lightning.formats.source import Source

_TEXT_NAMES = tuple(map(plain_name, TEXT_KEYS))
_SHOWN = 30  # fields in a message
Fields = Mapping[str, object]

# What the tools, and we, note about the work on a text. It does not hold for a new task.
_BOOKKEEPING = frozenset(
    map(
        plain_name,
        (
            *("answer", "_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id"),
            *("_timestamp", "_is_binary", "annotation_id", "annotator", "lead_time"),
            *("annotation_approver", "relations", "offset_unit", MARK),
        ),
    )
)
# At the top of a record these mean something to Doccano, or to whoever reads its export.
DOCCANO_KEYS = _BOOKKEEPING | {*SPAN_LIST_KEYS, *TOKEN_NAMES, GLINER_TOKENS, "data", "comments"}
DOCCANO_KEYS |= {"filename", "uploadname", "exampleuuid", "nertags", "nertag", "ner"}


def choose_text_field(source: Source, line: int, record: Mapping[str, Any]) -> str:
    """The field that the user named, or else the one with a usual name for a text or tokens."""
    chosen = source.options.field or source.options.token_column
    if isinstance(record.get(chosen or "text"), str):
        return chosen or "text"
    names = tuple(record)
    if chosen:
        found = (chosen,) if chosen in record else called(names, (plain_name(chosen),))
    else:
        found = called(names, ("text",)) or called(names, _TEXT_NAMES)
        if len(found) != 1 or not isinstance(record[found[0]], str):
            lists = [name for name in called(names, TOKEN_KEYS) if isinstance(record[name], list)]
            found = tuple(lists[:1]) or found or called(names, ("tokens",))
    if len(found) == 1:
        return found[0]
    listed = ", ".join(map(quote, names[:_SHOWN])) + ", ..." * (len(names) > _SHOWN) or "none"
    if chosen:
        name = "field" if source.options.field else "token_column"
        remedy = f"choose from {listed} with {option(name)}"
        raise bad_line(source.name, line, f"no field {chosen!r}", remedy)
    choose = advise(", or choose one with {}", "field")
    choose += advise(" (or {}, if each line is a text)", "input", "lines")
    problem = f"no text found: the fields are {listed}"
    raise bad_line(source.name, line, problem, f"name one 'text'{choose}")


def names_a_text(source: Source, names: list[str]) -> bool:
    chosen = source.options.field or source.options.token_column
    usual = (plain_name(chosen),) if chosen else (*_TEXT_NAMES, "tokens")
    return bool(called(tuple(names), usual))


@lru_cache(maxsize=64)
def called(names: tuple[str, ...], plain_names: tuple[str, ...]) -> tuple[str, ...]:
    """The names that `plain_name` spells as one of these, in the order of these."""
    return tuple(name for plain in plain_names for name in names if plain_name(name) == plain)


def is_export(record: dict[str, Any]) -> bool:
    """Whether Label Studio or Prodigy wrote this record about a text."""
    is_task = isinstance(record.get("data"), dict) and "text" not in record
    is_answer = record.get("answer") in ("accept", "reject", "ignore")
    return is_task or is_answer or label_studio.is_annotation(record)


def other_fields(record: dict[str, Any], text: object, labels: object) -> Fields:
    """A record without its text, tokens and labels."""
    if isinstance(data := record.get("data"), dict):  # Label Studio keeps the user's fields there
        outer = {key: record[key] for key in ("id", "meta") if record.get(key) not in (None, {})}
        return outer | {key: value for key, value in data.items() if value != text}

    def is_read(key: str, value: object) -> bool:
        name = plain_name(key)
        is_list = isinstance(value, list | dict) and name in (*SPAN_LIST_KEYS, "tokens")
        is_labels = value == labels and (bool(value) or name in TAG_NAMES)
        return is_list or is_labels or value == text or name in _BOOKKEEPING

    return {key: value for key, value in record.items() if not is_read(key, value)}


def clear_of(taken: Container[str], fields: Fields) -> dict[str, object]:
    """The fields, with `original_` before each name that is taken."""
    renamed = {}
    for key, value in fields.items():
        name = key
        while plain_name(name) in taken or (name != key and name in fields):
            name = f"original_{name}"
        renamed[name] = value
    return renamed
