"""The first layers of a hub encoder, frozen. Training and tagging run the same ONNX graph."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any, Self

import numpy as np
import regex

from ner_lightning.features.arrays import Array, similar_lengths, starts_of
from ner_lightning.features.inputs import Lookup, TokenInput, TrainingWords
from ner_lightning.features.pieces import Pieces
from ner_lightning.features.state_store import StateStore, shared_store, store_for_tagging
from ner_lightning.features.text import Text
from ner_lightning.features.windows import Passage, make_windows, run_windows
from ner_lightning.features.words import canonical
from ner_lightning.onnx_sessions import open_session, usable_cores

SCALED_BY_TOKEN = "scaled by token"  # the name of a graph in which windows can share a batch
_WORDS_PER_PASSAGE = 200  # a document's sentences are encoded together, up to about so many
_UNSPACED = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\uff01-\uff5e]")
_opening = Lock()


@dataclass(frozen=True)
class FrozenEncoder(TokenInput):
    """(N, D) in half precision: for each token, the mean state of the pieces that it overlaps."""

    tokenizer: str  # its definition, as JSON
    table: Array  # (pieces, D) the input embeddings, as 8-bit integers
    scales: Array  # (pieces,) what each row of the table is multiplied by
    graph: Array  # the bytes of the ONNX graph, from embeddings (B, T, D) to states (B, T, H)
    checksum: str  # of the graph
    width: int  # H
    window: int  # pieces
    context: int  # pieces by which the windows of a longer passage overlap
    spacing: str = "words"  # where the text had spaces: between "words", "marked", or "none"

    in_manifest = ("checksum", "width", "window", "context", "spacing")
    tokens_per_job = 1024

    def fitted(self, seen: TrainingWords) -> Self:
        spacing = "words"
        if seen.splitter and seen.splitter.characters:
            spacing = "marked" if seen.splitter.marks_spaces else "none"
        return self if spacing == self.spacing else replace(self, spacing=spacing)

    def __call__(self, text: Text) -> Array:
        states = np.empty((len(text.tokens), self.width), np.float16)
        store = store_for_tagging()
        for job in self._jobs(text):
            tokens = [self._tokens(text, sentences) for sentences in job]
            starts = [text.starts[sentences[0]] for sentences in job]
            rows = [states[at : at + len(each)] for at, each in zip(starts, tokens, strict=True)]
            if store:
                for own, place in zip(rows, self._stored(tokens, store), strict=True):
                    store.read(place, own)
            else:
                for own, computed in zip(rows, self._states(tokens), strict=True):
                    own[:] = computed
        return states

    def for_training(self, text: Text) -> Lookup:
        from tqdm import tqdm

        store = shared_store()
        places = np.empty(len(text.lengths), np.int64)  # of each sentence in the store
        row_bytes = self.width * np.dtype(np.float16).itemsize

        def compute(job: list[Array]) -> int:
            tokens = [self._tokens(text, sentences) for sentences in job]
            for sentences, place in zip(job, self._stored(tokens, store), strict=True):
                places[sentences] = place + starts_of(text.lengths[sentences]) * row_bytes
            return sum(map(len, tokens))

        bar = tqdm(desc="encoding", total=len(text.tokens), unit="token", leave=False, disable=None)
        with bar, ThreadPoolExecutor(usable_cores()) as pool:
            for count in pool.map(compute, self._jobs(text)):
                bar.update(count)

        def look_up(sentences: Array) -> tuple[Array]:
            lengths = text.lengths[sentences]
            states = np.empty((lengths.sum(), self.width), np.float16)
            for place, rows in zip(
                places[sentences], np.split(states, lengths.cumsum()[:-1]), strict=True
            ):
                store.read(place, rows)
            return (states,)

        return look_up

    def _jobs(self, text: Text) -> list[list[Array]]:
        """The text's passages, in groups of similar length."""
        passages = text.passages(text.sentences, _WORDS_PER_PASSAGE)
        lengths = np.array([text.lengths[sentences].sum() for sentences in passages])
        groups = similar_lengths(lengths, 2 * self.tokens_per_job, 2 * self.tokens_per_job)
        return [[passages[number] for number in group] for group in groups]

    def _tokens(self, text: Text, sentences: Array) -> list[str]:
        return [canonical(text.words[word]) for word in text.tokens[text.positions(sentences)]]

    def _stored(self, passages: Sequence[Sequence[str]], store: StateStore) -> list[int]:
        """Where each passage's states lie in the store."""
        settings = self.checksum, self.window, self.context, self.spacing
        keys = [hashlib.sha256(ascii((settings, each)).encode()).digest() for each in passages]
        new = {k: each for k, each in zip(keys, passages, strict=True) if k not in store.places}
        if new:
            for key, states in zip(new, self._states(list(new.values())), strict=True):
                store.add(key, states)
        return [store.places[key] for key in keys]

    def _states(self, passages: Sequence[Sequence[str]]) -> list[Array]:
        with _opening:  # or each thread would open a session of its own
            pieces, session = self._pieces, self._session

        def encode(ids: Array) -> Array:
            return session.run(None, {"embeddings": self.table[ids] * self.scales[ids, None]})[0]

        split, bounds, at = [], [], 0
        for written, starts, ends in map(self._as_text, passages):
            ids, offsets = pieces.split_text(written)
            split.append(Passage([[piece] for piece in ids], 0, len(ids)))
            # A token that the tokenizer drops, such as an invisible one, takes the next piece.
            firsts = np.minimum(offsets[:, 1].searchsorted(starts, "right"), len(ids) - 1)
            afters = np.maximum(offsets[:, 0].searchsorted(ends), firsts + 1)
            bounds.append(np.column_stack([firsts, afters]) + at)
            at += len(ids)
        # Some saved models hold a graph with one scale for a whole batch.
        alone = session.get_modelmeta().graph_name != SCALED_BY_TOKEN
        states = run_windows(encode, make_windows(pieces, split, self.window, self.context), alone)
        means = ([states[first:after].mean(0) for first, after in own] for own in bounds)
        return [np.clip(own, -6e4, 6e4).astype(np.float16) for own in means]

    def _as_text(self, tokens: Sequence[str]) -> tuple[str, Array, Array]:
        """The tokens as running text, which the encoder was trained on, and where each lies."""
        written, starts, ends = "", [], []
        for token in tokens:
            unspaced = _UNSPACED.match(token) and _UNSPACED.match(written[-1:])
            if not written or (self.spacing == "words" and not unspaced):
                token = " " + token.lstrip(" ")
            starts.append(len(written) + token.startswith(" "))
            written += token
            ends.append(len(written))
        return written, np.array(starts), np.array(ends)

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self.tokenizer)

    @cached_property
    def _session(self) -> Any:
        return open_session(self.graph.tobytes())
