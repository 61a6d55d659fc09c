"""Texts with spans, as Label Studio, Doccano and Prodigy import them."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from ner_lightning.corpus.alignment import as_texts, offsets_at_gold
from ner_lightning.corpus.document import Corpus
from ner_lightning.corpus.offsets import to_utf16, traits_that_matter
from ner_lightning.corpus.record_fields import DOCCANO_KEYS, Fields, clear_of
from ner_lightning.corpus.unreviewed import MARK, PREDICTED
from ner_lightning.corpus.write import json_line
from ner_lightning.errors import bad_choice
from ner_lightning.text.spans import AnnotatedText
from ner_lightning.text.splitter import Splitter

TOOLS = ("label-studio", "doccano", "prodigy")

Confidences = Sequence[float] | None  # one for each span, or None if the spans are gold
Task = tuple[AnnotatedText, Confidences, Fields]  # with the other fields of its record

_MODEL = "ner-lightning"


def write_preannotations(tasks: Iterable[Task], tool: str) -> Iterator[str]:
    """The pieces of a file that the tool imports. The texts' offsets count code points."""
    if tool == "label-studio":
        return _json_array(_label_studio_task(*each) for each in tasks)
    if tool == "doccano":
        return (json_line(_doccano_example(*each)) for each in tasks)
    if tool == "prodigy":
        splitter = Splitter()
        return (json_line(_prodigy_task(*each, splitter)) for each in tasks)
    raise bad_choice("tool", tool, TOOLS)


def gold_texts(corpus: Corpus) -> Iterator[Task]:
    """A labelled file's texts as they are, or else each document's tokens joined by spaces."""
    for annotated, fields in zip(as_texts(corpus).texts, _fields(corpus), strict=False):
        if not corpus.texts:
            tokens = [word.span() for word in re.finditer(r"\S+", annotated.text)]
            annotated = annotated._replace(tokens=tokens)
        # A text that is not fully labelled must reach the tool as one that is still to do.
        is_finished = corpus.scheme not in (None, PREDICTED) and not annotated.doubts
        yield annotated, None if is_finished else [1.0] * len(annotated.spans), fields


def _fields(corpus: Corpus) -> Iterable[Fields]:
    """Those of each document that is not blank."""
    if not corpus.fields:
        return repeat({})
    pairs = zip(corpus.documents, corpus.fields, strict=True)
    return (own for document, own in pairs if any("".join(s.tokens).strip() for s in document))


def _json_array(records: Iterable[object]) -> Iterator[str]:
    yield "["
    for number, record in enumerate(records):
        yield (",\n" if number else "") + json_line(record).removesuffix("\n")
    yield "]\n"


def _label_studio_task(
    annotated: AnnotatedText, confidences: Confidences, fields: Fields
) -> dict[str, Any]:
    """The names `label` and `text` are those of Label Studio's own template for NER."""
    text, results = annotated.text, []
    data = {"text": text, **clear_of({"text", "label"}, fields)}
    for number, (start, end, label) in enumerate(annotated.spans):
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


def _doccano_example(
    annotated: AnnotatedText, confidences: Confidences, fields: Fields
) -> dict[str, Any]:
    """Doccano keeps every other key as metadata, and exports it again."""
    spans = to_utf16(annotated.text, annotated.spans)
    example: dict[str, Any] = {"text": annotated.text, "label": spans}
    example |= clear_of(DOCCANO_KEYS, fields)
    if spans and traits_that_matter(annotated.text) & {"utf-16", "crlf"}:
        # These spans do not quote their text, so a reader could only guess how they count.
        example["offset_unit"] = "utf-16"
    return example if confidences is None else example | {MARK: _MODEL}


def _prodigy_task(
    annotated: AnnotatedText, confidences: Confidences, fields: Fields, splitter: Splitter
) -> dict[str, Any]:
    """Prodigy refuses a span that ends inside one of its own tokens, so it is given ours."""
    text = annotated.text
    sentences = [list(annotated.tokens)] if annotated.tokens else splitter.offsets(text)
    offsets = list(chain.from_iterable(offsets_at_gold(sentences, annotated.spans)))
    tokens = [
        {"text": text[a:b], "start": a, "end": b, "id": number, "ws": text[b : b + 1].isspace()}
        for number, (a, b) in enumerate(offsets)
    ]
    starts, spans = [start for start, _ in offsets], []
    for number, (start, end, label) in enumerate(annotated.spans):
        span: dict[str, Any] = {"start": start, "end": end, "label": label, "text": text[start:end]}
        span["token_start"] = bisect_left(starts, start)
        span["token_end"] = bisect_left(starts, end) - 1  # the last token, not the one after
        if confidences is not None:
            span["score"] = confidences[number]
        spans.append(span)
    task: dict[str, Any] = {"text": text, "tokens": tokens, "spans": spans}
    if fields:  # at the top, a key such as `html` or `label` would change what Prodigy shows
        meta, others = fields.get("meta"), {key: fields[key] for key in fields if key != "meta"}
        task["meta"] = fields
        if isinstance(meta, dict) and meta.keys().isdisjoint(others):
            task["meta"] = meta | others
    return task | ({"answer": "accept"} if confidences is None else {MARK: _MODEL})
