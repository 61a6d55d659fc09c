"""Which field of a record holds its text."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ner_lightning.errors import advise, bad_line, option, quote
from ner_lightning.formats.columns.layout import plain_name
from ner_lightning.formats.records import label_studio
from ner_lightning.formats.records.dialects import TEXT_KEYS
from ner_lightning.formats.records.read import TOKEN_KEYS
from ner_lightning.formats.source import TextSource

_TEXT_NAMES = tuple(map(plain_name, TEXT_KEYS))
_SHOWN = 30  # fields in a message


def choose_text_field(source: TextSource, line: int, record: Mapping[str, Any]) -> str:
    """The field that the user named, or else the one with a usual name for a text or tokens."""
    chosen = source.field or source.options.token_column
    if isinstance(record.get(chosen or "text"), str):
        return chosen or "text"
    names = tuple(record)
    if chosen:
        found = (chosen,) if chosen in record else _called(names, (plain_name(chosen),))
    else:
        found = _called(names, ("text",)) or _called(names, _TEXT_NAMES)
        if len(found) != 1 or not isinstance(record[found[0]], str):
            lists = [name for name in _called(names, TOKEN_KEYS) if isinstance(record[name], list)]
            found = tuple(lists[:1]) or found or _called(names, ("tokens",))
    if len(found) == 1:
        return found[0]
    listed = ", ".join(map(quote, names[:_SHOWN])) + ", ..." * (len(names) > _SHOWN) or "none"
    if chosen:
        remedy = f"choose from {listed} with {option('field' if source.field else 'token_column')}"
        raise bad_line(source.name, line, f"no field {chosen!r}", remedy)
    choose = advise(", or choose one with {} (or --input lines, if each line is a text)", "field")
    problem = f"no text found: the fields are {listed}"
    raise bad_line(source.name, line, problem, f"name one 'text'{choose}")


def names_a_text(source: TextSource, names: list[str]) -> bool:
    chosen = source.field or source.options.token_column
    usual = (plain_name(chosen),) if chosen else (*_TEXT_NAMES, "tokens")
    return bool(_called(tuple(names), usual))


@lru_cache(maxsize=64)
def _called(names: tuple[str, ...], plain_names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for plain in plain_names for name in names if plain_name(name) == plain)


def is_export(record: dict[str, Any]) -> bool:
    """Whether Label Studio or Prodigy wrote this record about a text."""
    is_task = isinstance(record.get("data"), dict) and "text" not in record
    is_answer = record.get("answer") in ("accept", "reject", "ignore")
    return is_task or is_answer or label_studio.is_annotation(record)
