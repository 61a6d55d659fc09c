"""Reading files of predictions.

`read_corpus` is made for people's labels. It would take a long stretch without entities as not yet
annotated, and the first of two columns of tags, which in conlleval's layout is the gold.
"""

import json
import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from ner_lightning.errors import NerError, bad_line, offering
from ner_lightning.formats.lines import read_lines
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus, require_tags, stream_table
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.schemes import PREFIXED
from ner_lightning.text.spans import Offsets, Span
from ner_lightning.text.splitter import Splitter

_WORD = re.compile(r"\S+")
_HEAD = 300  # lines that a file's kind is judged on


@dataclass(frozen=True)
class Predictions:
    corpus: Corpus
    # By text, start and end. Only `ner tag` writes them.
    confidences: dict[tuple[str, int, int], float] = field(default_factory=dict)

    def confidences_in_order(self) -> list[float]:
        return [
            self.confidences.get((each.text, start, end), math.nan)
            for each in self.corpus.documents
            for start, end, _ in each.spans
        ]


def read_gold(path: str, options: ReadOptions) -> Corpus:
    if options.tag_column is None and _own_key(path, options) == "predicted":
        return _read_own(path, options, "gold").corpus
    return require_tags(read_corpus(path, options))


def read_predictions(path: str, options: ReadOptions) -> Predictions:
    options = replace(options, keep_unannotated=True)
    if options.tag_column is None and (key := _own_key(path, options)):
        return _read_own(path, options, key)
    if options.tag_column is None and (width := _conlleval_width(path, options)):
        corpus = read_corpus(path, replace(options, tag_column=str(width)))
        note = f"took column {width}, the last, as the predictions; --predicted-column chooses"
        return Predictions(replace(corpus, notes=[note]))
    own = {"tag_column": "--predicted-column", "offsets": "--predicted-offsets"}
    with offering(encoding="--encoding", labels="--labels", **own):
        corpus = read_corpus(path, options)
    if not corpus.tagged:
        remedy = "say which column or key holds them with --predicted-column"
        raise NerError(f"{corpus.source}: no predictions found ({corpus.format}); {remedy}")
    return Predictions(corpus)


def read_both(path: str, options: ReadOptions) -> tuple[Corpus, Predictions, float | None]:
    """One file with gold and predictions. If they are tags, also the share that are written
    alike: that is conlleval's accuracy, which does not first repair ill-formed sequences."""
    if _own_key(path, options) == "predicted":
        return read_gold(path, options), _read_own(path, options, "predicted"), None
    if not (width := _conlleval_width(path, options)):
        raise NerError(
            f"{path}: a file alone needs conlleval's layout, with the gold and the predicted tag "
            "in its last two columns; otherwise give two files: ner score GOLD PREDICTED"
        )
    sides = [replace(options, tag_column=str(column)) for column in (width - 1, width)]
    gold, predicted = (replace(read_corpus(path, side), notes=[]) for side in sides)
    wanted, found = (_tags_as_written(path, side) for side in sides)
    return gold, Predictions(predicted), sum(map(operator.eq, wanted, found)) / len(wanted)


def _tags_as_written(path: str, options: ReadOptions) -> list[str]:
    _, rows = stream_table(path, read_lines(path, options.encoding), options)
    return list(chain.from_iterable(row.tags or () for row in rows))


def _head(path: str, options: ReadOptions) -> list[str]:
    try:
        return list(islice(read_lines(path, options.encoding), _HEAD))
    except NerError:  # it may not be text; `read_corpus` will read it, or say what is wrong
        return []


def _conlleval_width(path: str, options: ReadOptions) -> int | None:
    """The number of columns, if the token comes first and the last two hold tags."""
    head = _head(path, options)
    try:
        layout, _ = stream_table(path, iter(head), options)
        if layout.width < 3 or layout.token > 0:
            return None
        for column in (layout.width - 1, layout.width):
            _, rows = stream_table(path, iter(head), replace(options, tag_column=str(column)))
            tags = [tag for row in rows for tag in row.tags or ()]
            if 2 * sum(tag == "O" or bool(PREFIXED.fullmatch(tag)) for tag in tags) <= len(tags):
                return None
    except NerError:
        return None
    return layout.width


def _own_key(path: str, options: ReadOptions) -> str | None:
    """Where the predictions are, if a run or `ner tag` wrote this file."""
    for line in filter(str.strip, _head(path, options)):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            return None
        match record:
            case {"text": str(), "gold": list(), "predicted": list()}:
                return "predicted"
            case {"text": str(), "entities": [{"confidence": _, "start": _, "label": _}, *_]}:
                return "entities"
            case {"text": str(), "entities": []}:
                continue  # any tool may write that
        return None
    return None


def _read_own(path: str, options: ReadOptions, key: str) -> Predictions:
    """Our own offsets need no judging, and the records hold more than labels do."""
    documents, splitter = [], Splitter()
    confidences: dict[tuple[str, int, int], float] = {}
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            text = record["text"]
            spans = dict(_spans(text, record[key]))
            if not text.strip():
                continue
            if key == "gold":  # with the model's own tokens, a run's accuracy comes out again
                offsets = _offsets(text, record.get("token_offsets", [])) or splitter.offsets(text)
            else:  # any tokens will do, since the gold's are the ones that count
                offsets = [[word.span() for word in _WORD.finditer(text)]]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            problem = f"expected a JSON object with a text, and spans of it under {key!r}"
            raise bad_line(path, number, f"{problem}; mend the line") from None
        confidences |= {(text, span.start, span.end): p for span, p in spans.items()}
        documents.append(Document.of_text(text, offsets, list(spans), line=number))
    if not documents:
        raise NerError(f"{path}: no text found; check that this is the right file")
    corpus = Corpus(path, documents, "JSON, predictions", "character spans")
    return Predictions(corpus, confidences)


def _spans(text: str, items: list[Any]) -> Iterator[tuple[Span, float]]:
    """Each span, without white space at its edges, and its confidence."""
    for item in items:
        fields = item if isinstance(item, dict) else dict(zip(Span._fields, item, strict=True))
        start, end, label = fields["start"], fields["end"], fields["label"].strip()
        covered, confidence = text[start:end], float(fields.get("confidence", math.nan))
        is_inside = 0 <= start < end <= len(text) and fields.get("text", covered) == covered
        if not (is_inside and covered.strip() and label):
            raise ValueError(item)
        start += len(covered) - len(covered.lstrip())
        is_probability = 0 <= confidence <= 1
        yield (
            Span(start, start + len(covered.strip()), label),
            confidence if is_probability else math.nan,
        )


def _offsets(text: str, sentences: list[Any]) -> list[Offsets]:
    """A record's tokens, or none if they do not cover its text."""
    offsets = [[(start, end) for start, end in sentence] for sentence in sentences]
    covered = "".join(text[start:end] for sentence in offsets for start, end in sentence)
    return offsets if all(offsets) and covered == "".join(text.split()) else []
