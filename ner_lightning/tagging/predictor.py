"""From documents of tokens to lattices, through the network's stages."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ner_lightning.features.arrays import Array, similar_lengths, starts_of
from ner_lightning.features.text import Text, Tokens
from ner_lightning.search.decoding import Decoding, RunStage
from ner_lightning.search.lattice import Lattice
from ner_lightning.tagging.saved import SavedModel
from ner_lightning.tagging.word_cache import WordCache

T = TypeVar("T")
Reader = Callable[[Lattice], Iterable[T]]  # gives one result for each sentence of a lattice

_JOB_TOKENS = 4096  # a thread's share at a time: its states stay in the processor's cache


class Predictor:
    def __init__(self, model: SavedModel, run: RunStage, threads: int) -> None:
        assert model.transitions is not None
        self.featurizer, self.run, self.threads = model.featurizer, run, threads
        decoder, search = model.architecture["decoder"], model.architecture["search"]
        self.decoding = Decoding(model.labels, decoder, search, model.transitions, run)
        self._mixes = model.architecture["encoder"]["document_context"]
        self._words = WordCache(lambda words: run("embed", *model.featurizer(words))[0])

    def predict(self, documents: Sequence[Sequence[Tokens]], read: Reader[T]) -> list[T]:
        """A result for each sentence of the documents, none of which may be empty."""
        if not documents:
            return []
        text = Text(documents, self.featurizer)
        vectors = self._words(text.words)
        if len(text.lengths) == 1 and not self._needs_documents:  # nothing to sort or pad
            states = self.run("encode", vectors.take(text.tokens, 0)[:, None])[0][:, 0]
            return list(read(self.decoding.lattice(states, text.lengths)))
        jobs = self._jobs(text)
        work = partial(self._run_job, text, vectors, read)
        results: list[Any] = [None] * len(text.lengths)
        with ThreadPoolExecutor(self.threads) as pool:
            for done in (pool.map if min(self.threads, len(jobs)) > 1 else map)(work, jobs):
                for sentence, result in done:
                    results[sentence] = result
        return results

    @property
    def _needs_documents(self) -> bool:
        return self._mixes or self.featurizer.pieces is not None

    def _jobs(self, text: Text) -> list[Array]:
        """Sentences that are scored together: of similar length, or whole documents."""
        if not self._needs_documents:
            return list(similar_lengths(text.lengths, _JOB_TOKENS, _JOB_TOKENS))
        firsts = starts_of(text.sizes)
        job = text.starts[firsts] // (2 * _JOB_TOKENS)
        return np.split(np.arange(len(text.lengths)), firsts[1:][np.diff(job) > 0])

    def _run_job(
        self, text: Text, vectors: Array, read: Reader[T], sentences: Array
    ) -> list[tuple[int, T]]:
        lengths = text.lengths[sentences]
        rows: Array = text.tokens[text.positions(sentences)]
        if self.featurizer.pieces is not None:
            windows = text.windows(text.passages(sentences))
            vectors = np.concatenate([vectors[rows], self.run("transform", *windows)[0]], axis=1)
            rows = np.arange(len(rows))
        states = self._encode(vectors, rows, lengths)
        if self._mixes:
            states = self.run("mix", states, text.mentions(sentences))[0]
        return [
            pair
            for block, lattice in self.decoding.lattices(states, lengths)
            for pair in zip(sentences[block].tolist(), read(lattice), strict=True)
        ]

    def _encode(self, vectors: Array, rows: Array, lengths: Array) -> Array:
        """(N, H) states. Only sentences of one length run together, so there is no padding."""
        starts, states = starts_of(lengths), None
        for length in np.unique(lengths).tolist():
            same = starts[lengths == length]
            size = max(1, _JOB_TOKENS // length)
            for first in range(0, len(same), size):
                positions = np.arange(length)[:, None] + same[first : first + size]
                block = self.run("encode", vectors.take(rows[positions], 0))[0]
                if states is None:
                    states = np.empty((len(rows), block.shape[2]), np.float32)
                states[positions] = block
        assert states is not None
        return states
