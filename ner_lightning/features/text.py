"""Documents as arrays of word numbers."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, count

import numpy as np

from ner_lightning.features.arrays import Array, ranges, starts_of
from ner_lightning.features.words import canonical
from ner_lightning.text.document import Tokens


def number_words(tokens: Iterable[str]) -> tuple[list[str], Array]:
    """The distinct words, and each token's place among them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    places = np.fromiter(map(numbers.__getitem__, tokens), np.int32)
    return list(numbers), places


class Text:
    """Documents of non-empty sentences. Sentences are numbered through all the documents, and
    their N tokens are laid end to end."""

    def __init__(self, words: list[str], tokens: Array, lengths: Array, sizes: Array) -> None:
        self.words = words  # distinct
        self.tokens = tokens  # (N,) each token's place in `words`
        self.lengths = lengths  # the tokens in each sentence
        self.sizes = sizes  # the sentences in each document
        self.starts = starts_of(lengths)
        self.document = np.repeat(np.arange(len(sizes)), sizes)  # of each sentence

    @classmethod
    def of(cls, documents: Sequence[Sequence[Tokens]], read: Callable[[str], str] = str) -> Text:
        """`read` turns a token into the word that a model reads."""
        sentences = list(chain.from_iterable(documents))
        lengths, sizes = (np.array(list(map(len, each))) for each in (sentences, documents))
        written, tokens = number_words(chain.from_iterable(sentences))
        words, numbers = number_words(map(read, written))
        return cls(words, numbers[tokens], lengths, sizes)

    def with_copies(self, sentences: Array, sizes: Array, rewrite: Callable[[str], str]) -> Text:
        """This text, then some of its sentences with each word rewritten, as new documents."""
        distinct, places = np.unique(self.tokens[self.positions(sentences)], return_inverse=True)
        rewritten = (rewrite(self.words[word]) for word in distinct.tolist())
        words, numbers = number_words(chain(self.words, rewritten))
        return Text(
            words,
            np.concatenate([self.tokens, numbers[len(self.words) :][places]]),
            np.concatenate([self.lengths, self.lengths[sentences]]),
            np.concatenate([self.sizes, sizes]),
        )

    @property
    def sentences(self) -> Array:
        return np.arange(len(self.lengths))

    def positions(self, sentences: Array) -> Array:
        return ranges(self.starts[sentences], self.lengths[sentences])

    def passages(self, sentences: Array, max_tokens: int) -> list[Array]:
        """Cut sentences where their document changes, and then into about equal parts."""
        passages = []
        changes = (np.diff(self.document[sentences]) != 0) | (np.diff(sentences) != 1)
        for own in np.split(sentences, np.flatnonzero(changes) + 1):
            lengths = self.lengths[own]
            parts = math.ceil(lengths.sum() / max_tokens)
            middles = starts_of(lengths) + lengths // 2
            part = middles * parts // lengths.sum()
            passages += np.split(own, np.flatnonzero(np.diff(part)) + 1)
        return passages

    def mentions(self, sentences: Array) -> Array:
        """(N,) numbers below N, equal for tokens with one lower-cased word and one document."""
        documents = np.repeat(self.document[sentences], self.lengths[sentences])
        words = self._lowercased[self.tokens[self.positions(sentences)]]
        return np.unique(documents * len(self.words) + words, return_inverse=True)[1]

    @cached_property
    def document_edges(self) -> Array:
        """(documents + 1,) the first token of each document, and then the number of tokens."""
        return np.append(self.starts[starts_of(self.sizes)], len(self.tokens))

    @cached_property
    def _lowercased(self) -> Array:
        return number_words(canonical(word).lower() for word in self.words)[1]
