"""A language model's answers: JSON or tagged text in a string, and phrases without offsets."""

import json
import re
from typing import Any

from ner_lightning.formats import inline
from ner_lightning.formats.lines import fenced
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example, WrittenSpan
from ner_lightning.formats.records.dialects import (
    ANSWER_KEYS,
    ENTITY_KEYS,
    PHRASE_KEYS,
    SPAN_LIST_KEYS,
    TYPE_KEYS,
)
from ner_lightning.formats.source import BadRecordError
from ner_lightning.text.phrases import place_phrases

Phrases = dict[str, list[str]] | list[tuple[str, str]]

_JSON = re.compile(r"""\{\s*["'}]|\[\s*["'{\[\]]""")


def unwrapped(record: dict[str, Any], text: str, chosen: str | None) -> dict[str, Any]:
    """The record with its answer, if it has one and no other labels, under the usual key."""
    keys = list(filter(record.__contains__, [chosen.casefold()] if chosen else ANSWER_KEYS))
    if not keys or (not chosen and any(isinstance(record.get(k), list) for k in SPAN_LIST_KEYS)):
        return record
    for key in keys:
        answer = _parsed(record[key], text) if isinstance(record[key], str) else record[key]
        if isinstance(answer, dict):
            inner = (answer[name] for name in ENTITY_KEYS if name in answer)
            answer = next((each for each in inner if isinstance(each, list | dict)), answer)
        if isinstance(answer, list | dict):
            others = {name: value for name, value in record.items() if name != key}
            return others | {key if chosen else "entities": answer}
    return record


def _parsed(answer: str, text: str) -> Any:
    """Whatever the model says before and after its answer is passed over."""
    lines = answer.split("\n")
    answer = "\n".join(lines[i] for i in fenced(lines))
    if (names := inline.closed_names(answer)) or answer.split() == text.split():
        _, spans = inline.without_tags(answer, names, 0)
        return [{"start": s.start, "end": s.end, "label": s.label, "text": s.quoted} for s in spans]
    if not (start := _JSON.search(answer)):
        return None
    try:
        return json.JSONDecoder(strict=False).raw_decode(answer, start.start())[0]
    except ValueError, RecursionError:
        raise BadRecordError("the answer is not valid JSON", "mend it, or ask again") from None


def shows_a_model(record: dict[str, Any]) -> bool:
    return "model" in record or "response" in record or "```" in repr(record.values())


def as_phrases(value: Any, text: str) -> Phrases | None:
    """`{"PER": ["Bo"]}`, `{"Bo": "PER"}`, `[["Bo", "PER"]]` or `[{"text": "Bo", "type": "PER"}]`.
    None for anything else."""
    if isinstance(value, dict):
        lists = {key: own if isinstance(own, list) else [own] for key, own in value.items()}
        pairs = [[each, key] for key, own in lists.items() for each in own if each is not None]
        is_named = any(isinstance(own, list) for own in value.values())
    else:
        pairs = [_phrase_and_type(item) if isinstance(item, dict) else item for item in value]
        is_named = any(isinstance(item, dict) for item in value)
    if not all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in pairs):
        return None
    # Only the text tells which of two bare strings is the phrase.
    if not is_named and sum((b in text) - (a in text) for a, b in pairs) > 0:
        pairs = [pair[::-1] for pair in pairs]
    phrases = [(phrase, " ".join(label.split())) for phrase, label in pairs]
    if not all(label for _, label in phrases):
        return None
    if isinstance(value, list):
        return phrases
    by_type: dict[str, list[str]] = {}  # their order says nothing about the text's
    for phrase, label in phrases:
        by_type.setdefault(label, []).append(phrase)
    return by_type


def _phrase_and_type(item: dict[str, Any]) -> list[Any]:
    """`entity` may be either, so the key of the phrase is not taken twice."""
    values = {key.casefold(): value for key, value in item.items()}
    phrase = next((values.pop(key) for key in PHRASE_KEYS if key in values), None)
    return [phrase, next((values[key] for key in TYPE_KEYS if key in values), None)]


def with_phrases(example: Example, phrases: Phrases) -> Example:
    spans, missing, unclear = place_phrases(example.text, phrases)
    return example._replace(
        spans=[WrittenSpan(*span, None, example.line) for span in spans],
        missing=missing,
        unknown=unclear,
        annotated=True,
        convention=CODE_POINTS,
    )
