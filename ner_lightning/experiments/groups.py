"""Runs that differ only by seed and fold, named by what sets them apart from the others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ner_lightning.evaluation.evaluation import UnitCounts
from ner_lightning.experiments.overrides import PATHS
from ner_lightning.experiments.trials import Trial
from ner_lightning.features.arrays import Array
from ner_lightning.settings.parsing import flatten
from ner_lightning.storage.run import RunFolder

# These change no result. Paths to the data count through what they held.
_IGNORED = (
    "seed",
    "data.fold",
    "threads",
    "trainer.enable_progress_bar",
    "data.dev",
    "data.test",
    "data.dir",
)


@dataclass
class Group:
    name: str
    settings: dict[str, Any]
    trials: dict[int, Trial]  # by seed

    @property
    def runs(self) -> list[RunFolder]:
        return [run for trial in self.trials.values() for run in trial.runs.values()]

    def counts(self, split: str) -> list[UnitCounts]:
        return [each for trial in self.trials.values() for each in trial.counts[split]]

    def data(self, split: str) -> set[str]:
        """The fingerprints of what its runs were scored on: none, one, or by mishap several."""
        return {each.data for each in self.counts(split)}

    def values(self, *keys: str) -> Array:
        """One entry of metrics.json for each seed that has it."""
        found = (trial.value(*keys) for trial in self.trials.values())
        return np.array([value for value in found if value is not None])


def group_runs(runs: Sequence[RunFolder]) -> tuple[list[Group], list[str]]:
    """The groups of finished runs; and the runs that are left out, each with its reason."""
    by_settings: dict[str, Group] = {}
    left_out = []
    for run in runs:
        settings, fold = _settings_that_matter(run), run.config["data"]["fold"]
        # A path may have moved, but each fold has its own data, so only the path unites folds.
        named_by_content = ("data.train",) if fold is None else ("training data",)
        key = repr(sorted((k, v) for k, v in settings.items() if k not in named_by_content))
        key += str(run.metrics.get("dev_data") if fold is None else "folds")
        if fold is not None:
            del settings["training data"]
        group = by_settings.setdefault(key, Group("", settings, {}))
        trial = group.trials.setdefault(run.config["seed"], Trial({}))
        if (first := trial.runs.setdefault(fold, run)) is not run:  # no new evidence
            left_out.append(f"{run.shown}: the same settings and seed as {first.shown}")
    groups = list(by_settings.values())
    left_out += _keep_shared_folds([trial for group in groups for trial in group.trials.values()])
    _name(groups)
    return groups, left_out


def _settings_that_matter(run: RunFolder) -> dict[str, Any]:
    flat = flatten(run.config)
    settings = {k: v for k, v in flat if k not in _IGNORED and not k.startswith("logger.")}
    if settings["data.train"] == str(run.records("train").absolute()):  # records from memory
        settings["data.train"] = None
    return settings | {"training data": run.metrics.get("train_data")}


def _keep_shared_folds(trials: list[Trial]) -> list[str]:
    """Systems can be paired only on the folds that all of them have finished."""
    shared = set.intersection(*(set(trial.runs) for trial in trials)) if trials else set()
    return [
        f"{trial.runs.pop(fold).shown}: other runs lack its fold"
        for trial in trials
        for fold in (trial.runs.keys() - shared if shared else ())
    ]


def _name(groups: list[Group]) -> None:
    """By what was typed, since one preset stands for many settings; then by whatever it takes."""
    typed = []
    for group in groups:
        pairs = (override.lstrip("+").partition("=") for override in group.runs[0].overrides)
        typed.append({key: value.strip("'") for key, _, value in pairs if key not in _IGNORED})
    keys = list(dict.fromkeys(["model", *(key for each in typed for key in each)]))
    shown = [
        {
            key: group.settings.get(key, own.get(key, group.settings.get(f"{key}.name")))
            for key in keys
        }
        for group, own in zip(groups, typed, strict=True)
    ]
    varied = differing(shown)
    for group, values in zip(groups, shown, strict=True):
        group.name = label(values, varied) or f"model={group.settings.get('model')}"
    for alike in _namesakes(groups):
        apart = differing([group.settings for group in alike])
        for group in alike:
            group.name = f"{group.name} {label(group.settings, apart)}".rstrip()
    for group in chain.from_iterable(_namesakes(groups)):
        group.name += f" ({group.runs[0].shown})"


def _namesakes(groups: list[Group]) -> list[list[Group]]:
    by_name = defaultdict(list)
    for group in groups:
        by_name[group.name].append(group)
    return [alike for alike in by_name.values() if len(alike) > 1]


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if len({repr(each.get(key)) for each in settings}) > 1]


def label(settings: Mapping[str, Any], keys: Sequence[str]) -> str:
    values = {key: settings[key] for key in keys if settings.get(key) is not None}
    values |= {k: int(v) for k, v in values.items() if isinstance(v, float) and v.is_integer()}
    return " ".join(f"{k}={Path(str(v)).name if k in PATHS else v}" for k, v in values.items())
