"""Which tags the labels allow for each token, where they do not fix one."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from ner_lightning.data.distant_labels import Matched
from ner_lightning.features.arrays import Array, ranges, starts_of
from ner_lightning.features.batch import Targets
from ner_lightning.search.decoded import Spans
from ner_lightning.search.labels import LabelSet
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Sentence
from ner_lightning.text.spans import Span, outermost

_AS_IOB2 = str.maketrans("ES", "IB")


def _numbered(
    sentences: Sequence[Sentence], spans: Sequence[Sequence[Span]], types: Sequence[str]
) -> Spans:
    """Each sentence's `spans`, over all the tokens. For the loss, a type that training lacks can
    only be O. The scores still count it."""
    number = {name: i for i, name in enumerate(types)}
    starts = starts_of(np.array([len(sentence.tokens) for sentence in sentences])).tolist()
    rows = (
        (offset + start, offset + end, number[label])
        for offset, own in zip(starts, spans, strict=True)
        for start, end, label in own
        if label in number and start < end
    )
    return Spans(*np.fromiter(rows, np.dtype((np.int64, 3))).T)


def match_weights(corpus: Corpus) -> Array | None:
    """(N,) as `Targets` has them, if a list of names has labelled any sentence."""
    if not any(isinstance(each, Matched) for each in corpus.documents):
        return None
    weights = (
        d.weights if isinstance(d, Matched) else [0] * sum(len(s.tokens) for s in d.sentences)
        for d in corpus.documents
    )
    return np.fromiter(chain.from_iterable(weights), np.float32)


class SplitTargets:
    """A split's gold tags (N,), and for each token the number of a set of further allowed tags."""

    def __init__(self, sentences: Sequence[Sentence], labels: LabelSet) -> None:
        self._sentences, self._labels = sentences, labels
        spans = _numbered(sentences, [outermost(each.spans) for each in sentences], labels.types)
        self.tags = labels.encode(spans, sum(len(each.tokens) for each in sentences))
        self._numbers: dict[tuple[frozenset[str], str, bool], int] = {}
        self._sets = [np.zeros(len(labels.tags), bool)]  # set 0 allows only the gold tag
        self._set_of = np.zeros(len(self.tags), np.int32)
        start = 0
        for sentence in sentences:
            end = start + len(sentence.tokens)
            if sentence.unknowns or sentence.unlabelled_types:
                self._mark(sentence, self.tags[start:end], self._set_of[start:end])
            start = end
        self._table = np.array(self._sets)

    def _mark(self, sentence: Sentence, tags: Array, sets: Array) -> None:
        if sentence.unlabelled_types:
            sets[tags == 0] = self._number(sentence.unlabelled_types, "BIES", outside=True)
        for start, end, label, roles in sentence.unknowns:
            if label in self._labels.types:
                sets[start:end] = self._number(frozenset([label]), roles, outside=False)
            else:  # anything, unless a model has since put an entity there
                anything = self._number(frozenset(self._labels.types), "BIES", outside=True)
                sets[start:end] = np.where(tags[start:end] == 0, anything, 0)

    def _number(self, types: frozenset[str], roles: str, outside: bool) -> int:
        if (types, roles, outside) not in self._numbers:
            prefixes = roles.translate(_AS_IOB2) if self._labels.scheme == "iob2" else roles
            inside = [tag[0] in prefixes and tag[2:] in types for tag in self._labels.tags[1:]]
            self._numbers[types, roles, outside] = len(self._sets)
            self._sets.append(np.array([outside, *inside]))
        return self._numbers[types, roles, outside]

    def spans_at(self, positions: Array) -> Array:
        """(G, 3) all the gold spans of some sentences, over their tokens laid end to end."""
        starts, ends, types = self._all_spans
        first, after = starts.searchsorted(positions), starts.searchsorted(positions, "right")
        own, places = ranges(first, after - first), np.arange(len(positions)).repeat(after - first)
        return np.stack([places, places + ends[own] - starts[own], types[own]], axis=1)

    @cached_property
    def _all_spans(self) -> Spans:
        spans = [sorted(each.spans) for each in self._sentences]
        return Spans(
            *map(np.ascontiguousarray, _numbered(self._sentences, spans, self._labels.types))
        )

    def at(self, positions: Array) -> Targets:
        tags, sets = self.tags[positions], self._set_of[positions]
        if not sets.any():
            return Targets(tags)
        allowed = self._table[sets]
        allowed[sets == 0, tags[sets == 0]] = True
        return Targets(tags, allowed)
