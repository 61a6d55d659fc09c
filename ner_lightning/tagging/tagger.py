"""The public face of a trained model."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ner_lightning.corpus.splitter import locate
from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array
from ner_lightning.features.text import Tokens
from ner_lightning.search.edges import IMPOSSIBLE
from ner_lightning.search.lattice import Lattice
from ner_lightning.tagging.engines import OnnxStages, start_engine
from ner_lightning.tagging.predictor import Predictor, Reader
from ner_lightning.tagging.saved import SavedModel, damaged

T = TypeVar("T")

_CHUNK_TOKENS = 100_000  # how much is in hand at once
_CHUNK_CHARACTERS = 300_000


class Entity(NamedTuple):
    """`text` is exactly the tagged text's `[start:end]`."""

    text: str
    label: str
    start: int
    end: int
    confidence: float


class ScoredSpan(NamedTuple):
    """An entity over `tokens[start:end]`."""

    start: int
    end: int
    label: str
    confidence: float


class Tagging(NamedTuple):
    """One way to tag a sentence."""

    entities: list[Entity]
    probability: float


class Tagger:
    """Finds entities. It is thread-safe, and a pickled copy needs no files."""

    def __init__(
        self, model: SavedModel, device: str = "cpu", threads: int | None = None, engine: str = "auto"
    ) -> None:
        if threads is not None and threads < 1:
            raise NerError(f"threads={threads} is not valid; give 1 or more")
        self.model = model
        self._arguments = (model, device, threads, engine)
        run = start_engine(model, device, engine)
        # Torch spreads each operation over the cores itself.
        workers = (threads or _usable_cores()) if isinstance(run, OnnxStages) else 1
        self._predictor = Predictor(model, run, workers)
        self._decoding = self._predictor.decoding

    @classmethod
    def load(
        cls, path: str | Path, device: str = "cpu", threads: int | None = None, engine: str = "auto"
    ) -> "Tagger":
        """Load a run's folder or its `model` folder. By default large inputs use every core."""
        model = SavedModel.load(path)
        try:
            return cls(model, device, threads, engine)
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise damaged(path, error) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    @property
    def types(self) -> list[str]:
        return list(self.model.types)

    def tag(self, text: str, threshold: float = 0.0) -> list[Entity]:
        """The entities of a text of any length whose confidence is at least `threshold`."""
        return next(self.tag_many([text], threshold))

    def tag_many(self, texts: Iterable[str], threshold: float = 0.0) -> Iterator[list[Entity]]:
        """The entities of each text, lazily and in order."""
        for text, sentences, found in self._over_texts(texts, self._best_spans):
            places = locate(text, sentences) if any(found) else ()
            yield [
                entity
                for tokens, starts, spans in zip(sentences, places, found, strict=False)
                for entity in _entities(text, tokens, starts, spans, threshold)
            ]

    def n_best(self, text: str, n: int) -> list[list[Tagging]]:
        """For each sentence of a text, its `n` likeliest taggings, the best first."""
        if n < 1:
            raise NerError(f"n={n} is not valid for n-best; give 1 or more")
        _, sentences, found = next(self._over_texts([text], partial(self._n_best_spans, n)))
        return [
            [Tagging(_entities(text, tokens, starts, spans, 0), p) for spans, p in taggings]
            for tokens, starts, taggings in zip(sentences, locate(text, sentences), found, strict=True)
        ]

    def tag_tokens(self, sentences: Iterable[Tokens], document: bool = False) -> list[list[str]]:
        """IOB2 tags for tokenised sentences. With `document`, they are one document's, and a
        model that uses context may look across them."""
        documents = [list(sentences)] if document else ([tokens] for tokens in sentences)
        results = self._over_documents(documents, self._decoding.iob2)
        return [tags for _, found in results for tags in found]

    def tag_documents(
        self, documents: Iterable[Sequence[Tokens]]
    ) -> Iterator[list[list[ScoredSpan]]]:
        """For each document of tokenised sentences, lazily, each sentence's spans."""
        return (found for _, found in self._over_documents(documents, self._best_spans))

    def _over_texts(
        self, texts: Iterable[str], read: Reader[list[T]]
    ) -> Iterator[tuple[str, Sequence[Tokens], list[list[T]]]]:
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; for one, use tag")
        for chunk in _chunks(texts, len, _CHUNK_CHARACTERS, first=1):
            documents = list(map(self.model.splitter.split, chunk))
            for text, pair in zip(chunk, self._over_documents(documents, read), strict=True):
                yield text, *pair

    def _over_documents(
        self, documents: Iterable[Sequence[Tokens]], read: Reader[list[T]]
    ) -> Iterator[tuple[Sequence[Tokens], list[list[T]]]]:
        """Each document with a result for each sentence; an empty sentence's is empty."""
        for chunk in _chunks(documents, _count_tokens, _CHUNK_TOKENS, _CHUNK_TOKENS):
            filled = [kept for document in chunk if (kept := [s for s in document if len(s)])]
            results = iter(self._predictor.predict(filled, read))
            for document in chunk:
                yield document, [next(results) if len(tokens) else [] for tokens in document]

    def _best_spans(self, lattice: Lattice) -> list[list[ScoredSpan]]:
        return self._spans(lattice, self._decoding.best(lattice))

    def _n_best_spans(self, n: int, lattice: Lattice) -> list[list[tuple[list[ScoredSpan], float]]]:
        tags, scores = lattice.n_best(n)
        ranks = [self._spans(lattice, column) for column in tags.T]
        return [
            [(spans[i], float(np.exp(s))) for spans, s in zip(ranks, own, strict=True) if s > IMPOSSIBLE / 2]
            for i, own in enumerate(scores.T)
        ]

    def _spans(self, lattice: Lattice, tags: Array) -> list[list[ScoredSpan]]:
        found = lattice.labels.decode(tags, lattice.starts)
        if not len(found.starts):
            return [[] for _ in lattice.lengths]
        # Rounded, because the last digits of a sum depend on how the sentences were batched.
        confidences = self.model.calibration(lattice.span_probabilities(found)).round(6)
        sentences = lattice.sentence_of(found.starts)
        offsets = lattice.starts[sentences]
        spans = map(
            ScoredSpan,
            (found.starts - offsets).tolist(),
            (found.ends - offsets).tolist(),
            map(self.model.types.__getitem__, found.types.tolist()),
            confidences.tolist(),
        )
        counts = np.bincount(sentences, minlength=len(lattice.lengths)).tolist()
        return [list(islice(spans, count)) for count in counts]


def _entities(
    text: str, tokens: Tokens, starts: list[int], spans: list[ScoredSpan], threshold: float
) -> list[Entity]:
    entities = []
    for first, after, label, confidence in spans:
        if confidence >= threshold:
            start, end = starts[first], starts[after - 1] + len(tokens[after - 1])
            entities.append(Entity(text[start:end], label, start, end, confidence))
    return entities


def _count_tokens(document: Sequence[Tokens]) -> int:
    if str in map(type, document):
        raise TypeError("a sentence must be a list of tokens; for raw text, use tag")
    return sum(map(len, document))


def _chunks(items: Iterable[T], size: Callable[[T], int], most: int, first: int) -> Iterator[list[T]]:
    """Lists whose total size grows from `first` to `most`, so that early results come soon."""
    chunk: list[T] = []
    total, limit = 0, first
    for item in items:
        chunk.append(item)
        total += size(item) + 1
        if total >= limit:
            yield chunk
            chunk, total, limit = [], 0, min(8 * total, most)
    if chunk:
        yield chunk


def _usable_cores() -> int:
    """The cores that this process may use, or fewer if a launcher has shared them out."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(share) if share.isdigit() else 8))
