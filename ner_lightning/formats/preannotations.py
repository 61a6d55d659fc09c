"""Texts with spans, as Label Studio, Doccano and Prodigy import them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ner_lightning.formats.offsets.conventions import to_utf16, traits_that_matter
from ner_lightning.formats.offsets.unannotated import ANSWERED, MARK, PREDICTED
from ner_lightning.formats.records.fields import DOCCANO_KEYS, Fields, clear_of
from ner_lightning.formats.write import json_line
from ner_lightning.text.alignment import cut_at
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import Offsets, Span

TOOLS = ("label-studio", "doccano", "prodigy")

_MODEL = "ner-lightning"


class Task(NamedTuple):
    text: str
    spans: Sequence[Span]  # over code points
    sentences: Iterable[Offsets]  # where its tokens lie
    confidences: Sequence[float] | None  # one for each span, or None if the spans are gold
    fields: Fields  # the others of its record


def write_preannotations(tasks: Iterable[Task], tool: str) -> Iterator[str]:
    """The pieces of a file that the tool imports."""
    if tool == "label-studio":
        return _json_array(map(_label_studio_task, tasks))
    return map(json_line, map(_doccano_example if tool == "doccano" else _prodigy_task, tasks))


def gold_tasks(corpus: Corpus) -> Iterator[Task]:
    """A labelled file's texts as they are, or else each document's tokens joined by spaces."""
    for each in (document for document in corpus.documents if document.text.strip()):
        # A text that is not fully labelled must reach the tool as one that is still to do.
        is_finished = corpus.scheme not in (None, PREDICTED, ANSWERED) and not each.unknowns
        confidences = None if is_finished else [1.0] * len(each.spans)
        yield Task(each.text, each.spans, each.offsets, confidences, each.fields)


def _json_array(records: Iterable[object]) -> Iterator[str]:
    yield "["
    for number, record in enumerate(records):
        yield (",\n" if number else "") + json_line(record).removesuffix("\n")
    yield "]\n"


def _label_studio_task(task: Task) -> dict[str, Any]:
    """The names `label` and `text` are those of Label Studio's own template for NER."""
    text, _, _, confidences, fields = task
    results = []
    data = {"text": text, **clear_of({"text", "label"}, fields)}
    for number, (start, end, label) in enumerate(task.spans):
        result: dict[str, Any] = {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        if confidences is not None:
            result["score"] = confidences[number]
        results.append(result)
    if confidences is None:
        return {"data": data, "annotations": [{"result": results}]}
    # Annotators can sort tasks by this score, so it is that of the most doubtful span.
    score = min(confidences, default=1.0)
    prediction = {"model_version": _MODEL, "score": score, "result": results}
    return {"data": data, "predictions": [prediction]}


def _doccano_example(task: Task) -> dict[str, Any]:
    """Doccano keeps every other key as metadata, and exports it again."""
    text, _, _, confidences, fields = task
    spans = to_utf16(text, task.spans)
    example: dict[str, Any] = {"text": text, "label": spans}
    example |= clear_of(DOCCANO_KEYS, fields)
    if spans and traits_that_matter(text) & {"utf-16", "crlf"}:
        # These spans do not quote their text, so a reader could only guess how they count.
        example["offset_unit"] = "utf-16"
    return example if confidences is None else example | {MARK: _MODEL}


def _prodigy_task(task: Task) -> dict[str, Any]:
    """Prodigy refuses a span that ends inside one of its own tokens, so it is given ours."""
    text, _, _, confidences, fields = task
    sentences = cut_at(task.spans, task.sentences)
    offsets = [(a, b) for a, b in chain.from_iterable(sentences) if text[a:b].strip()]
    tokens = [
        {"text": text[a:b], "start": a, "end": b, "id": number, "ws": text[b : b + 1].isspace()}
        for number, (a, b) in enumerate(offsets)
    ]
    starts, spans = [start for start, _ in offsets], []
    for number, (start, end, label) in enumerate(task.spans):
        span: dict[str, Any] = {"start": start, "end": end, "label": label, "text": text[start:end]}
        span["token_start"] = bisect_left(starts, start)
        span["token_end"] = bisect_left(starts, end) - 1  # the last token, not the one after
        if confidences is not None:
            span["score"] = confidences[number]
        spans.append(span)
    record: dict[str, Any] = {"text": text, "tokens": tokens, "spans": spans}
    if fields:  # at the top, a key such as `html` or `label` would change what Prodigy shows
        meta, others = fields.get("meta"), {key: fields[key] for key in fields if key != "meta"}
        record["meta"] = fields
        if isinstance(meta, dict) and meta.keys().isdisjoint(others):
            record["meta"] = meta | others
    return record | ({"answer": "accept"} if confidences is None else {MARK: _MODEL})
