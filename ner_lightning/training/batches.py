"""A split as arrays, and which of its sentences share a batch."""

from collections.abc import Callable, Sequence

import numpy as np

from ner_lightning.features.arrays import Array, ranges, starts_of
from ner_lightning.features.batch import Batch
from ner_lightning.features.text import Text
from ner_lightning.storage.model import SavedModel
from ner_lightning.tagging.long_texts import LONGEST_EXCERPT
from ner_lightning.text.corpus import Corpus
from ner_lightning.training.targets import SplitTargets, match_weights

_LONGEST_TRAINING_DOCUMENT = 1500  # tokens; a longer one trains in parts
_TOKENS_IN_A_SCORING_BATCH = 6000
_MOST_TOKENS_TO_RECASE_WHOLE = 500_000
_LEAST_CASED_SHARE = 0.2  # of tokens; text in a script without case would only be repeated


class EncodedSplit:
    """A corpus as arrays, made once.

    A *unit* is the sentences that must share a batch: one sentence, or a passage if the model
    looks across sentences. Recased copies are further units, after the corpus's own.
    """

    def __init__(
        self,
        corpus: Corpus,
        model: SavedModel,
        training: bool,
        casings: Sequence[tuple[Callable[[str], str], float]] = (),
    ) -> None:
        self.sentences, self._inputs = corpus.sentences, model.featurizer.token_inputs
        self._needs_spans = "classes" in model.architecture.decoder.options
        self._mixes = model.architecture.encoder.document_context
        documents = [[each.tokens for each in document.sentences] for document in corpus.documents]
        self.text = Text.of(documents, model.splitter.plain_letters)
        self._targets = SplitTargets(corpus.sentences, model.labels)
        self._match_weights = match_weights(corpus)
        self.tags = self._targets.tags  # (N,) without the copies
        self._originals = self.text.sentences  # for each sentence, the one that it is a copy of
        self._unit_sizes = self._find_units(training)  # in sentences
        self._pools = [(np.arange(len(self._unit_sizes)), len(self._unit_sizes))]
        if casings and self._has_case():
            self._add_copies(casings)

        text = self.text
        self._unit_starts = starts_of(self._unit_sizes)
        self.unit_tokens = np.add.reduceat(text.lengths, self._unit_starts)
        self._unit_widths = self.unit_tokens  # what padding has to even out
        for source in self._inputs.values():
            if (widths := source.widths(text)) is not None:
                self._unit_widths = np.add.reduceat(widths, text.starts[self._unit_starts])
        self.word_arrays = model.featurizer.word_arrays(text.words)
        self._lookups = {name: source.for_training(text) for name, source in self._inputs.items()}

    def _find_units(self, training: bool) -> Array:
        text = self.text
        if self._mixes:
            longest = _LONGEST_TRAINING_DOCUMENT if training else LONGEST_EXCERPT
            return np.array(list(map(len, text.passages(text.sentences, longest))))
        for source in self._inputs.values():
            if passages := source.passages(text):
                return np.array(list(map(len, passages)))
        return np.ones(len(text.lengths), int)

    def _has_case(self) -> bool:
        is_cased = np.array([word.lower() != word.upper() for word in self.text.words])
        return bool(is_cased[self.text.tokens].mean() > _LEAST_CASED_SHARE)

    def _add_copies(self, casings: Sequence[tuple[Callable[[str], str], float]]) -> None:
        """Each epoch draws its copies from a pool. The pool is the whole corpus where that is
        cheap, and otherwise just as many units as an epoch needs."""
        sizes, random = self._unit_sizes, np.random.default_rng(0)
        starts = starts_of(sizes)
        cheap = not self._inputs and len(self.tags) <= _MOST_TOKENS_TO_RECASE_WHOLE
        for rewrite, share in casings:
            if not (count := round(share * len(sizes))):
                continue
            units = np.arange(len(sizes)) if cheap else random.permutation(len(sizes))[:count]
            sentences = ranges(starts[units], sizes[units])
            self._pools.append((len(self._unit_sizes) + np.arange(len(units)), count))
            self.text = self.text.with_copies(sentences, sizes[units], rewrite)
            self._originals = np.concatenate([self._originals, sentences])
            self._unit_sizes = np.concatenate([self._unit_sizes, sizes[units]])

    @property
    def units(self) -> int:
        """The corpus's own, without copies."""
        return self._pools[0][1]

    @property
    def units_per_epoch(self) -> int:
        return sum(count for _, count in self._pools)

    @property
    def word_ids(self) -> Array:
        """(N,) of the corpus's own tokens."""
        return self.word_arrays["words"][self.text.tokens[: len(self.tags)], 0]

    def batch(self, units: Array) -> Batch:
        text, sentences = self.text, ranges(self._unit_starts[units], self._unit_sizes[units])
        distinct, word_index = np.unique(
            text.tokens[text.positions(sentences)], return_inverse=True
        )
        originals = self._originals[sentences]
        targets = self._targets.at(text.positions(originals))
        if self._needs_spans:
            targets.spans = self._targets.spans_at(text.positions(originals))
        if self._match_weights is not None:
            targets.match_weights = self._match_weights[text.positions(originals)]
        return Batch(
            word_arrays={name: array[distinct] for name, array in self.word_arrays.items()},
            word_index=word_index,
            token_arrays={name: look_up(sentences) for name, look_up in self._lookups.items()},
            lengths=text.lengths[sentences],
            mentions=text.mentions(sentences) if self._mixes else None,
            targets=targets,
            sentences=originals,
        )

    def sample(self) -> Batch:
        """A large batch, drawn from the corpus's own units."""
        order = np.random.default_rng(0).permutation(self.units)
        count = self.unit_tokens[order].cumsum().searchsorted(_TOKENS_IN_A_SCORING_BATCH) + 1
        return self.batch(order[:count])

    def shuffled(self, batches: int, seed: tuple[int, int]) -> list[Array]:
        """One epoch's units in so many batches. Unless they are documents they are bucketed by
        length, so that a batch needs little padding."""
        random = np.random.default_rng(seed)
        drawn = [random.permutation(pool)[:count] for pool, count in self._pools]
        order = random.permutation(np.concatenate(drawn)) if len(drawn) > 1 else drawn[0]
        if not self._mixes:
            order = order[np.argsort(self._unit_widths[order], kind="stable")]
        groups = np.array_split(order, batches)
        return [groups[i] for i in random.permutation(batches)]

    def for_scoring(self, by_length: bool) -> list[Array]:
        """All the units in large batches: bucketed by length, or else in the corpus's order."""
        order = np.argsort(self._unit_widths, kind="stable") if by_length else np.arange(self.units)
        batch = self.unit_tokens[order].cumsum() // _TOKENS_IN_A_SCORING_BATCH
        return np.split(order, np.flatnonzero(np.diff(batch)) + 1)
