"""Prodigy's exports: a record for each question, with the annotator's answer."""

from collections import Counter
from typing import Any

from ner_lightning.errors import quote
from ner_lightning.formats.offsets.examples import Example
from ner_lightning.formats.records.dialects import written_spans
from ner_lightning.formats.source import BadRecordError


def is_question(record: dict[str, Any]) -> bool:
    return "answer" in record or "_input_hash" in record


def is_turned_down(record: dict[str, Any]) -> bool:
    return str(record.get("answer", "accept")).strip().casefold() != "accept"


def read_question(
    example: Example, record: dict[str, Any], items: list[Any], left_out: Counter[str]
) -> Example:
    """A span may have an answer of its own."""
    accepted, rejected = [], []
    for item, span in zip(items, written_spans(items, example.line, left_out), strict=True):
        if isinstance(item, dict) and is_turned_down(item):
            rejected.append(span)
            left_out["span(s) that were not accepted"] += 1
        else:
            accepted.append(span)
    annotated = True if "answer" in record else None
    # A yes or no to one span leaves the other words unknown, not O.
    partial = record.get("_view_id") == "ner" and len(items) == 1
    text_id = record.get("_input_hash")
    return example._replace(
        spans=accepted,
        rejected=rejected,
        annotated=annotated,
        partial=partial,
        text_id=text_id if isinstance(text_id, int | float | str) else example.text_id,
    )


def own_tokens(tokens: Any, text: str) -> list[tuple[int, int]]:
    """The offsets of a record's tokens, which spaCy's JSON writes in the same way.
    Tokens that are plain strings are looked up in the text."""
    offsets: list[tuple[int, int]] = []
    for token in tokens if isinstance(tokens, list) else ():
        match token:
            case {"start": int() as start, "end": int() as end}:
                offsets.append((start, end))
            case str() if not token.strip():
                pass
            case str() if (start := text.find(token, offsets[-1][1] if offsets else 0)) >= 0:
                offsets.append((start, start + len(token)))
            case _:
                raise BadRecordError(
                    f"token {quote(token)} is out of place", "mend its start and end"
                )
    return offsets
