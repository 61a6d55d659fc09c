"""Which sentences train together, and their arrays."""

from collections.abc import Callable, Iterator

import numpy as np

from ner_lightning.corpus.document import Corpus
from ner_lightning.features.arrays import Array, ranges
from ner_lightning.features.featurizer import WordArrays
from ner_lightning.features.text import Batch, Text
from ner_lightning.search.labels import Spans, flat_spans
from ner_lightning.tagging.saved import SavedModel

_LONGEST_TRAINING_DOCUMENT = 1500  # tokens; a longer one trains in parts
_DEV_TOKENS = 6000  # in a batch


class EncodedSplit:
    """A corpus as arrays, made once. A *unit* is the sentences that must share a batch: one
    sentence, or neighbours if the model uses context."""

    def __init__(self, corpus: Corpus, model: SavedModel, training: bool) -> None:
        documents = [[sentence.tokens for sentence in document] for document in corpus.documents]
        self.text = text = Text(documents, model.featurizer)
        self.words = model.featurizer(text.words)
        spans = flat_spans(corpus.sentences, model.types)
        # For the loss, a type that training lacks can only be O. The scores still count it.
        known = Spans(*(column[spans.types >= 0] for column in spans))
        self.tags = model.labels.encode(known, len(text.tokens))
        self._mixes = model.architecture["encoder"]["document_context"]
        sentences = np.arange(len(text.lengths))
        if self._mixes:
            longest = _LONGEST_TRAINING_DOCUMENT if training else len(text.tokens)
            firsts = [passage[0] for passage in text.passages(sentences, longest)]
        elif model.featurizer.pieces:
            firsts = [passage[0] for passage in text.passages(sentences)]
        else:
            firsts = sentences  # type: ignore[assignment]
        self._edges = np.append(firsts, len(sentences))
        self.unit_tokens = np.add.reduceat(text.lengths, firsts)
        self._widths = self.unit_tokens  # what padding has to even out
        if model.featurizer.pieces:
            counts = np.array(list(map(len, text.pieces)))[text.tokens]
            self._widths = np.add.reduceat(counts, text.starts[firsts])

    def batch(self, units: Array) -> tuple[Batch, Array]:
        """The arrays of some units, and the numbers of their sentences."""
        text, firsts = self.text, self._edges[units]
        sizes = self._edges[units + 1] - firsts
        sentences = ranges(firsts, sizes)
        positions = text.positions(sentences)
        distinct, word_index = np.unique(text.tokens[positions], return_inverse=True)
        windows = None
        if text.featurizer.pieces:
            passages = np.split(sentences, sizes.cumsum()[:-1])
            if self._mixes:  # the units are documents
                passages = [passage for unit in passages for passage in text.passages(unit)]
            windows = text.windows(passages)
        return Batch(
            WordArrays(*(array[distinct] for array in self.words)),
            word_index,
            text.lengths[sentences],
            self.tags[positions],
            text.mentions(sentences) if self._mixes else None,
            windows,
        ), sentences

    def shuffled(self, batches: int, seed: tuple[int, int]) -> list[Array]:
        """The units in so many batches; all but documents by length, to pad little."""
        random = np.random.default_rng(seed)
        order = random.permutation(len(self.unit_tokens))
        if not self._mixes:
            order = order[np.argsort(self._widths[order], kind="stable")]
        groups = np.array_split(order, batches)
        return [groups[i] for i in random.permutation(batches)]

    def in_order_of_length(self) -> list[Array]:
        order = np.argsort(self._widths, kind="stable")
        batch = self.unit_tokens[order].cumsum() // _DEV_TOKENS
        return np.split(order, np.flatnonzero(np.diff(batch)) + 1)


class Shard:
    """One process's share of the batches. The plan is drawn when iteration starts, so it
    depends on the epoch alone, and a resumed run sees the same batches."""

    def __init__(self, plan: Callable[[], list[Array]], count: int, rank: int, ranks: int) -> None:
        self.plan, self.rank, self.ranks = plan, rank, ranks
        self.size = -(-count // ranks)

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Array]:
        own = self.plan()[self.rank :: self.ranks]
        # Unequal counts would hang; an empty batch fills up without scoring anything twice.
        yield from own + [np.zeros(0, int)] * (self.size - len(own))
