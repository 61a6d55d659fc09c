"""Bounds on what the network sees at once, so that memory does not grow with a text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ner_lightning.tagging.results import ScoredSpan
from ner_lightning.text.document import Tokens

LONGEST_SENTENCE = 5000  # tokens; a longer one is tagged in pieces
_PIECE = 500  # short enough for several to be scored together
LONGEST_EXCERPT = 10_000  # tokens that may serve as each other's context
_WORD_END = 128  # characters that the network reads at each end of a longer word

ScoredTagging = tuple[list[ScoredSpan], float]  # one way to tag a sentence, and its probability


def excerpts(sentences: Iterable[Tokens]) -> Iterator[list[Tokens]]:
    """A document's sentences in runs of bounded length. Most documents are one run."""
    excerpt: list[Tokens] = []
    total = 0
    for tokens in sentences:
        if excerpt and total + len(tokens) > LONGEST_EXCERPT:
            yield excerpt
            excerpt, total = [], 0
        excerpt.append(tokens)
        total += len(tokens)
    if excerpt:
        yield excerpt


def shortened(words: Sequence[str]) -> list[str]:
    """Words as the network reads them. An endless one could be millions of subwords."""
    return [
        word if len(word) <= 2 * _WORD_END else word[:_WORD_END] + word[-_WORD_END:]
        for word in words
    ]


def piece_edges(tokens: Tokens) -> list[int]:
    """Where each piece of a sentence starts, and then the sentence's end."""
    edges = [0]
    while len(tokens) > LONGEST_SENTENCE and len(tokens) - edges[-1] > _PIECE:
        places = range(edges[-1] + _PIECE, edges[-1] + _PIECE // 2, -1)
        edges.append(next((place for place in places if _is_plain(tokens, place)), places[0]))
    return [*edges, len(tokens)] if len(tokens) else edges


def _is_plain(tokens: Tokens, place: int) -> bool:
    """Whether a cut here is unlikely to be in a name: it follows a comma, or no capital is near."""
    is_lower = all(token.islower() for token in tokens[place - 2 : place + 2])
    return is_lower or tokens[place - 1] in ",，、،"


# Each of these makes a sentence's result from those of its pieces, given where the pieces start.


def join_tokens[T](pieces: Sequence[list[T]], _starts: Sequence[int]) -> list[T]:
    return [each for piece in pieces for each in piece]


def join_spans(pieces: Sequence[list[ScoredSpan]], starts: Sequence[int]) -> list[ScoredSpan]:
    return [
        ScoredSpan(offset + start, offset + end, label, confidence)
        for spans, offset in zip(pieces, starts, strict=True)
        for start, end, label, confidence in spans
    ]


def join_marginals(pieces: Sequence[list[Any]], starts: Sequence[int]) -> list[Any]:
    spans, arrays = zip(*pieces, strict=True)
    return [join_spans(spans, starts), np.concatenate(arrays, axis=1)]


def join_taggings(
    pieces: Sequence[list[ScoredTagging]], starts: Sequence[int]
) -> list[ScoredTagging]:
    """Only the best. Among so many tokens, the next ones would differ from it in one entity."""
    spans, probabilities = zip(*(taggings[0] for taggings in pieces), strict=True)
    return [(join_spans(spans, starts), math.prod(probabilities))]
