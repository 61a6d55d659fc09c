"""The names that each tool's JSON gives to a text, its list of spans and a span's parts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ner_lightning.errors import quote
from ner_lightning.formats.columns.layout import TOKEN_NAMES
from ner_lightning.formats.offsets.examples import WrittenSpan
from ner_lightning.formats.source import BadRecordError

Record = tuple[int, dict[str, Any]]  # with its line

GLINER_TOKENS = "tokenizedtext"
TOKEN_KEYS = (GLINER_TOKENS, *TOKEN_NAMES, "sentence")
TEXT_KEYS = ("text", "data", "content", "sentence", "full_text", "input")
SPAN_LIST_KEYS = (
    *("spans", "entities", "ents", "label", "labels"),
    *("annotations", "completions", "annotation", "entity_mentions"),
)
# Where a language model's answer stands, the list within it, and the parts of an item.
ANSWER_KEYS = ("entities", "output", "response", "completion", "answer")
ENTITY_KEYS = ("entities", "entity_mentions", "named_entities", "mentions", "spans", "ents", "ner")
_QUOTE_KEYS = ("text", "phrase", "mention", "entity_text")
PHRASE_KEYS = (*_QUOTE_KEYS, "name", "entity_name", "word", "value", "span", "entity")
TYPE_KEYS = ("label", "type", "entity_type", "category", "tag", "class", "entity_group", "entity")


class SpanKeys(NamedTuple):
    start: str
    end: str
    label: str
    quoted: tuple[str, ...] = ("text",)  # the span's own text, where a tool repeats it


SPAN_KEYS = (
    SpanKeys("start_offset", "end_offset", "label"),  # Doccano
    SpanKeys("start", "end", "labels"),  # Label Studio
    SpanKeys("start", "end", "label", (*_QUOTE_KEYS, "entity")),  # Prodigy, spaCy, and `ner tag`
    SpanKeys("start", "end", "type", (*_QUOTE_KEYS, "entity")),  # SpERT
    SpanKeys("start_position", "end_position", "entity_type", ("entity_value",)),  # Presidio's data
    SpanKeys("start", "end", "entity_type", _QUOTE_KEYS),  # Presidio's analyser, OneIE
    SpanKeys("start", "end", "entity_group"),  # a pipeline of `transformers`
    SpanKeys("span", "span", "type", ("name",)),  # both offsets in one list
    SpanKeys("span", "span", "label"),
)


def span_list(value: Any) -> list[Any] | None:
    """A record's spans as a flat list, or None if this value holds none."""
    match value:
        case [{"points": _}, *_]:  # Dataturks
            return [span for item in value for span in _from_points(item)]
        case list():
            return value
        case {"start": list(), "end": list()} if _are_columns(value):  # Hugging Face
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        case dict() if all(map(_maps_phrases_to_places, value.values())):  # CLUENER
            return [
                _inclusive(start, last, label, phrase)
                for label, phrases in value.items()
                for phrase, places in phrases.items()
                for start, last in places
            ]
    return None


def _from_points(item: Any) -> Iterator[Any]:
    match item:
        case {"label": label, "points": [_, *_] as points} if set(map(type, points)) == {dict}:
            for point in points:
                yield _inclusive(point.get("start"), point.get("end"), label, point.get("text"))
        case _:
            yield item


def _are_columns(value: dict[str, Any]) -> bool:
    return all(isinstance(each, list) and len(each) == len(value["end"]) for each in value.values())


def _maps_phrases_to_places(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(places, list) and all(isinstance(p, list) and len(p) == 2 for p in places)
        for places in value.values()
    )


def _inclusive(start: Any, last: Any, label: Any, quoted: Any) -> dict[str, Any]:
    end = whole_number(last) + 1
    return {"start_offset": start, "end_offset": end, "label": label, "text": quoted}


def written_spans(items: list[Any], line: int, left_out: Counter[str]) -> Iterator[WrittenSpan]:
    for item in items:
        start, end, label, quoted = _parts(item)
        if type(start) is not int or type(end) is not int:
            start, end = whole_number(start), whole_number(end)
        if isinstance(label, list) and label:
            label, *others = label
            if others:
                left_out["further label(s) of a span; the first one counts"] += len(others)
        if not isinstance(label, str) or not label.strip():
            span = quote([start, end, label])
            raise BadRecordError(f"span {span} has no type name", "export the labels as names")
        quoted = quoted if isinstance(quoted, str) else None
        yield WrittenSpan(start, end, " ".join(label.split()), quoted, line)


def _parts(item: Any) -> tuple[Any, Any, Any, Any]:
    if isinstance(item, list) and len(item) == 3:
        return item[0], item[1], item[2], None
    for start, end, label, quoted in SPAN_KEYS if isinstance(item, dict) else ():
        if start in item and end in item and label in item:
            offsets = item[start] if start == end else [item[start], item[end]]
            if isinstance(offsets, list) and len(offsets) == 2:
                return (
                    offsets[0],
                    offsets[1],
                    item[label],
                    next(filter(None, map(item.get, quoted)), None),
                )
    raise BadRecordError(f"{quote(item)} is not a span", "write [start, end, type]")


def are_readable_spans(value: Any) -> bool:
    try:
        return bool(list(written_spans(span_list(value) or [], 0, Counter())))
    except BadRecordError:
        return False


def whole_number(value: Any) -> int:
    """A table or a form on the way may have turned 4 into 4.0 or "4"."""
    if match := re.fullmatch(r"([0-9]{1,18})(\.0)?", str(value)):
        return int(match[1])
    raise BadRecordError(f"a span has the offset {quote(value)}", "write a whole number")
