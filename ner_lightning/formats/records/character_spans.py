"""Records of a text with character spans, as annotation tools export them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ner_lightning.errors import NerError, advise, option, quote
from ner_lightning.formats.columns.layout import TAG_NAMES, plain_name
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example
from ner_lightning.formats.offsets.unannotated import (
    PREDICTED,
    is_from_doccano,
    is_unreviewed,
    may_be_unreviewed,
    set_apart,
)
from ner_lightning.formats.records import answers, label_studio, prodigy
from ner_lightning.formats.records.dialects import (
    SPAN_LIST_KEYS,
    TEXT_KEYS,
    Record,
    span_list,
    written_spans,
)
from ner_lightning.formats.records.fields import other_fields
from ner_lightning.formats.records.token_spans import fits
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus


def read_character_spans(source: Source, container: str, records: Iterable[Record]) -> Corpus:
    """Each text becomes a document."""
    options, notes, left_out = source.options, source.notes, source.left_out
    examples, listed, textless = [], [], []
    has_addresses = has_texts = False
    doubtful = 0  # texts whose spans may still be a model's
    for line, written in records:
        record = {key.casefold(): value for key, value in written.items()}
        text = _text(record, options.token_column)
        with source.record(line):
            as_given, record = record, answers.unwrapped(record, text or "", options.tag_column)
            if prodigy.is_turned_down(record):
                left_out["example(s) that were not accepted"] += 1
                continue
            if text is None:
                textless.append((line, record))
                continue
            has_texts = True
            items = _span_items(record, options.tag_column, left_out)
            example = _example(Example(text, (), line), record, items or [], left_out)
            if items is None:
                example = _with_phrases_by_type(example, record, options.tag_column)
            if record is not as_given or (example.annotated and example.convention == CODE_POINTS):
                example = example._replace(annotated=True, answered=answers.shows_a_model(as_given))
            if not example.annotated and options.tag_column is None and "predictions" in record:
                example = label_studio.read_prediction(example, record, left_out)
            elif not example.annotated and is_unreviewed(record, items or []):
                example = example._replace(predicted=True)
            if options.keep_fields:
                example = example._replace(fields=other_fields(written, text, items))
            if not (example.annotated or example.predicted):
                doubtful += may_be_unreviewed(record, items or [])
            examples.append(example)
            listed.append(items is not None or example.convention == CODE_POINTS)
            has_addresses |= label_studio.has_address(record, text)
    for line, record in textless:
        problem = f"no text or tokens among the keys {quote(list(record))}"
        if not has_texts:
            raise source.unknown_format(problem, _name_the_text(textless), line)
        source.reject(BadRecordError(problem, "give it the same keys as the others", line=line))
    if has_addresses:
        label_studio.refuse_addresses(source.name, examples)

    only_predicted = False
    if source.reads_labels:
        if predicted := sum(example.predicted for example in examples):
            examples, only_predicted = set_apart(examples)
            notes.append(f"{predicted} text(s) have a model's predictions that nobody has reviewed")
        if doubtful:
            notes.append(
                f"{doubtful} text(s) were pre-annotated by a model, and the file does not say "
                "whether anyone has reviewed them; their spans are read as labels"
            )
    marks_finished = any(example.annotated for example in examples)
    if marks_finished:  # then a record with neither that mark nor a list of spans is untouched
        examples = [
            example if has_list or example.annotated else example._replace(annotated=False)
            for example, has_list in zip(examples, listed, strict=True)
        ]
    tagged = any(listed) or marks_finished
    if examples and not any(listed) and options.tag_column not in (None, "none"):
        problem = f"no list of spans under {options.tag_column}"
        raise NerError(problem, advise("check {}", "tag_column"), source.name)
    corpus = corpus_of_examples(source, examples, f"{container}, text with character spans", tagged)
    is_predicted = only_predicted and not options.keep_unannotated
    return replace(corpus, scheme=PREDICTED) if is_predicted else corpus


def _name_the_text(records: list[Record]) -> str:
    """The setting for the key that holds the longest text in records that all have it."""
    inner = [each["data"] if isinstance(each.get("data"), dict) else each for _, each in records]
    has_tags = any(plain_name(key) in TAG_NAMES for key in inner[0])

    def is_text(value: Any) -> bool:
        is_tokens = isinstance(value, list) and set(map(type, value)) == {str} and "O" not in value
        return isinstance(value, str) or (is_tokens and has_tags)

    keys = [key for key in inner[0] if all(is_text(each.get(key)) for each in inner)]
    keys = [key for key in keys if key.isprintable() and plain_name(key) not in TAG_NAMES]
    if not keys or not option("token_column"):
        return ""
    key = max(keys, key=lambda key: sum(len(str(each[key])) for each in inner))
    return f"if it is {quote(key)}, set {option('token_column', key)}"


def _example(
    example: Example, record: dict[str, Any], items: list[Any], left_out: Counter[str]
) -> Example:
    text_id, tokens = record.get("id"), record.get("tokens")
    if tokens:
        example = example._replace(tokens=prodigy.own_tokens(tokens, example.text))
    if isinstance(text_id, int | float | str) and text_id != "":
        example = example._replace(text_id=text_id)
    if label_studio.is_task(record, items):
        return label_studio.read_task(example, items, left_out)
    if prodigy.is_question(record):
        return prodigy.read_question(example, record, items, left_out)
    try:
        spans = list(written_spans(items, example.line, left_out))
    except BadRecordError:
        if (phrases := answers.as_phrases(items, example.text)) is None:
            raise
        return answers.with_phrases(example, phrases)
    are_quoted = all(span.quoted is not None for span in spans)
    if isinstance(tokens, list) and spans and any(isinstance(token, str) for token in tokens[:1]):
        if not are_quoted:
            problem = "its spans may count tokens or characters"
            raise BadRecordError(problem, "for characters, remove 'tokens' or give each its 'text'")
        at = example.tokens
        if len(at) == len(tokens) and all(fits(span, tokens, False) for span in spans):
            spans = [
                s._replace(start=at[s.start][0], end=at[s.end - 1][1], quoted=None) for s in spans
            ]
    # The annotation tools count well, so in their files a span that misses its quote is damage.
    movable = are_quoted and all("start" in item and "labels" not in item for item in items)
    if spans:
        example = example._replace(spans=spans, movable=movable)
    if label_studio.is_annotation(record):
        return label_studio.read_annotation(example, record)
    if record.get("annotation_approver"):  # older Doccano exports name who checked a text
        return example._replace(annotated=True)
    if "content" in record and record.get("annotation", []) is None:  # Dataturks; untouched
        return example._replace(annotated=False)
    # Our own file for Doccano says how it counts. Doccano's export only repeats that.
    if record.get("offset_unit") == "utf-16" and not is_from_doccano(record):
        return example._replace(convention=frozenset(["utf-16"]))
    return example


def _with_phrases_by_type(example: Example, record: dict[str, Any], chosen: str | None) -> Example:
    for value in map(record.get, [chosen.casefold()] if chosen else SPAN_LIST_KEYS):
        phrases = answers.as_phrases(value, example.text) if isinstance(value, dict) else None
        if phrases is not None:
            return answers.with_phrases(example, phrases)
    return example


def _text(record: dict[str, Any], key: str | None) -> str | None:
    data = record.get("data")
    fields = data if isinstance(data, dict) else record
    for name in [key, key.casefold()] if key else TEXT_KEYS:
        if isinstance(text := fields.get(name), str):
            return text
    return None


def _span_items(
    record: dict[str, Any], chosen: str | None, left_out: Counter[str]
) -> list[Any] | None:
    """The record's spans as it writes them, or None if it has no list for them."""
    if chosen is None and (controls := label_studio.control_keys(record)):
        return [item for key in controls for item in record[key]]
    keys = [key for key in ([chosen.casefold()] if chosen else SPAN_LIST_KEYS) if key in record]
    lists = {key: items for key in keys if (items := span_list(record[key])) is not None}
    filled = [key for key in lists if lists[key]]
    for key in filled[1:]:
        what = f"item(s) under {key!r} beside {filled[0]!r}{advise('; {} chooses', 'tag_column')}"
        left_out[what] += len(lists[key])
    if filled:
        return lists[filled[0]]
    for key in keys:  # a damaged record of CLUENER must not pass as one without entities
        value = record[key]
        if isinstance(value, dict) and any(isinstance(each, dict) for each in value.values()):
            raise BadRecordError(f"{quote(value)} is no list of spans", "write [start, end, type]")
    return [] if lists else None
