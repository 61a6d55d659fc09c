"""The settings that say what a run reads. `conf/config.yaml` explains them."""

from dataclasses import dataclass
from typing import Annotated, Any

from ner_lightning.settings.parsing import as_list, parse
from ner_lightning.settings.rules import (
    POSITIVE,
    Count,
    Positive,
    Rate,
    Rule,
    Seed,
    Share,
    one_of,
    or_auto,
)


@dataclass
class Download:
    url: str
    sha256: str | None


@dataclass
class TrainFile:
    path: str
    types: list[str] | None  # the only types that it labels; None for all


@dataclass
class AutoBatch:
    steps: Positive
    least: Positive
    most: Positive


@dataclass
class Recase:
    lower: Share
    upper: Share
    title: Share


@dataclass
class DataSettings:
    name: str
    train: Any  # a file, or a list of files and of {path: FILE, types: [...]}; see `train_files`
    dev: str | None
    test: str | None
    dir: str | None
    unlabelled: Any  # a file, or a list of files
    field: str | None
    gazetteer: str | None
    rules: str | None
    files: dict[str, list[str]]
    download: dict[str, Download] | None
    source: str
    dev_fraction: Rate
    dev_from: Annotated[str, one_of("random", "end")]
    fold: Count | None
    folds: Annotated[int, Rule("a whole number from 2", lambda value: value >= 2)]
    seed: Seed
    split_version: Annotated[int, one_of(1, 2, 3)]
    limit: Positive | None
    recase: Recase
    batch_size: Annotated[int | str, or_auto(POSITIVE)]
    auto_batch: AutoBatch
    language: str
    encoding: str
    format: str
    separator: str | None
    token_column: str | None
    tag_column: str | None
    labels: Any  # a list of names, the same with commas between, or a file of them
    offsets: str
    keep_unannotated: bool
    skip_bad_records: bool

    @property
    def train_files(self) -> list[TrainFile]:
        return [
            parse(TrainFile, each, "data.train")
            if isinstance(each, dict)
            else TrainFile(each, None)
            for each in as_list(self.train)
        ]

    @property
    def has_train(self) -> bool:
        """Whether there are labelled sentences to train on."""
        return bool(self.train or self.dir or self.download or self.name == "sample")

    @property
    def unlabelled_files(self) -> list[str]:
        return as_list(self.unlabelled)


@dataclass
class VectorSettings:
    path: str | None
    member: str | None
    limit: Positive | None
    finetune: bool
    url: str | None
    sha256: str | None
