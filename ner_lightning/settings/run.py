"""All the settings of a training run. `conf/config.yaml` explains them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from ner_lightning.settings.data import DataSettings, VectorSettings
from ner_lightning.settings.model import (
    DecoderSettings,
    EmbedderSettings,
    EncoderSettings,
    PartSettings,
    SearchSettings,
)
from ner_lightning.settings.rules import (
    POSITIVE,
    Count,
    Positive,
    Rate,
    Rule,
    Seed,
    Share,
    Weight,
    one_of,
    or_auto,
)

_EPOCHS = Rule("a whole number from 0, or -1 for no limit", lambda value: value >= -1)

FROM_PYTHON = "<python>"  # as `teacher`: it was an argument, and the run keeps its answers

Target = Mapping[str, object]  # `_target_` and its arguments, for Hydra's `instantiate`


@dataclass
class ObjectiveSettings(PartSettings):
    weight: Weight


@dataclass
class LossSettings(PartSettings):
    """The class is the objective for the tags. The other settings add objectives to it."""

    l2: Weight
    language_model: Weight
    extra: dict[str, ObjectiveSettings]


@dataclass
class OptimizerSettings:
    name: Annotated[str, one_of("sgd", "adagrad", "rmsprop", "adam", "adamw")]
    lr: Weight
    transformer_lr: Weight
    keeping_lr: Weight
    weight_decay: Weight
    momentum: Rate
    schedule: Annotated[str, one_of("constant", "step", "warmup_decay")]
    warmup: Rate


@dataclass
class TrainerSettings:
    """The arguments of Lightning's `Trainer` that a run looks at; `options` holds the others."""

    max_epochs: Annotated[int, _EPOCHS]
    accelerator: str
    devices: int | str | list[int]
    num_nodes: Positive
    strategy: str
    precision: int | str
    enable_progress_bar: bool
    enable_checkpointing: bool
    options: Mapping[str, object]

    @property
    def distributed(self) -> bool:
        one_device = self.devices == 1 or (
            isinstance(self.devices, list) and len(self.devices) == 1
        )
        return not one_device or self.num_nodes > 1


@dataclass
class AutoSpan:
    nested: Share | None
    sentences: Count


@dataclass
class Settings:
    model: str  # the preset's name
    seed: Seed
    threads: Annotated[int | str, or_auto(POSITIVE)]
    min_updates: Count
    early_stopping: Positive | None
    resume: str | None
    init_from: str | None
    keep_types: bool
    auto_span: AutoSpan
    teacher: str | None
    teacher_map: str | None
    teacher_encoder: str
    data: DataSettings
    vectors: VectorSettings
    embedder: EmbedderSettings
    encoder: EncoderSettings
    decoder: DecoderSettings
    search: SearchSettings
    loss: LossSettings
    optimizer: OptimizerSettings
    trainer: TrainerSettings
    callbacks: dict[str, Target]
    logger: dict[str, Target]

    @property
    def from_names(self) -> bool:
        """Whether the run's own model learns from a list's matches, as only a span decoder on a
        frozen encoder can. Any other model gets such a teacher."""
        data, embedder = self.data, self.embedder
        return bool(
            (data.gazetteer and data.unlabelled and not data.has_train and not self.teacher)
            and (embedder.transformer and embedder.frozen_layers)
            and (self.auto_span.nested is not None or self.decoder.name == "span")
        )
