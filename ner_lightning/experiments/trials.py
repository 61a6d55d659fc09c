"""One seed's result for some settings: a run, or the folds of a cross-validation together."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ner_lightning.errors import NerError
from ner_lightning.evaluation.counts import entity_scores
from ner_lightning.evaluation.evaluation import Evaluation, UnitCounts
from ner_lightning.evaluation.pairing import pair
from ner_lightning.evaluation.prediction_files import read_both
from ner_lightning.formats.options import ReadOptions
from ner_lightning.storage.run import RunFolder

SPLITS = ("dev", "test")
_COUNTS = ("correct", "predicted", "gold")


def stored_counts(run: RunFolder, split: str) -> UnitCounts:
    """Runs of formats 1 and 2 have only their predictions, which are scored as by `ner score`."""
    files = (run.counts(split), run.predictions(split).with_suffix(".jsonl"))
    path = next((each for each in files if each.exists()), run.predictions(split))
    try:
        if path == run.counts(split):
            stored = UnitCounts(**json.loads(path.read_bytes()))
            counts = np.array(stored.counts, int).reshape(1 + len(stored.types), -1, 3)
            return stored._replace(counts=counts)
        columns = ReadOptions(format="columns", separator="space", token_column="1")
        gold, predicted = read_both(str(path), columns)
    except NerError, ValueError, TypeError:
        raise NerError(f"{path} is damaged", "restore it, or leave its run out") from None
    gold, (recognizer,) = pair(gold, [predicted])
    found = Evaluation.run(recognizer, gold).unit_counts()
    # Columns hold no nested spans. The run's scores count them, so share them out over the units.
    totals = np.array([run.metrics[split][key] for key in _COUNTS])
    return found._replace(counts=found.counts * totals / np.maximum(found.counts[0].sum(0), 1))


@dataclass
class Trial:
    runs: dict[int | None, RunFolder]  # by fold

    @cached_property
    def counts(self) -> dict[str, list[UnitCounts]]:
        """Of each split that has scores. The folds share out dev, so there their units follow one
        another, for all types together. But each fold has the whole test split."""
        runs = [self.runs[fold] for fold in sorted(self.runs, key=str)]
        dev, test = (
            [stored_counts(run, split) for run in runs if split in run.metrics] for split in SPLITS
        )
        if dev:
            counts = np.concatenate([fold.counts[:1] for fold in dev], axis=1)
            dev = [UnitCounts(" ".join(fold.data for fold in dev), [], counts)]
        return {"dev": dev, "test": test}

    def value(self, *keys: str) -> float | None:
        """An entry of metrics.json. Dev scores pool the folds' counts; others are their mean."""
        found: list[Any] = [run.metrics for run in self.runs.values()]
        if keys[0] == "dev" and len(found) > 1:
            counts = (sum(each["dev"][key] for each in found) for key in _COUNTS)
            if keys[1] in (pooled := entity_scores(*counts)):
                return pooled[keys[1]]
        for key in keys:
            found = [each[key] for each in found if key in each]
        return float(np.mean(found)) if found else None
