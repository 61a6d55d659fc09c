"""The public face of a trained model."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, pairwise, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.names import read_names
from ner_lightning.formats.rules import read_rules
from ner_lightning.recognizers.base import (
    Marginals,
    Recognizer,
    Threshold,
    as_document,
    offset_array,
    sure,
    tokens_within,
)
from ner_lightning.search.decoded import Decoded, Spans
from ner_lightning.storage.model import SavedModel, damaged
from ner_lightning.tagging import long_texts
from ner_lightning.tagging.characters import spell_out, widen
from ner_lightning.tagging.predictor import Predictor, Reader
from ner_lightning.tagging.results import Highlighted, ScoredSpan, Tagging
from ner_lightning.text.document import Document, Sentence, Tokens
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Entity, Offsets, Span, outermost
from ner_lightning.text.splitter import SECTION, locate

if TYPE_CHECKING:
    from ner_lightning.recognizers.redaction import Redactor

type Join[T] = Callable[[Sequence[T], Sequence[int]], T]  # as in `long_texts.py`
type Predict[T] = Callable[[Sequence[Sequence[Tokens]]], list[T]]  # a result for each sentence
_CHUNK_TOKENS = 100_000  # how much is in hand at once


class Tagger(Recognizer):
    """Finds entities with a trained model. It is thread-safe, and a pickled copy needs no files."""

    def __init__(
        self,
        model: SavedModel,
        device: str = "cpu",
        threads: int | None = None,
        engine: str = "auto",
    ) -> None:
        if threads is not None and not (isinstance(threads, int | np.integer) and threads >= 1):
            raise NerError(f"threads={threads!r} is not valid; give a whole number from 1")
        self.model, self.types, self.splitter = model, list(model.types), model.splitter
        self.seen_entities, self.recall_data = model.seen_entities, model.recall_data
        self._arguments = (model, device, threads, engine)
        self._redactors: dict[tuple[Any, ...], Redactor] = {}
        self._merged: Recognizer | None = None
        self._network: Tagger | None = None
        self._predictor: Predictor
        if model.rules:
            from ner_lightning.recognizers.rules import Merged  # which is slow to import

            network = Tagger(replace(model, rules=()), device, threads, engine)
            self._merged, self._predictor = Merged(network, model.rules), network._predictor
            self.types, self._network = list(self._merged.types), network
        else:
            self._predictor = Predictor(model, device, threads, engine)

    @property
    def without_rules(self) -> Tagger:
        return self._network or self

    @classmethod
    def load(
        cls,
        path: str | Path,
        device: str = "cpu",
        threads: int | None = None,
        engine: str = "auto",
        gazetteer: str | Path | Iterable[tuple[str, str]] | None = None,
        rules: str | Path | None = None,
    ) -> Tagger:
        """Load a run's folder, its `model` folder, or a hub repository's `OWNER/NAME`.
        By default large inputs use every core.
        `gazetteer` adds names to the model's list: a file, or pairs of phrase and type.
        `rules` is a file of rules, which come before the model's own."""
        model = SavedModel.load(path)
        if isinstance(gazetteer, str | Path):
            gazetteer = read_names(gazetteer)
        if gazetteer is not None:
            model = model.with_names(gazetteer)
        if rules is not None:
            model = replace(model, rules=[*read_rules(rules), *model.rules])
        try:
            return cls(model, device, threads, engine)
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise damaged(path, error) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        if self._merged:
            return self._merged.annotate(documents)
        found = self._by_document(documents, self._spans_over_tokens)
        return (_entities(document.text, offsets, own) for document, offsets, own in found)

    def tag(self, text: str, threshold: Threshold = 0.0) -> list[Entity]:
        if len(as_document(text).text) > SECTION or self._merged:
            return super().tag(text, threshold)
        sentences = self.splitter.split(text)  # without a stream's overhead
        found = self._predict([sentences], self._best_spans, long_texts.join_spans)
        return sure(_entities(text, locate(text, sentences), found), self.checked(threshold))

    def redact(
        self, text: str, recall: float = 0.99, replace: str = "type", keep: Iterable[str] = ()
    ) -> str:
        """The text as `ner redact` writes it. Warns where dev cannot vouch for the `recall`."""
        from ner_lightning.recognizers.redaction import Redactor

        options = recall, replace, (keep,) if isinstance(keep, str) else tuple(keep)
        if options not in self._redactors:
            redactor = self._redactors[options] = Redactor(self, *options)
            if not redactor.is_measured:
                warnings.warn(redactor.notes[0], stacklevel=2)
        return self._redactors[options].redact(text)

    def marginals(self, documents: Iterable[Document]) -> Iterator[Marginals]:
        if self._merged:
            yield from self._merged.marginals(documents)
            return
        if self.splitter.marks_spaces:  # it has no belief about a word, only about its characters
            documents = (as_document(each.text) for each in documents)
        predict = partial(self._predict, read=self._marginals, join=long_texts.join_marginals)
        for document, lazy_offsets, lazy_found in self._by_document(documents, predict):
            offsets, found = list(lazy_offsets), list(lazy_found)
            entities = _entities(document.text, offsets, (own[0] if own else [] for own in found))
            arrays = [own[1] for own in found if own] or [np.zeros((2, 0))]
            both = arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=1)
            yield Marginals(entities, offset_array(offsets), both[0], both[1])

    def tag_tokens(self, sentences: Iterable[Tokens], document: bool = False) -> list[list[str]]:
        """IOB2 tags for tokenised sentences. With `document`, they are one document's, and a
        model that uses context may look across them."""
        documents = [list(sentences)] if document else ([tokens] for tokens in sentences)
        tags = []
        for chunk in _chunks(documents, first=_CHUNK_TOKENS):
            if not (self.splitter.marks_spaces or self._merged):
                tags += self._predict(chunk, lambda block: block.iob2(), long_texts.join_tokens)
                continue
            for spans, tokens in zip(self._spans_over_tokens(chunk), chain(*chunk), strict=True):
                tags.append(to_tags(outermost([Span(*span[:3]) for span in spans]), len(tokens)))
        return tags

    def tag_documents(
        self, documents: Iterable[Sequence[Tokens]], threshold: Threshold = 0.0
    ) -> Iterator[list[list[ScoredSpan]]]:
        """For each document of tokenised sentences, lazily, each sentence's spans."""
        threshold = self.checked(threshold)
        for found in _in_chunks(self._spans_over_tokens, documents):
            yield [sure(spans, threshold) for spans in found]

    def n_best(self, text: str | Document, n: int) -> list[list[Tagging]]:
        """For each sentence of a text, its `n` likeliest taggings, the best first. They
        are the network's alone, without rules."""
        if n < 1:
            raise NerError(f"n={n} is not valid for n-best; give 1 or more")
        document = text if isinstance(text, Document) else as_document(text)
        sentences = list(document.tokens(self.splitter))
        if self.splitter.marks_spaces:
            sentences = [spell_out(tokens, self.splitter)[0] for tokens in sentences]
        found = self._predict([sentences], partial(self._n_best, n), long_texts.join_taggings)
        return [
            [Tagging(_entities(document.text, [offsets], [spans]), p) for spans, p in taggings]
            for offsets, taggings in zip(locate(document.text, sentences), found, strict=True)
        ]

    def highlight(self, text: str, threshold: Threshold = 0.0) -> Highlighted:
        """The text with its entities marked, as a notebook's cell shows it."""
        return Highlighted(text, self.tag(text, threshold), list(self.types))

    def _by_document[T](
        self, documents: Iterable[Document], predict: Predict[T]
    ) -> Iterator[tuple[Document, Iterable[Offsets], Iterable[T]]]:
        """Each document, where its sentences' tokens lie, and a result for each sentence."""
        for is_long, run in groupby(documents, lambda each: len(each.raw or "") > SECTION):
            if is_long:
                for document in run:  # its tokens are never all in memory
                    behind, ahead = tee(document.tokens(self.splitter))
                    found = _in_chunks(predict, long_texts.excerpts(ahead))
                    yield document, locate(document.text, behind), chain.from_iterable(found)
                continue
            waiting, coming = tee(run)
            tokens = (list(document.tokens(self.splitter)) for document in coming)
            for own, document in zip(_in_chunks(predict, tokens), waiting, strict=True):
                yield document, document.token_offsets(self.splitter), own

    def _spans_over_tokens(self, documents: Sequence[Sequence[Tokens]]) -> list[list[ScoredSpan]]:
        if self._merged:
            return _over_given_tokens(self._merged, documents)
        if not self.splitter.marks_spaces:
            return self._predict(documents, self._best_spans, long_texts.join_spans)
        _require_tokens(list(chain.from_iterable(documents)))
        spelled = [[spell_out(tokens, self.splitter) for tokens in each] for each in documents]
        as_read = [[characters for characters, _ in each] for each in spelled]
        found = self._predict(as_read, self._best_spans, long_texts.join_spans)
        owners = (own for each in spelled for _, own in each)
        return list(map(widen, found, owners, strict=True))

    def _predict[T](
        self, documents: Sequence[Sequence[Tokens]], read: Reader[list[T]], join: Join[list[T]]
    ) -> list[list[T]]:
        """A result for each sentence of the documents; an empty sentence's is empty."""
        sentences = list(chain.from_iterable(documents))
        if str in map(type, sentences):
            _require_tokens(sentences)
        try:
            if all(0 < len(tokens) <= long_texts.LONGEST_SENTENCE for tokens in sentences):
                return self._predictor.predict(list(filter(len, documents)), read)
            return self._predict_in_pieces(documents, read, join)
        except AttributeError, TypeError:  # looking at every token first would cost time
            _require_tokens(sentences)
            raise

    def _predict_in_pieces[T](
        self, documents: Sequence[Sequence[Tokens]], read: Reader[list[T]], join: Join[list[T]]
    ) -> list[list[T]]:
        """An endless sentence is many pieces, an ordinary one is one, and an empty one none."""
        starts, cut_documents = [], []
        for document in documents:
            pieces = []
            for tokens in document:
                edges = long_texts.piece_edges(tokens)
                starts.append(edges[:-1])
                pieces += [tokens[start:end] for start, end in pairwise(edges)]
            if pieces:
                cut_documents.append(pieces)
        results = iter(self._predictor.predict(cut_documents, read))
        joined = []
        for own in starts:
            parts = list(islice(results, len(own)))
            joined.append(join(parts, own) if len(parts) > 1 else parts[0] if parts else [])
        return joined

    def _best_spans(self, block: Decoded) -> list[list[ScoredSpan]]:
        return self._with_confidences(block, block.best(with_probabilities=True))

    def _n_best(self, n: int, block: Decoded) -> list[list[long_texts.ScoredTagging]]:
        ranks, probabilities = block.n_best(n)
        by_sentence = zip(*(self._with_confidences(block, spans) for spans in ranks), strict=True)
        return [
            [
                (spans, p)
                for spans, p in zip(own, own_probabilities, strict=True)
                if not math.isnan(p)
            ]
            for own, own_probabilities in zip(by_sentence, probabilities.T.tolist(), strict=True)
        ]

    def _marginals(self, block: Decoded) -> list[list[Any]]:
        """Each sentence's spans, and (2, T) its tokens' `in_entity` and `certainty`."""
        both = np.stack([block.entity_probabilities(), block.certainty()])
        by_sentence = (both[:, a:b] for a, b in pairwise([*block.starts.tolist(), None]))
        return list(map(list, zip(self._best_spans(block), by_sentence, strict=True)))

    def _with_confidences(self, block: Decoded, spans: Spans) -> list[list[ScoredSpan]]:
        if not len(spans.starts):
            return [[] for _ in block.lengths]
        # Rounded, because the last digits of a sum depend on how the sentences were batched.
        confidences = self.model.calibration(block.span_probabilities(spans)).round(6)
        return block.by_sentence(spans, ScoredSpan, confidences.tolist())


