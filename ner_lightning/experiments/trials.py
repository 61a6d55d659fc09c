"""One seed's result for some settings: a run, or the folds of a cross-validation together."""

import hashlib
import json
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ner_lightning.errors import NerError
from ner_lightning.evaluation.scores import entity_scores
from ner_lightning.evaluation.units import sum_by_unit
from ner_lightning.features.arrays import Array
from ner_lightning.formats.lines import read_lines
from ner_lightning.storage.run import RunFolder
from ner_lightning.text.schemes import from_tags


@dataclass(frozen=True)
class ScoredUnits:
    data: str  # a fingerprint of the tokens and gold tags
    counts: Array  # (units, 3) correct, predicted and gold entities

    @classmethod
    def of(cls, run: RunFolder, split: str) -> "ScoredUnits":
        texts = run.predictions(split).with_suffix(".jsonl")
        found = cls._read_texts(texts) if texts.exists() else cls._read(run.predictions(split))
        if not run.counts(split).exists():  # runs of formats 1 and 2 have only their predictions
            return found
        try:
            counts = np.array(json.loads(run.counts(split).read_bytes()), int)
            return replace(found, counts=counts.reshape(found.counts.shape))
        except (ValueError, TypeError):
            raise _damaged(run.counts(split)) from None

    @classmethod
    def _read_texts(cls, path: Path) -> "ScoredUnits":
        digest, texts, pieces, counts = hashlib.sha256(), [], [], []
        try:
            for record in map(json.loads, read_lines(path, "utf-8")):
                digest.update(json.dumps([record["text"], record["gold"]]).encode())
                texts.append(text := record["text"])
                starts = [0, *(own[0][0] for own in record.get("token_offsets", [])[1:])]
                pieces += [[text[start:end]] for start, end in pairwise([*starts, len(text)])]
                wanted, found = (set(map(tuple, record[side])) for side in ("gold", "predicted"))
                counts.append(np.zeros((len(starts), 3), int))
                for column, spans in enumerate((wanted & found, found, wanted)):
                    for start, *_ in spans:
                        counts[-1][bisect_right(starts, start) - 1, column] += 1
            return cls(digest.hexdigest(), sum_by_unit(np.concatenate(counts), pieces, texts))
        except (ValueError, LookupError, TypeError):
            raise _damaged(path) from None

    @classmethod
    def _read(cls, path: Path) -> "ScoredUnits":
        digest, counts, rows = hashlib.sha256(), [], []
        for line in read_lines(path, "utf-8"):
            if line:
                rows.append(line.split(" "))
            elif set(map(len, rows)) == {3}:
                tokens, gold, predicted = zip(*rows, strict=True)
                digest.update(" ".join([*tokens, *gold, "\n"]).encode())
                wanted, found = set(from_tags(gold)), set(from_tags(predicted))
                counts.append((len(wanted & found), len(found), len(wanted)))
                rows = []
        if rows or not counts:
            raise _damaged(path)
        return cls(digest.hexdigest(), np.array(counts))


def _damaged(path: Path) -> NerError:
    return NerError(f"{path} is damaged; restore it, or leave its run out")


@dataclass
class Trial:
    runs: dict[int | None, RunFolder]  # by fold

    @cached_property
    def dev(self) -> ScoredUnits:
        """The folds' units, one after the other."""
        parts = [ScoredUnits.of(self.runs[fold], "dev") for fold in sorted(self.runs, key=str)]
        counts = np.concatenate([part.counts for part in parts])
        return ScoredUnits(" ".join(part.data for part in parts), counts)

    def value(self, *keys: str) -> float | None:
        """An entry of metrics.json. Dev scores pool the folds' counts; others are their mean."""
        found: list[Any] = [run.metrics for run in self.runs.values()]
        if keys[0] == "dev" and len(found) > 1:
            counts = (
                sum(each["dev"][k] for each in found) for k in ("correct", "predicted", "gold")
            )
            if keys[1] in (pooled := entity_scores(*counts)):
                return pooled[keys[1]]
        for key in keys:
            found = [each[key] for each in found if key in each]
        return float(np.mean(found)) if found else None
