"""Label Studio's exports: JSON has a record for each task, JSON-MIN one for each annotation."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ner_lightning.errors import bad_line, quote
from ner_lightning.formats.offsets.examples import Example
from ner_lightning.formats.records.dialects import written_spans
from ner_lightning.formats.source import BadRecordError

_ADDRESS = re.compile(r"([a-z][a-z0-9-]*://|/data/(upload|local-files)/)\S+")


def has_address(record: dict[str, Any], text: str) -> bool:
    """Whether this is Label Studio's record of a text that it loaded from a file."""
    if not _ADDRESS.fullmatch(text):
        return False
    is_full_json = isinstance(record.get("data"), dict)
    return is_full_json or is_annotation(record) or bool(control_keys(record))


def is_task(record: dict[str, Any], items: list[Any]) -> bool:
    match items:
        case [{"result": _}, *_]:
            return True
    return not items and isinstance(record.get("data"), dict)


def read_task(example: Example, annotations: list[Any], left_out: Counter[str]) -> Example:
    """The ground truth counts, or else the last annotation. Predictions are not annotations."""
    if not all(isinstance(each, dict) for each in annotations):
        raise BadRecordError("an annotation is not a JSON object", "export the file again")
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    if not done:
        return example._replace(annotated=False)
    if len(done) > 1:
        what = "other annotation(s) of a task; the ground truth counts, or else the last"
        left_out[what] += len(done) - 1
    ground_truth = [each for each in done if each.get("ground_truth")]
    results = (ground_truth or done)[-1].get("result")
    if not isinstance(results, list):
        raise BadRecordError("an annotation has no 'result' list", "export the file again")
    items = []
    for result in results:
        match result:
            case {"type": str() as control} if not control.endswith("labels"):
                # Relations, choices, ratings and the like.
                if isinstance(value := result.get("value"), dict) and "start" in value:
                    left_out[f"{quote(control)} result(s) on a span; only labels are read"] += 1
            case {"value": dict() as value}:
                items.append(value)
            case _:
                items.append(result)
    spans = list(written_spans(items, example.line, left_out))
    return example._replace(spans=spans, annotated=True)


def read_prediction(example: Example, record: dict[str, Any], left_out: Counter[str]) -> Example:
    """A task that nobody has annotated, with the last model's spans if it has any."""
    match record:
        case {"data": dict(), "predictions": [{"result": list()}, *_] as predictions}:
            return read_task(example, predictions[-1:], left_out)._replace(predicted=True)
    return example


def control_keys(record: dict[str, Any]) -> list[str]:
    """JSON-MIN names each list of spans after its labelling control, so only the shape tells."""
    keys = []
    for key, value in record.items():
        match value:
            case [{"start": _, "end": _, "labels": list()}, *_]:
                keys.append(key)
    return keys


def is_annotation(record: dict[str, Any]) -> bool:
    return "annotation_id" in record or ("annotator" in record and "lead_time" in record)


def read_annotation(example: Example, record: dict[str, Any]) -> Example:
    """A JSON-MIN record. A task that nobody did has one too, without an annotation's number."""
    number = record.get("annotation_id", 0)
    annotated = bool(example.spans) or number not in (None, "")
    if isinstance(number, str) and re.fullmatch(r"[0-9]{1,18}(\.0)?", number):  # in CSV
        number = float(number)
    revision = number if isinstance(number, int | float) else -1
    return example._replace(annotated=annotated, revision=revision)


def refuse_addresses(source: str, examples: Sequence[Example]) -> None:
    """A project that loads its texts from files exports only where they are."""
    for example in examples:
        quotes_itself = any(span.quoted and span.quoted in example.text for span in example.spans)
        if quotes_itself or not _ADDRESS.fullmatch(example.text):
            return  # the addresses are texts in their own right
    problem = f"{quote(examples[0].text)} is only the address of a text, and nothing is fetched"
    raise bad_line(source, examples[0].line, f"{problem}; put each text in its address's place")
