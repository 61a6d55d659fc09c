"""What scoring, teaching, suggesting and the writers ask of anything that finds entities."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, tee
from typing import NamedTuple, Protocol

import numpy as np

from ner_lightning.errors import NerError, quote
from ner_lightning.features.arrays import Array
from ner_lightning.search.recall import RecallData
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Entity
from ner_lightning.text.splitter import Splitter

Threshold = float | Mapping[str, float]  # the least confidence kept: of all types, or of some


class _HasConfidence(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def confidence(self) -> float: ...


class Marginals(NamedTuple):
    """What a recognizer believes of each of a document's N tokens."""

    entities: list[Entity]
    offsets: Array  # (N, 2) where each starts and ends
    in_entity: Array  # (N,) the probability that it lies in an entity
    certainty: Array  # (N,) the probability that `entities` are right about it


class Recognizer(ABC):
    """A subclass states its `types`, and implements `annotate`."""

    types: Sequence[str]
    splitter = Splitter()  # its tokens, for the scores and formats that count in tokens
    seen_entities: Array | None = None  # checksums of the entities that it has trained on
    recall_data = RecallData.empty()  # what redaction takes its threshold from

    @abstractmethod
    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        """The entities in the `text` of each document, lazily, and in the order of their starts
        and ends. None starts or ends with white space."""

    def tag(self, text: str, threshold: Threshold = 0.0) -> list[Entity]:
        """The entities of a text of any length whose confidence is at least `threshold`."""
        return next(self.tag_many([text], threshold))

    def tag_many(self, texts: Iterable[str], threshold: Threshold = 0.0) -> Iterator[list[Entity]]:
        """The entities of each text, lazily and in order."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; for one, use tag")
        threshold = self.checked(threshold)
        return (sure(each, threshold) for each in self.annotate(map(as_document, texts)))

    def checked(self, threshold: Threshold) -> Threshold:
        """In its own spelling of the types."""
        if not isinstance(threshold, Mapping):
            return threshold
        return {spelled_like(name, self.types): value for name, value in threshold.items()}

    def marginals(self, documents: Iterable[Document]) -> Iterator[Marginals]:
        """Here from the confidences alone, so a token outside the entities is never in doubt."""
        behind, ahead = tee(documents)
        for entities, document in zip(self.annotate(ahead), behind, strict=True):
            offsets = offset_array(document.token_offsets(self.splitter))
            in_entity, certainty = np.zeros(len(offsets)), np.ones(len(offsets))
            for entity in sorted(entities, key=lambda each: each.confidence):
                own = tokens_within(offsets, entity.start, entity.end)
                in_entity[own] = certainty[own] = entity.confidence
            yield Marginals(entities, offsets, in_entity, certainty)


class Confident(Recognizer):
    """Those of a recognizer's entities that reach a threshold."""

    def __init__(self, recognizer: Recognizer, threshold: Threshold) -> None:
        self.recognizer, self.threshold, self.types = recognizer, threshold, recognizer.types
        self.splitter, self.seen_entities = recognizer.splitter, recognizer.seen_entities

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        return (sure(each, self.threshold) for each in self.recognizer.annotate(documents))


def as_document(text: str) -> Document:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}: {quote(text)}")
    return Document((), text)


def spelled_like(name: str, types: Sequence[str]) -> str:
    """The type that a user means, whatever the letter case."""
    for known in (name,) if name in types else types:
        if known.casefold() == name.casefold():
            return known
    raise NerError(f"there is no type {quote(name)}", f"choose from {', '.join(types)}")


def sure[Scored: _HasConfidence](entities: list[Scored], threshold: Threshold) -> list[Scored]:
    if isinstance(threshold, Mapping):
        return [each for each in entities if each.confidence >= threshold.get(each.label, 0)]
    return [each for each in entities if each.confidence >= threshold] if threshold else entities


def offset_array(sentences: Iterable[Iterable[tuple[int, int]]]) -> Array:
    return np.fromiter(chain.from_iterable(chain.from_iterable(sentences)), np.int64).reshape(-1, 2)


def tokens_within(offsets: Array, start: int, end: int) -> slice:
    """The tokens that have a share in `text[start:end]`."""
    return slice(offsets[:, 1].searchsorted(start, "right"), offsets[:, 0].searchsorted(end))
