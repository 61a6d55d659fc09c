"""The findings of a comparison: a ranked table, differences, and what was swept."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ner_lightning.errors import NerError
from ner_lightning.evaluation.evaluation import UnitCounts
from ner_lightning.evaluation.plots import Points
from ner_lightning.evaluation.score_tables import as_range
from ner_lightning.evaluation.significance import (
    LEVEL,
    Difference,
    interval,
    paired_difference,
    resampled_f1,
)
from ner_lightning.experiments.groups import Group, differing, group_runs
from ner_lightning.features.arrays import Array
from ner_lightning.storage.run import RunFolder

_SCORES = [("dev", name) for name in ("accuracy", "precision", "recall", "f1")] + [("test", "f1")]


@dataclass
class Comparison:
    groups: list[Group]  # the best on dev first
    baseline: Group
    differences: dict[str, Difference]  # by group
    left_out: list[str]  # runs, each with its reason

    @classmethod
    def of(cls, runs: Sequence[RunFolder], baseline: str | None = None) -> "Comparison":
        left_out = [
            f"{run.shown}: " + (f"failed: {run.failure}" if run.failure else "unfinished")
            for run in runs
            if not run.finished
        ]
        finished = [run for run in runs if run.finished]
        left_out += [f"{run.shown}: no dev split" for run in finished if "dev" not in run.metrics]
        groups, surplus = group_runs([run for run in finished if "dev" in run.metrics])
        if not groups:
            raise NerError("; ".join(["no finished runs to compare", *left_out]))
        left_out += surplus
        trials = (trial for group in groups for trial in group.trials.values())
        by_data = {trial.dev.data: next(iter(trial.runs.values())) for trial in trials}
        if len(by_data) > 1:
            first, second, *_ = by_data.values()
            problem = f"{first.shown} and {second.shown} were scored on different dev data"
            raise NerError(problem, "name only runs that share theirs, so that they can be paired")
        groups.sort(key=lambda group: -group.values("dev", "f1").mean())
        chosen = groups[0] if baseline is None else _find(groups, baseline)
        counts = {each.name: _by_seed(each.counts("dev")) for each in groups}
        base = counts.pop(chosen.name)
        differences = {name: paired_difference(own, base) for name, own in counts.items()}
        return cls(groups, chosen, differences, left_out)

    def table(self) -> list[list[str]]:
        """For people: a header, then percentages as mean ± standard deviation over seeds."""
        # Test scores stand side by side only if they are of the same test data.
        tests = {run.metrics.get("test_data") for group in self.groups for run in group.runs}
        scores = _SCORES if len(tests - {None}) == 1 else _SCORES[:-1]
        names = [f"{split} {name.replace('f1', 'F1')}" for split, name in scores]
        intervals = [split for split, name in scores if name == "f1"]
        names += [f"{split} F1 interval" for split in intervals]
        rows = [["settings", "seeds", *names, "parameters", "training", "dev F1 against baseline"]]
        for group in self.groups:
            rows.append(
                [
                    group.name,
                    str(len(group.trials)),
                    *(_spread(100 * group.values(*keys)) for keys in scores),
                    *(as_range(_interval(group.counts(split))) for split in intervals),
                    f"{group.values('parameters').mean():,.0f}",
                    f"{group.values('training_seconds').mean():,.0f} s",
                    str(self.differences.get(group.name, "baseline")),
                ]
            )
        return rows

    def numbers(self) -> list[list[str | float]]:
        """For programs and spreadsheets: a header, then plain numbers between 0 and 1."""
        names = [f"{split}_{name}_{part}" for split, name in _SCORES for part in ("mean", "sd")]
        after = ["parameters", "training_seconds", "f1_difference", "low", "high"]
        rows: list[list[str | float]] = [["settings", "seeds", *names, *after]]
        for group in self.groups:
            row: list[str | float] = [group.name, len(group.trials)]
            for values in (group.values(*keys) for keys in _SCORES):
                row += [
                    values.mean() if len(values) else "",
                    values.std(ddof=1) if len(values) > 1 else "",
                ]
            row += [group.values(key).mean() for key in after[:2]]
            found = self.differences.get(group.name)
            row += [found.value, found.low, found.high] if found else ["", "", ""]
            rows.append(
                [round(float(cell), 6) if isinstance(cell, float) else cell for cell in row]
            )
        return rows

    def notes(self) -> list[str]:
        notes = [
            "Ranked by dev F1; ± is the standard deviation over seeds; "
            f"brackets hold {LEVEL:.0%} bootstrap intervals."
        ]
        if self.differences:
            notes.append("A difference's interval is paired over sentences or texts, and seeds.")
        if (folds := len(next(iter(self.baseline.trials.values())).runs)) > 1:
            notes.append(f"Dev scores pool {folds} folds.")
        if not all(each.reflects_seeds for each in self.differences.values()):
            notes.append(
                "With one seed on each side it misses the luck of training, and is too narrow; "
                "sweep seed=1,2,3."
            )
        return notes + [f"Left out {reason}" for reason in self.left_out]

    def sweeps(self) -> dict[str, dict[str, Points]]:
        """For each number that was swept, lines of dev F1 along which only that number changes."""
        sweeps = {}
        for key in differing([group.settings for group in self.groups]):
            alike = defaultdict(list)
            for group in self.groups:
                if type(group.settings.get(key)) in (int, float):
                    alike[repr([v for k, v in group.settings.items() if k != key])].append(group)
            lines: dict[str, Points] = {
                " ".join(p for p in line[0].name.split(" ") if not p.startswith(f"{key}=")): {
                    g.settings[key]: (100 * g.values("dev", "f1")).tolist() for g in line
                }
                for line in alike.values()
                if len(line) > 1
            }
            if lines:
                sweeps[key] = lines
        return sweeps


def _by_seed(runs: Sequence[UnitCounts]) -> Array:
    """(seeds, units, 3) of all types together."""
    return np.stack([each.counts[0] for each in runs])


def _interval(runs: Sequence[UnitCounts]) -> list[float] | None:
    """Of their mean F1, over the choice of sentences."""
    same_data = len({each.data for each in runs}) == 1
    return interval(resampled_f1(_by_seed(runs)).mean(1)) if same_data else None


def _spread(values: np.ndarray) -> str:
    if not len(values):
        return "-"
    return f"{values.mean():.2f}" + (f" ± {values.std(ddof=1):.2f}" if len(values) > 1 else "")


def _find(groups: list[Group], baseline: str) -> Group:
    """By name, by words of the name, or by one of its runs' folders."""
    words = set(baseline.split())
    for matches in (
        lambda group: group.name == baseline,
        lambda group: words <= {*group.name.split(), *group.name.replace("=", " ").split()},
        lambda group: any(run.path.resolve() == Path(baseline).resolve() for run in group.runs),
    ):
        if len(found := list(filter(matches, groups))) == 1:
            return found[0]
    names = "; ".join(group.name for group in groups)
    raise NerError(f"--baseline {baseline} does not name one group; choose from: {names}")
