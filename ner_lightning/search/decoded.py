"""What every decoder returns: spans, and how likely they are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Span, outermost


class Spans(NamedTuple):
    """Entities over flat token positions, in the order of their starts."""

    starts: Array
    ends: Array
    types: Array


class Decoded(ABC):
    """A block of B sentences that a decoder has scored. Their N tokens are laid end to end."""

    lengths: Array  # (B,)
    starts: Array  # (B,)
    types: Sequence[str]

    @abstractmethod
    def best(self, with_probabilities: bool = False) -> Spans:
        """The entities. `with_probabilities` says that theirs will be asked for next."""

    @abstractmethod
    def n_best(self, n: int) -> tuple[list[Spans], Array]:
        """Each sentence's likeliest sets of entities, rank by rank, and (n, B) their
        probabilities. Where a short sentence has fewer, those are NaN."""

    @abstractmethod
    def span_probabilities(self, spans: Spans) -> Array:
        """The probability of exactly each span, with its type."""

    @abstractmethod
    def entity_probabilities(self) -> Array:
        """(N,) the probability that each token lies in an entity."""

    @abstractmethod
    def certainty(self) -> Array:
        """(N,) the probability that the best entities are right about each token."""

    def by_sentence[T](
        self, spans: Spans, make: Callable[..., T], *values: Iterable[object]
    ) -> list[list[T]]:
        """For each sentence, `make(start, end, type, *values)` of its spans, over its tokens."""
        sentences = self.starts.searchsorted(spans.starts, "right") - 1
        offsets = self.starts[sentences]
        starts, ends = (spans.starts - offsets).tolist(), (spans.ends - offsets).tolist()
        labels = map(self.types.__getitem__, spans.types.tolist())
        made = map(make, starts, ends, labels, *values, strict=True)
        counts = np.bincount(sentences, minlength=len(self.lengths)).tolist()
        return [list(islice(made, count)) for count in counts]

    def iob2(self) -> list[list[str]]:
        """Each sentence's tags. Of nested entities they hold the outermost."""
        found = zip(self.by_sentence(self.best(), Span), self.lengths.tolist(), strict=True)
        return [to_tags(outermost(spans), length) for spans, length in found]
