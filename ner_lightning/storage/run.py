"""A run's folder: what lies where in it."""

import copy
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ner_lightning.errors import NerError
from ner_lightning.settings.model import GROUPS
from ner_lightning.storage.model import read_manifest
from ner_lightning.storage.old_settings import upgrade_run


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = path = Path(path)
        self.model = path / "model"
        self.metrics_file = path / "metrics.json"
        self.checkpoint = path / "checkpoints" / "last.ckpt"
        self.config_file = path / ".hydra" / "config.yaml"
        self.overrides_file = path / ".hydra" / "overrides.yaml"
        self.teacher = path / "teacher"  # the run that it trains to label data.unlabelled
        self.given_teacher = path / ".hydra" / "teacher"  # a copy of one that came from memory
        self.answers = path / "answers.jsonl"  # what any slower teacher has said of each text
        self.names = path / "names.csv"  # data.gazetteer, and the phrases that it has led to
        self.failure_file = path / "failure.txt"

    def records(self, split: str) -> Path:
        """Where a split that was given in memory is kept."""
        return self.path / ".hydra" / f"{split}.json"

    def predictions(self, split: str) -> Path:
        return self.path / "predictions" / f"{split}.conll"

    def counts(self, split: str) -> Path:
        """Correct, predicted and gold entities for each unit that an interval resamples."""
        return self.path / "predictions" / f"{split}-counts.json"

    @property
    def shown(self) -> str:
        return as_typed(self.path)

    @property
    def has_begun(self) -> bool:
        """A job that failed before it had a model has not: its settings may yet be mended."""
        return self.config_file.is_file() and (self.model.exists() or not self.failure)

    @property
    def finished(self) -> bool:
        return self.metrics_file.is_file()

    @property
    def failure(self) -> str | None:
        if not self.failure_file.is_file():
            return None
        return self.failure_file.read_text("utf-8").partition("\n")[0]

    @property
    def from_older_release(self) -> bool:
        return bool(self.config["data"]["split_version"] < 3)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The stored settings as plain containers, with any that they lack filled in."""
        try:
            return upgrade_run(self._read(self.config_file, dict))
        except KeyError, TypeError, AttributeError:
            raise _damaged(self.config_file) from None

    def config_to_resume(self) -> dict[str, Any]:
        """A copy of `config`. Format 1 stored the preset's parts there even where it took those
        of `init_from`, so only its model has the right ones."""
        config = copy.deepcopy(self.config)
        if config["init_from"] and config["data"]["split_version"] == 1 and not self.finished:
            architecture = read_manifest(self.model)["architecture"]
            config |= {group: architecture[group] for group in GROUPS}
        return config

    @cached_property
    def overrides(self) -> list[str]:
        return list(self._read(self.overrides_file, list))

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return dict(self._read(self.metrics_file, dict))

    def _read(self, path: Path, expected: type) -> Any:
        try:
            content = (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_bytes())
        except OSError, ValueError, yaml.YAMLError:
            content = None
        if not isinstance(content, expected):
            raise _damaged(path)
        return content


def as_typed(path: str | Path) -> str:
    """A path as a user would type it."""
    path = Path(path).absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _damaged(path: Path) -> NerError:
    return NerError(f"{path} is missing or damaged; restore it, or train the run again")
