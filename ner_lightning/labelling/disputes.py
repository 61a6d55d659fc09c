"""The places where a model disagrees with the gold, and how sure of itself it is there.

A model is surer of its O tags than of its entities, even on a name that it has never seen. So, as
in confident learning, a tag's probability is judged against the others of its class: O, or entity.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.recognizers.base import Marginals, Recognizer, tokens_within
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.display import stretches
from ner_lightning.text.document import Sentence
from ner_lightning.text.spans import Span, outermost


class Dispute(NamedTuple):
    """Over `sentence.tokens[start:end]`. One side may have no span there."""

    sureness: float  # of the model's least sure tag there: the share of its class that is below it
    sentence: Sentence
    start: int
    end: int
    gold: list[Span]
    predicted: list[Span]


def find_disputes(recognizer: Recognizer, corpus: Corpus) -> Iterator[Dispute]:
    """It should not have trained on this corpus, or it will have learned its errors."""
    believed = list(recognizer.marginals(corpus.documents))
    nests = any(a.end > b.start for each in believed for a, b in pairwise(each.entities))
    for document, marginals, ranks in zip(
        corpus.documents, believed, _ranks(believed), strict=True
    ):
        document, found = document.beside(marginals.entities, recognizer.splitter)
        edges = set(marginals.offsets.ravel().tolist())
        for sentence, at, predicted in zip(
            document.sentences, document.offsets, found, strict=True
        ):
            gold = set(sentence.spans if nests else outermost(sentence.spans))
            disputed = sorted(gold.symmetric_difference(predicted))
            for place, _ in filter(itemgetter(1), stretches(range(len(at)), disputed)):
                start, end = place.start, place.stop
                spans = [span for span in disputed if span.start in place]
                # Some disagreements say nothing of the gold: it is partial there, or the model
                # has no way to give it, since it is nested or ends inside a token.
                own = [span for span in sentence.spans if start <= span.start < end]
                possible = all(
                    s in gold and {at[s.start][0], at[s.end - 1][1]} <= edges for s in own
                )
                if possible and all(map(sentence.can_judge, spans)):
                    tokens = tokens_within(marginals.offsets, at[start][0], at[end - 1][1])
                    sides = ([s for s in spans if s in side] for side in (gold, predicted))
                    yield Dispute(float(ranks[tokens].min(initial=1)), sentence, start, end, *sides)


def _ranks(believed: Sequence[Marginals]) -> list[Array]:
    """For each token of each document, the share of its class that has a lower certainty."""
    certainty = np.concatenate([each.certainty for each in believed])
    in_entity = [np.zeros(len(each.offsets), bool) for each in believed]
    for each, flags in zip(believed, in_entity, strict=True):
        for entity in each.entities:
            flags[tokens_within(each.offsets, entity.start, entity.end)] = True
    ranks, inside = np.empty(len(certainty)), np.concatenate(in_entity)
    for members in (inside, ~inside):
        own = certainty[members]
        ranks[members] = np.sort(own).searchsorted(own) / max(len(own), 1)
    return np.split(ranks, np.cumsum(list(map(len, in_entity)))[:-1])