def _entities(
    text: str, sentences: Iterable[Offsets], found: Iterable[list[ScoredSpan]]
) -> list[Entity]:
    """From each sentence's spans over tokens to entities in the text."""
    entities = []
    for offsets, spans in zip(sentences, found, strict=True):
        for first, after, label, confidence in spans:
            start, end = offsets[first][0], offsets[after - 1][1]
            entities.append(Entity(text[start:end], label, start, end, confidence))
    return entities


def _over_given_tokens(
    recognizer: Recognizer, documents: Sequence[Sequence[Tokens]]
) -> list[list[ScoredSpan]]:
    """Each sentence's entities, widened to whole tokens and cut at its ends."""
    _require_tokens(list(chain.from_iterable(documents)))
    given = [Document(list(map(Sentence, each))) for each in documents]
    found: list[list[ScoredSpan]] = []
    for document, entities in zip(given, recognizer.annotate(given), strict=True):
        places = [
            (len(found) + n, i) for n, own in enumerate(document.offsets) for i in range(len(own))
        ]
        offsets = offset_array(document.offsets)
        found += [[] for _ in document.sentences]
        for _, label, start, end, confidence in entities:
            tokens = places[tokens_within(offsets, start, end)]
            for number, own in groupby(tokens, lambda place: place[0]):
                covered = [i for _, i in own]
                found[number].append(ScoredSpan(covered[0], covered[-1] + 1, label, confidence))
    return found


