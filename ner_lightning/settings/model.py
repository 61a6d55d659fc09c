"""The settings of a model's parts. A saved model stores them; `conf/config.yaml` explains them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from ner_lightning.settings.rules import (
    COUNT,
    RATE,
    Count,
    Nonlinearity,
    Positive,
    Rate,
    Weight,
    one_of,
    or_auto,
)

GROUPS = ("embedder", "encoder", "decoder", "search")  # that a run and its model both have


@dataclass
class PartSettings:
    """Chooses a class. `options` are the keys that only this class has: its constructor's
    signature is their schema, and `Part.build` checks them against it."""

    name: str
    class_name: str
    options: Mapping[str, object]


@dataclass
class EmbedderSettings:
    name: str
    word: bool
    features: bool
    characters: bool
    subwords: str | None
    transformer: str | None
    extra: dict[str, PartSettings]
    lowercase: bool
    word_size: Positive
    shape_size: Count
    affix_size: Count
    character_size: Positive
    character_filters: Positive
    subword_size: Positive
    frozen_layers: Annotated[int | str, or_auto(COUNT)]
    frozen_size: Positive
    gazetteer_size: Positive
    window: Positive
    context: Count
    projection: Count
    word_dropout: Annotated[float | str, or_auto(RATE)]
    character_dropout: Annotated[float | str, or_auto(RATE)]
    dropout: Rate


@dataclass
class EncoderSettings(PartSettings):
    hidden_size: Positive
    layers: Count
    nonlinearity: Nonlinearity
    dropout: Rate
    attention_heads: Count
    document_context: bool
    skip: bool


@dataclass
class DecoderSettings(PartSettings):
    scheme: Annotated[str, one_of("bioes", "iob2")]
    hidden_layers: Count
    hidden_size: Positive
    nonlinearity: Nonlinearity


@dataclass
class SearchSettings:
    method: Annotated[str, one_of("auto", "greedy", "viterbi", "beam")]
    width: Positive


@dataclass
class Architecture:
    embedder: EmbedderSettings
    parts: dict[str, PartSettings]  # of the embedder, in the order in which their outputs join
    encoder: EncoderSettings
    decoder: DecoderSettings
    search: SearchSettings


@dataclass
class LatticeSettings:
    """How a search reads a decoder's scores. The decoder states it, and a saved model keeps it,
    so that tagging needs neither the decoder's class nor torch."""

    kind: Annotated[str, one_of("softmax", "crf", "prior", "history", "recurrent", "span")]
    order: Positive = 1  # of a history
    backward: bool = False
    alpha: Weight = 0.0  # of the prior
