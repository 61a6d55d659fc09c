"""From documents of tokens to lattices, through the network's stages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from ner_lightning.features.arrays import Array, similar_lengths, starts_of
from ner_lightning.features.text import Text, Tokens
from ner_lightning.search.decoding import Decoding, RunStage
from ner_lightning.search.lattice import Lattice
from ner_lightning.tagging.saved import SavedModel
from ner_lightning.tagging.word_cache import WordCache

T = TypeVar("T")
Sentences = Sequence[Tokens]  # of one document
Reader = Callable[[Lattice], Iterable[T]]  # gives one result for each sentence of a lattice

_JOB_TOKENS = 4096  # a thread's share at a time: its states stay in the processor's cache


class Predictor:
    def __init__(self, model: SavedModel, run: RunStage, threads: int) -> None:
        assert model.transitions is not None
        self.featurizer, self.run, self.threads = model.featurizer, run, threads
        decoder, search = model.architecture["decoder"], model.architecture["search"]
        self.decoding = Decoding(model.labels, decoder, search, model.transitions, run)
        self._mixes = model.architecture["encoder"]["document_context"]
        self._needs_documents = self._mixes or model.featurizer.pieces is not None
        # Once glibc has freed a block this large it reuses smaller ones, where it would otherwise
        # map each job's arrays afresh. The page faults cost a tenth of the time.
        np.empty(30_000_000, np.uint8)
        self._words = WordCache(lambda words: run("embed", *model.featurizer(words))[0])

    def predict(self, documents: Sequence[Sentences], read: Reader[T]) -> list[T]:
        """A result for each sentence of the documents, none of which may be empty."""
        sentences = list(chain.from_iterable(documents))
        if len(sentences) == 1 and not self._needs_documents:  # nothing to sort or pad
            states = self.run("encode", self._words(sentences[0])[:, None])[0][:, 0]
            return list(read(self.decoding.lattice(states, np.array([len(states)]))))
        jobs = list(self._jobs(documents, sentences))
        results: list[Any] = [None] * len(sentences)
        turn = Lock()
        with ThreadPoolExecutor(self.threads) as pool:
            each = pool.map if min(self.threads, len(jobs)) > 1 else map
            for done in each(lambda job: self._run_job(job[0], job[1], read, turn), jobs):
                for sentence, result in done:
                    results[sentence] = result
        return results

    def _jobs(
        self, documents: Sequence[Sentences], sentences: list[Tokens]
    ) -> Iterator[tuple[Array, Sequence[Sentences]]]:
        """Sentences that are scored together, with their numbers: whole documents if the model
        uses context, otherwise sentences of similar length."""
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        if not self._needs_documents:
            for block in similar_lengths(lengths, _JOB_TOKENS, _JOB_TOKENS):
                yield block, [list(map(sentences.__getitem__, block.tolist()))]
        elif documents:
            firsts = np.cumsum([0, *map(len, documents)])
            job = starts_of(lengths)[firsts[:-1]] // (2 * _JOB_TOKENS)
            for start, end in pairwise([0, *(np.flatnonzero(np.diff(job)) + 1), len(documents)]):
                yield np.arange(firsts[start], firsts[end]), documents[start:end]

    def _run_job(
        self, numbers: Array, documents: Sequence[Sentences], read: Reader[T], turn: "Lock"
    ) -> list[tuple[int, T]]:
        """Threads take turns at everything but the network. That work is many small calls, and
        side by side they would spend their time passing the interpreter's lock to and fro."""
        with turn:
            sentences, everything = list(chain.from_iterable(documents)), np.arange(len(numbers))
            lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
            vectors = self._words(list(chain.from_iterable(sentences)))
            text = Text(documents, self.featurizer) if self._needs_documents else None
        if text and self.featurizer.pieces:
            pieces = self.run("transform", *text.windows(text.passages(everything)))[0]
            vectors = np.concatenate([vectors, pieces], axis=1)
        states = self._encode(vectors, lengths)
        if text and self._mixes:
            states = self.run("mix", states, text.mentions(everything))[0]
        results: list[tuple[int, T]] = []
        for block, lattice in self.decoding.lattices(states, lengths):
            with turn:
                results += zip(numbers[block].tolist(), read(lattice), strict=True)
        return results

    def _encode(self, vectors: Array, lengths: Array) -> Array:
        """(N, D) to (N, H). Only sentences of one length run together, so there is no padding."""
        starts, states = starts_of(lengths), None
        for length in set(lengths.tolist()):
            same = starts[lengths == length]
            size = max(1, _JOB_TOKENS // length)
            for first in range(0, len(same), size):
                positions = np.arange(length)[:, None] + same[first : first + size]
                block = self.run("encode", vectors.take(positions, 0))[0]
                if states is None:
                    states = np.empty((len(vectors), block.shape[2]), np.float32)
                states[positions] = block
        assert states is not None
        return states
