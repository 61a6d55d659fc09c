"""A model's inputs together."""

from collections.abc import Mapping, Sequence

from ner_lightning.features.arrays import Array
from ner_lightning.features.inputs import Input, TokenInput, TrainingWords, WordInput
from ner_lightning.features.words import canonical


class Featurizer:
    def __init__(self, inputs: Mapping[str, Input]) -> None:
        """`inputs` has one input for each part of the embedder, under the part's name."""
        self.inputs = dict(inputs)
        self.word_inputs = {k: each for k, each in inputs.items() if isinstance(each, WordInput)}
        self.token_inputs = {k: each for k, each in inputs.items() if isinstance(each, TokenInput)}

    def fitted(self, seen: TrainingWords) -> Featurizer:
        return Featurizer({name: each.fitted(seen) for name, each in self.inputs.items()})

    def word_arrays(self, tokens: Sequence[str]) -> dict[str, Array]:
        """An array (W, ...) from each word-level input."""
        words = list(map(canonical, tokens))
        return {name: each(words) for name, each in self.word_inputs.items()}
