"""From documents of tokens to spans, through the network's stages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np

from ner_lightning.features.arrays import Array, ranges, similar_lengths, starts_of
from ner_lightning.features.frozen import FrozenEncoder
from ner_lightning.features.plan import token_states
from ner_lightning.features.text import Text
from ner_lightning.onnx_sessions import usable_cores
from ner_lightning.search.decoded import Decoded
from ner_lightning.search.decoding import Decoding
from ner_lightning.storage.model import SavedModel
from ner_lightning.tagging.engines import runs_on_onnx, start_engine
from ner_lightning.tagging.long_texts import excerpts, shortened
from ner_lightning.tagging.word_cache import WordCache
from ner_lightning.text.document import Tokens

Sentences = Sequence[Tokens]  # of one document
type Reader[T] = Callable[[Decoded], Iterable[T]]  # gives one result for each sentence of a block

_JOB_TOKENS = 2048  # a thread's share at a time
_CALL_TOKENS = 1024  # in one call of the encoder, so that its gates stay in the processor's cache


class Predictor:
    """The NumPy backend of `features/plan.py`, with the batching that tagging needs."""

    def __init__(self, model: SavedModel, device: str, threads: int | None, engine: str) -> None:
        self.featurizer = model.featurizer
        self.run_stage = run = start_engine(model, device, engine)
        # Torch spreads each operation over the cores itself, but a frozen encoder is not torch's.
        frozen = any(isinstance(each, FrozenEncoder) for each in self.featurizer.inputs.values())
        in_threads = frozen or runs_on_onnx(model, device, engine)
        self.threads = (threads or usable_cores()) if in_threads else 1
        lattice, transitions = model.trained.lattice, model.trained.transitions
        self.decoding = Decoding.of(model.architecture, model.labels, lattice, transitions, run)
        self._mixes = model.architecture.encoder.document_context
        self._needs_documents = self._mixes or bool(model.featurizer.token_inputs)
        shares = [each.tokens_per_job for each in model.featurizer.token_inputs.values()]
        self._document_job_tokens = min([2 * _JOB_TOKENS, *(shares if in_threads else ())])
        self._call_tokens = _CALL_TOKENS if in_threads else 4 * _JOB_TOKENS
        self._splitter = model.splitter
        self._words = WordCache(self._embed)

    def _embed(self, words: Sequence[str]) -> Array:
        return self.run("embed", *self.featurizer.word_arrays(self._read(words)).values())

    def _read(self, words: Sequence[str]) -> list[str]:
        if not "".join(words).isascii():
            words = list(map(self._splitter.plain_letters, words))
        return shortened(words)

    def predict[T](self, documents: Sequence[Sentences], read: Reader[T]) -> list[T]:
        """A result for each sentence of the documents, none of which may be empty."""
        sentences = list(chain.from_iterable(documents))
        if len(sentences) == 1 and not self._needs_documents:  # nothing to sort or pad
            lengths = np.array([len(sentences[0])])
            states = token_states(self, self._words(sentences[0]), {}, lengths, None)
            return list(read(self.decoding.decode(states, lengths)))
        jobs = list(self._jobs(documents, sentences))
        results: list[Any] = [None] * len(sentences)
        for done in _in_threads(
            lambda job: self._run_job(job[0], job[1], read), jobs, self.threads
        ):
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
            documents = [excerpt for document in documents for excerpt in excerpts(document)]
            sizes = np.array(list(map(len, documents)))  # in sentences
            firsts = starts_of(sizes)
            tokens = np.add.reduceat(lengths, firsts)
            # By length, so that where documents are single sentences, many can run together.
            order = np.argsort(-tokens, kind="stable")
            job = starts_of(tokens[order]) // self._document_job_tokens
            for own in np.split(order, np.flatnonzero(np.diff(job)) + 1):
                yield ranges(firsts[own], sizes[own]), [documents[each] for each in own]

    def _run_job[T](
        self, numbers: Array, documents: Sequence[Sentences], read: Reader[T]
    ) -> list[tuple[int, T]]:
        sentences = list(chain.from_iterable(documents))
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        vectors = self._words(list(chain.from_iterable(sentences)))
        text = Text.of(documents) if self._needs_documents else None
        if text:
            text.words = self._read(text.words)
        inputs = self.featurizer.token_inputs
        token_arrays = {name: each.for_tagging(text) for name, each in inputs.items() if text}
        mentions = text.mentions(text.sentences) if text and self._mixes else None
        states = token_states(self, vectors, token_arrays, lengths, mentions)
        results: list[tuple[int, T]] = []
        for block, decoded in self.decoding.decode_blocks(states, lengths):
            results += zip(numbers[block].tolist(), read(decoded), strict=True)
        return results

    def run(self, stage: str, *inputs: Array) -> Array:
        return self.run_stage(stage, *inputs)[0]

    def join(self, vectors: Sequence[Array]) -> Array:
        return np.concatenate(vectors, axis=1)

    def encode_sentences(self, vectors: Array, lengths: Array) -> Array:
        """(N, D) to (N, H). Only sentences of one length run together, so there is no padding."""
        if len(lengths) == 1:
            return self.run("encode", vectors[:, None])[:, 0]
        starts, states = starts_of(lengths), None
        for length in set(lengths.tolist()):
            same = starts[lengths == length]
            size = max(1, self._call_tokens // length)
            for first in range(0, len(same), size):
                positions = np.arange(length)[:, None] + same[first : first + size]
                block = self.run("encode", vectors.take(positions, 0))
                if states is None:
                    states = np.empty((len(vectors), block.shape[2]), np.float32)
                states[positions] = block
        assert states is not None
        return states


def _in_threads[T](work: Callable[[Any], T], jobs: Sequence[Any], threads: int) -> Iterable[T]:
    """Only several jobs get a pool, which costs little beside them. One that was kept between
    calls would not survive a fork."""
    if min(threads, len(jobs)) < 2:
        return map(work, jobs)
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, jobs))
