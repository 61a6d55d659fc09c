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
from ner_lightning.experiments.trials import SPLITS
from ner_lightning.features.arrays import Array
from ner_lightning.storage.run import RunFolder

_SCORES = [("dev", name) for name in ("accuracy", "precision", "recall", "f1")] + [("test", "f1")]


@dataclass
class Comparison:
    groups: list[Group]  # the best first
    ranked_by: str  # "dev", or "test" if the groups have no dev data in common
    baseline: Group
    differences: dict[str, dict[str, Difference]]  # by split, and then by group
    left_out: list[str]  # runs, each with its reason

    @classmethod
    def of(cls, runs: Sequence[RunFolder], baseline: str | None = None) -> Comparison:
        left_out, scored = [], []
        for run in runs:
            if not run.finished:
                left_out.append(
                    f"{run.shown}: " + (f"failed: {run.failure}" if run.failure else "unfinished")
                )
            elif run.metrics.keys().isdisjoint(SPLITS):
                left_out.append(f"{run.shown}: no dev split, and no test scores")
            else:
                scored.append(run)
        groups, surplus = group_runs(scored)
        if not groups:
            raise NerError("; ".join(["no finished runs to compare", *left_out]))
        left_out += surplus

        ranked_by = "dev" if _same_data(groups, "dev") else "test"
        if ranked_by == "dev":
            with_dev = [group for group in groups if group.data("dev")]
            for group in [group for group in groups if not group.data("dev")]:
                if not (_same_data(with_dev, "test") and _same_data([*with_dev, group], "test")):
                    groups.remove(group)
                    reason = "no dev split, and not the others' test data"
                    left_out += [f"{run.shown}: {reason}" for run in group.runs]
        else:
            _require_one_test(groups)
        groups.sort(key=lambda group: _rank(group, ranked_by))
        chosen = groups[0] if baseline is None else _find(groups, baseline)
        differences = {split: _differences(groups, chosen, split) for split in SPLITS}
        return cls(groups, ranked_by, chosen, differences, left_out)

    def table(self) -> list[list[str]]:
        """For people: a header, then percentages as mean ± standard deviation over seeds."""
        # Test scores stand side by side only if they are of the same test data.
        splits = ["dev"] * any(group.data("dev") for group in self.groups)
        splits += ["test"] * _same_data(self.groups, "test")
        scores = [(split, name) for split, name in _SCORES if split in splits]
        paired = [split for split in splits if self.differences[split]] or [self.ranked_by]
        names = [f"{split} {name.replace('f1', 'F1')}" for split, name in scores]
        names += [f"{split} F1 interval" for split in splits]
        names += ["parameters", "training", *(f"{split} F1 against baseline" for split in paired)]
        rows = [["settings", "seeds", *names]]
        for group in self.groups:
            unpaired = "baseline" if group is self.baseline else "-"
            rows.append(
                [
                    group.name,
                    str(len(group.trials)),
                    *(_spread(100 * group.values(*keys)) for keys in scores),
                    *(as_range(_interval(group.counts(split))) for split in splits),
                    f"{group.values('parameters').mean():,.0f}",
                    f"{group.values('training_seconds').mean():,.0f} s",
                    *(str(self.differences[split].get(group.name, unpaired)) for split in paired),
                ]
            )
        return rows

    def numbers(self) -> list[list[str | float]]:
        """For programs and spreadsheets: a header, then plain numbers between 0 and 1."""
        names = [f"{split}_{name}_{part}" for split, name in _SCORES for part in ("mean", "sd")]
        after = ["parameters", "training_seconds", "f1_difference", "low", "high"]
        after += ["test_f1_difference", "test_low", "test_high"]
        rows: list[list[str | float]] = [["settings", "seeds", *names, *after]]
        for group in self.groups:
            row: list[str | float] = [group.name, len(group.trials)]
            for values in (group.values(*keys) for keys in _SCORES):
                row += [
                    values.mean() if len(values) else "",
                    values.std(ddof=1) if len(values) > 1 else "",
                ]
            row += [group.values(key).mean() for key in after[:2]]
            for found in (self.differences[split].get(group.name) for split in SPLITS):
                row += [found.value, found.low, found.high] if found else ["", "", ""]
            rows.append(
                [round(float(cell), 6) if isinstance(cell, float) else cell for cell in row]
            )
        return rows

    def notes(self) -> list[str]:
        notes = [
            f"Ranked by {self.ranked_by} F1; ± is the standard deviation over seeds; "
            f"brackets hold {LEVEL:.0%} bootstrap intervals."
        ]
        if self.ranked_by == "test":
            notes.append(
                "The runs share no dev data. Choosing by test flatters the winner's score."
            )
        elif not all(group.data("dev") for group in self.groups):
            notes.append("Runs without dev scores come last, in the order of their test F1.")
        differences = [each for own in self.differences.values() for each in own.values()]
        if differences:
            notes.append("A difference's interval is paired over sentences or texts, and seeds.")
        folds = max(len(trial.runs) for group in self.groups for trial in group.trials.values())
        if folds > 1:
            notes.append(f"Dev scores pool {folds} folds.")
        if not all(each.reflects_seeds for each in differences):
            notes.append(
                "With one seed on each side it misses the luck of training, and is too narrow; "
                "sweep seed=1,2,3."
            )
        return notes + [f"Left out {reason}" for reason in self.left_out]

    def sweeps(self) -> dict[str, dict[str, Points]]:
        """For each number that was swept, lines of F1 along which only that number changes."""
        sweeps, split = {}, self.ranked_by
        for key in differing([group.settings for group in self.groups]):
            alike = defaultdict(list)
            for group in self.groups:
                if type(group.settings.get(key)) in (int, float) and group.data(split):
                    alike[repr([v for k, v in group.settings.items() if k != key])].append(group)
            lines: dict[str, Points] = {
                " ".join(p for p in line[0].name.split(" ") if not p.startswith(f"{key}=")): {
                    g.settings[key]: (100 * g.values(split, "f1")).tolist() for g in line
                }
                for line in alike.values()
                if len(line) > 1
            }
            if lines:
                sweeps[key] = lines
        return sweeps


def _same_data(groups: Sequence[Group], split: str) -> bool:
    """Whether some have scores on this split, and all of those on the same data."""
    return len({data for group in groups for data in group.data(split)}) == 1


def _require_one_test(groups: Sequence[Group]) -> None:
    first = groups[0]
    for other in [*groups[1:], first]:
        if not (first.data("test") and other.data("test") and _same_data([first, other], "test")):
            names = f"{first.runs[0].shown} and {other.runs[-1].shown}"
            problem = "the runs have different dev data, or none, "
            problem += f"and {names} were not scored on one test file"
            raise NerError(problem, "name only runs that share either, so that they can be paired")


def _rank(group: Group, split: str) -> tuple[bool, float]:
    """Groups without scores on this split come last, in the order of their test F1."""
    lacks = not group.data(split)
    return lacks, -group.values("test" if lacks else split, "f1").mean()


def _differences(groups: Sequence[Group], baseline: Group, split: str) -> dict[str, Difference]:
    """Of each other group that was scored on the baseline's data."""
    data, base = baseline.data(split), baseline.counts(split)
    return {
        group.name: paired_difference(_by_seed(group.counts(split)), _by_seed(base))
        for group in groups
        if group is not baseline and len(data) == 1 and group.data(split) == data
    }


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
