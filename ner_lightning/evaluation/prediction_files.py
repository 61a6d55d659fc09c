"""Reading files of predictions.

`read_corpus` knows the formats. This says which part of a file is predicted: the last of
conlleval's two columns of tags, or a list of spans in the records of a run or of `ner tag`.
"""

import json
import math
import operator
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any

from ner_lightning.errors import NerError, bad_line, offering
from ner_lightning.formats.lines import read_lines
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus, require_tags, stream_table
from ner_lightning.formats.records.dialects import written_spans
from ner_lightning.formats.source import BadRecordError
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.schemes import PREFIXED
from ner_lightning.text.spans import Offsets, Span
from ner_lightning.text.splitter import Splitter

_WORD = re.compile(r"\S+")
_HEAD = 300  # lines that a file's kind is judged on


def read_gold(path: str, options: ReadOptions) -> Corpus:
    if options.tag_column is None and _own_key(path, options) == "predicted":
        return _read_own(path, options, "gold")
    return require_tags(read_corpus(path, options))


def read_predictions(path: str, options: ReadOptions) -> Corpus:
    """A document's `fields["confidences"]` has those that `ner tag` wrote, by start and end."""
    options = replace(options, keep_unannotated=True)
    if options.tag_column is None and (key := _own_key(path, options)):
        return _read_own(path, options, key)
    sides = _conlleval_sides(path, options) if options.tag_column is None else []
    if sides and not _has_layers(path, options, sides[0]):
        note = f"took column {sides[1].tag_column}, the last, as the predictions"
        return replace(read_corpus(path, sides[1]), notes=[f"{note}; --predicted-column chooses"])
    own = {"tag_column": "--predicted-column", "offsets": "--predicted-offsets"}
    with offering(encoding="--encoding", labels="--labels", **own):
        corpus = read_corpus(path, options)
    if not corpus.tagged:
        remedy = "say which column or key holds them with --predicted-column"
        raise NerError(f"no predictions found ({corpus.format})", remedy, corpus.source)
    return corpus


def _has_layers(path: str, options: ReadOptions, one_column: ReadOptions) -> bool:
    """Whether its columns of tags are nested entities, and not gold beside predictions."""
    try:
        nested = read_corpus(path, options).nested
        return bool(nested) and nested > read_corpus(path, one_column).nested
    except NerError:
        return False


def read_both(path: str, options: ReadOptions) -> list[Corpus]:
    """The gold and the predictions of a file that has both, as a run's do."""
    if _own_key(path, options) == "predicted":
        return [_read_own(path, options, key) for key in ("gold", "predicted")]
    if sides := _conlleval_sides(path, options):
        return [replace(read_corpus(path, side), notes=[]) for side in sides]
    raise NerError(
        "a file alone needs conlleval's layout, with the gold and the predicted tag in its last "
        "two columns",
        "otherwise give two files: ner score GOLD PREDICTED",
        str(path),
    )


def accuracy_as_written(path: str, options: ReadOptions) -> float:
    """conlleval's accuracy, which does not first repair ill-formed sequences."""
    lines = list(read_lines(path, options.encoding))
    wanted, found = (_tags(path, lines, side) for side in _conlleval_sides(path, options))
    return sum(map(operator.eq, wanted, found, strict=True)) / max(len(wanted), 1)


def _tags(path: str, lines: list[str], options: ReadOptions) -> list[str]:
    _, rows = stream_table(str(path), iter(lines), options)
    return [tag for row in rows for tag in row.tags or ()]


def _head(path: str, options: ReadOptions) -> list[str]:
    try:
        return list(islice(read_lines(path, options.encoding), _HEAD))
    except NerError:  # it may not be text; `read_corpus` will read it, or say what is wrong
        return []


def _conlleval_sides(path: str, options: ReadOptions) -> list[ReadOptions]:
    """How to read the gold and the predictions, if the token comes first and the last two columns
    hold tags."""

    def are_tags(cells: list[str]) -> bool:
        return 2 * sum(each == "O" or bool(PREFIXED.fullmatch(each)) for each in cells) > len(cells)

    head = _head(path, options)
    try:
        layout, _ = stream_table(path, iter(head), options)
        sides = [replace(options, tag_column=str(layout.width - back)) for back in (1, 0)]
        fits = layout.width > 2 and layout.token == 0
        return sides if fits and all(are_tags(_tags(path, head, side)) for side in sides) else []
    except NerError:
        return []


def _own_key(path: str, options: ReadOptions) -> str | None:
    """Where the predictions are, if a run or `ner tag` wrote this file."""
    for line in filter(str.strip, _head(path, options)):
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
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


def _read_own(path: str, options: ReadOptions, key: str) -> Corpus:
    """Our own offsets need no judging, and the records hold more than labels do."""
    documents, splitter = [], Splitter()
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            text = record["text"]
            spans = _spans(text, record[key])
            confidences = dict(
                zip((s[:2] for s in spans), map(_confidence, record[key]), strict=True)
            )
            if key == "gold":  # with the model's own tokens, a run's accuracy comes out again
                offsets = _offsets(text, record.get("token_offsets", [])) or splitter.offsets(text)
            else:  # any tokens will do, since the gold's are the ones that count
                offsets = [[word.span() for word in _WORD.finditer(text)]]
        except BadRecordError, ValueError, LookupError, TypeError, AttributeError, RecursionError:
            problem = f"expected a JSON object with a text, and spans of it under {key!r}"
            raise bad_line(str(path), number, problem, "mend the line") from None
        if text.strip():
            document = Document.of_text(text, offsets, list(dict.fromkeys(spans)), line=number)
            documents.append(replace(document, fields={"confidences": confidences}))
    if not documents:
        raise NerError("no text found", "check that this is the right file", str(path))
    return Corpus(str(path), documents, "JSON, predictions", "character spans")


def _spans(text: str, items: list[Any]) -> list[Span]:
    """Without white space at their edges."""
    spans = []
    for start, end, label, quoted, *_ in written_spans(items, 0, Counter()):
        covered = text[start:end]
        if not (0 <= start < end <= len(text) and covered.strip() and quoted in (None, covered)):
            raise ValueError(covered)
        start += len(covered) - len(covered.lstrip())
        spans.append(Span(start, start + len(covered.strip()), label))
    return spans


def _confidence(item: Any) -> float:
    value = float(item.get("confidence", math.nan)) if isinstance(item, dict) else math.nan
    return value if 0 <= value <= 1 else math.nan


def _offsets(text: str, sentences: list[Any]) -> list[Offsets]:
    """A record's tokens, or none if they do not cover its text."""
    offsets = [[(start, end) for start, end in sentence] for sentence in sentences]
    covered = "".join(text[start:end] for sentence in offsets for start, end in sentence)
    return offsets if all(offsets) and covered == "".join(text.split()) else []
