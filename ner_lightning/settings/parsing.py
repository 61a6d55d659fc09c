"""Between the plain containers of YAML and JSON, and typed settings.

Hydra checks names and types as it composes. This module also checks ranges and choices, and
works where Hydra is not installed: a saved model's settings pass through it too.
"""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from ner_lightning.errors import NerError
from ner_lightning.settings.rules import Rule, one_of

_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_KEYS = {"class_name": "class"}  # a field cannot have a keyword's name
_OPEN = "options"  # a field of this name collects the keys that the class does not declare


def parse[T](schema: type[T], values: Any, group: str = "") -> T:
    """An instance of the dataclass `schema`. `group` is its place in the config, for messages."""
    if not isinstance(values, Mapping):
        raise NerError(f"{group}={values} is not valid", "it is a group of settings")
    prefix = f"{group}." if group else ""
    hints, unread = get_type_hints(schema, include_extras=True), dict(values)
    arguments: dict[str, Any] = {}
    for name, hint in hints.items():
        key = _KEYS.get(name, name)
        if key in unread and name != _OPEN:
            arguments[name] = checked(unread.pop(key), hint, prefix + key)
        elif name != _OPEN:
            raise NerError(f"{prefix}{key} is missing", "give it a value")
    if _OPEN in hints:
        arguments[_OPEN] = unread
    elif unread:
        raise unknown_setting(prefix + next(iter(unread)), hints)
    return schema(**arguments)


def checked(value: Any, hint: Any, name: str) -> Any:
    """The value of the setting `name`, if it has the annotated type."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin is UnionType and NoneType in inner and len(inner) == 2:
        return None if value is None else checked(value, inner[0], name)
    if isinstance(hint, type) and is_dataclass(hint):
        return parse(hint, value, name)
    if origin is dict and isinstance(value, Mapping):
        return {key: checked(each, inner[1], f"{name}.{key}") for key, each in value.items()}
    rule = _rule(hint)
    if not rule.holds(value):
        shown = "null" if value is None else value
        raise NerError(f"{name}={shown} is not valid", f"give {rule.wanted}")
    return value


def _rule(hint: Any) -> Rule:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated and isinstance(own := inner[1], Rule):
        return Rule(own.wanted, lambda value: _rule(inner[0]).holds(value) and own.holds(value))
    if origin is Literal:
        return one_of(*inner)
    if origin is UnionType:
        rules = list(map(_rule, inner))
        wanted = " or ".join(rule.wanted for rule in rules)
        return Rule(wanted, lambda value: any(rule.holds(value) for rule in rules))
    if hint is NoneType:
        return Rule("null", lambda value: value is None)
    if hint in _NAMES:
        allowed = (int, float) if hint is float else (hint,)
        return Rule(_NAMES[hint], lambda value: type(value) in allowed)
    if list in (hint, origin):
        return Rule("a list", lambda value: isinstance(value, list))
    return Rule("any value", lambda value: True)


def unknown_setting(name: str, valid: Iterable[str]) -> NerError:
    choices = sorted(set(valid) - {"hydra", "class", "class_name", "name", _OPEN})
    closest_first = difflib.get_close_matches(name.rpartition(".")[2], choices) + choices
    return NerError(
        f"{name} is not a setting here", f"choose from {', '.join(dict.fromkeys(closest_first))}"
    )


def as_plain(value: Any) -> Any:
    """The inverse of `parse`."""
    if is_dataclass(value):
        plain = {_KEYS.get(f.name, f.name): as_plain(getattr(value, f.name)) for f in fields(value)}
        options = plain.pop(_OPEN, {})
        return plain | options
    if isinstance(value, Mapping):
        return {key: as_plain(each) for key, each in value.items()}
    return list(map(as_plain, value)) if isinstance(value, list | tuple) else value


def as_list(value: Any) -> list[Any]:
    """A setting that may be null, one value or a list of them."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting under its dotted name."""
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