def _in_chunks[T](predict: Predict[T], documents: Iterable[Sequence[Tokens]]) -> Iterator[list[T]]:
    """The results of each document's sentences, lazily."""
    for chunk in _chunks(documents, first=1):
        results = iter(predict(chunk))
        yield from (list(islice(results, len(document))) for document in chunk)


def _require_tokens(sentences: Sequence[Tokens]) -> None:
    for tokens in sentences:
        if isinstance(tokens, str):
            raise TypeError("a sentence must be a list of tokens; for raw text, use tag")
        for token in tokens:
            if not isinstance(token, str):
                problem = f"a token must be a str, not {type(token).__name__}: {quote(token)}"
                raise TypeError(problem) from None


def _chunks(documents: Iterable[Sequence[Tokens]], first: int) -> Iterator[list[Sequence[Tokens]]]:
    """Lists that start at `first` tokens and grow, so that a stream's early results come soon."""
    chunk: list[Sequence[Tokens]] = []
    total, limit = 0, first
    try:
        for document in documents:
            chunk.append(document)
            try:
                total += sum(map(len, document)) + 1
            except TypeError:
                problem = f"a sentence must be a list of tokens, which fails in {quote(document)}"
                raise TypeError(problem) from None
            if total >= limit:
                yield chunk
                chunk, total, limit = [], 0, min(8 * total, _CHUNK_TOKENS)
    except NerError:  # what came before a bad line is still tagged
        yield chunk
        raise
    if chunk:
        yield chunk
