"""Words to a hub model's word pieces, and the fixed table of their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from ner_lightning.errors import NerError, first_line
from ner_lightning.features.arrays import Array, starts_of
from ner_lightning.features.inputs import WordInput
from ner_lightning.text.spans import SURROGATE


class Pieces:
    """A hub tokenizer, applied one word at a time."""

    def __init__(self, definition: str) -> None:
        from tokenizers import Tokenizer  # most models have none, and start faster without it

        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
        framed = self._tokenizer.encode("a")
        inner = [i for i, special in enumerate(framed.special_tokens_mask) if not special]
        self.opening, self.closing = framed.ids[: inner[0]], framed.ids[inner[-1] + 1 :]
        self._placeholder = self._tokenizer.encode(" _", add_special_tokens=False).ids

    def split(self, words: Sequence[str]) -> list[list[int]]:
        """The pieces of each word; at least one, even for an invisible word."""
        spaced = [" " + SURROGATE.sub("\ufffd", word) for word in words]
        encode = self._tokenizer.encode
        return [encode(word, add_special_tokens=False).ids or self._placeholder for word in spaced]

    def split_text(self, text: str) -> tuple[list[int], Array]:
        """The pieces of a text, at least one, and (pieces, 2) where each starts and ends."""
        encoded = self._tokenizer.encode(SURROGATE.sub("\ufffd", text), add_special_tokens=False)
        if not encoded.ids:
            return self._placeholder[:1], np.array([[0, len(text)]])
        return encoded.ids, np.array(encoded.offsets)


def require_fitting_tokenizer(model: str, definition: str, rows: int) -> None:
    """`rows` is the length of the model's table of embeddings."""
    from tokenizers import Tokenizer

    remedy = "copy in the tokenizer files that it was trained with"
    try:
        tokenizer = Tokenizer.from_str(definition)
    except Exception as error:  # the library raises nothing narrower
        raise NerError(f"{model} has a bad tokenizer ({first_line(error)}); {remedy}") from error
    # Without its files, transformers makes a tokenizer of special tokens and at most a space.
    if tokenizer.get_vocab_size() - len(tokenizer.get_added_tokens_decoder()) <= 1:
        raise NerError(f"{model} has no tokenizer files, or empty ones; {remedy}")
    if (pieces := tokenizer.get_vocab_size(with_added_tokens=False)) > rows:
        raise NerError(f"{model} has embeddings for {rows} of its {pieces} word pieces; {remedy}")


@dataclass(frozen=True)
class SubwordTable(WordInput):
    """(W, D) a word's vector is the mean of its pieces' rows."""

    tokenizer: str  # its definition, as JSON
    table: Array

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(self.tokenizer)

    def __call__(self, words: Sequence[str]) -> Array:
        split = self.pieces.split(words)
        counts = np.array(list(map(len, split)))
        rows = self.table[list(chain.from_iterable(split))].astype(np.float32)
        return np.add.reduceat(rows, starts_of(counts)) / counts[:, None].astype(np.float32)
