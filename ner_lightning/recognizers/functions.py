"""Any function from a text to its entities, as a recognizer."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example
from ner_lightning.formats.offsets.quotes import moved_to_quotes
from ner_lightning.formats.records.answers import as_phrases, unwrapped, with_phrases
from ner_lightning.formats.records.dialects import span_list, written_spans
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.recognizers.passages import by_passage
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Entity

_SHAPES = "return a list of (start, end, type), or of (phrase, type)"


class FunctionRecognizer(Recognizer):
    """The function gets a passage at a time. It may return spans as tuples, dicts or objects,
    phrases without offsets, a spaCy `Doc`, or a language model's answer as it came."""

    types = ()  # not known beforehand

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.function = function
        self.missing: list[str] = []  # phrases that their text lacked, and that were left out

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        return by_passage(lambda passages: map(self._ask, passages), documents, self.splitter)

    def _ask(self, passage: Document) -> list[Entity]:
        text = passage.text
        answer = _plain(self.function(text))
        try:
            example, scores = _read(text, answer)
        except NerError as error:
            problem = f"the function's answer for {quote(text)} cannot be read: {error.problem}"
            raise NerError(problem, _SHAPES) from None
        self.missing += example.missing
        entities = {}
        for start, end, label, *_ in example.spans:
            confidence, phrase = scores.get((start, end, label), 1.0), text[start:end].strip()
            if phrase and label != "O":
                start = text.index(phrase, start)
                entity = Entity(phrase, label, start, start + len(phrase), confidence)
                entities[entity.start, entity.end, label] = entity
        return [entities[key] for key in sorted(entities)]


def _plain(value: Any) -> Any:
    """As JSON would hold it, which is what the readers take."""
    if hasattr(value, "start_char"):  # spaCy's span
        return [value.start_char, value.end_char, value.label_]
    if hasattr(value, "ents"):
        return _plain(value.ents)
    if hasattr(value, "tolist"):  # NumPy's and torch's numbers
        return value.tolist()
    if hasattr(value, "_asdict") and "start" in value._fields:
        value = value._asdict()
    elif hasattr(value, "start") and hasattr(value, "__dict__"):
        value = vars(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_plain, value))
    return value


def _read(text: str, answer: Any) -> tuple[Example, dict[tuple[Any, ...], float]]:
    """The spans, and the confidence of each that has one."""
    example = Example(text, (), 0)
    answer = unwrapped({"entities": answer}, text, None)["entities"]
    if not isinstance(answer, list | dict):
        raise NerError(f"it is {quote(answer)}")
    items = span_list(answer)
    has_offsets = any(isinstance(item, dict) and "start" in item for item in items or ())
    if not has_offsets and (phrases := as_phrases(answer, text)) is not None:
        return with_phrases(example, phrases), {}
    keys = ("start", "end", "label", "score")
    items = [
        dict(zip(keys, item, strict=False)) if isinstance(item, list) and len(item) == 4 else item
        for item in ([answer] if items is None else items)
    ]
    spans, scores = list(written_spans(items, 0, Counter())), {}
    for span, item in zip(spans, items, strict=True):
        if span.quoted is None and not 0 <= span.start <= span.end <= len(text):
            raise NerError(f"{quote(list(span[:3]))} does not lie in the text")
        score = item.get("score", item.get("confidence")) if isinstance(item, dict) else None
        if isinstance(score, int | float):
            scores[span[:3]] = float(score)
    quoted = example._replace(spans=[span for span in spans if span.quoted is not None])
    example = moved_to_quotes(quoted, CODE_POINTS)
    unquoted = [span for span in spans if span.quoted is None]
    return example._replace(spans=[*example.spans, *unquoted]), scores
