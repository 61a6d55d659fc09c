"""Cross-validation, and the intervals around scores."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from ner_lightning import load_settings
from ner_lightning.data.splits import load_splits
from ner_lightning.evaluation.significance import f1_of, interval, resampled_f1
from ner_lightning.training import export
from tests.tiny import SAMPLE, SMALL, assert_refused, ner, write_corpus


def test_folds_share_out_whole_documents_and_train_on_none_of_their_text():
    sentences = [f"s{i}/B-X ./O" if i % 20 else "Heading/O" for i in range(100)]
    write_corpus(Path("a.conll"), sentences, document_size=5)
    held = []
    for fold in range(5):
        splits = load_splits(load_settings({"data.train": "a.conll", "data.fold": fold}).data)
        assert [len(each.sentences) for each in splits.dev.documents] == [5] * 4
        dev, train = ([s.tokens[0] for s in part.sentences] for part in (splits.dev, splits.train))
        assert not set(dev) & set(train)
        held += dev
    assert sorted(held) == sorted(each.partition("/")[0] for each in sentences)
    assert_refused(ner("train", "data.train=a.conll", "data.fold=5"), "0 to 4")


def test_compare_pools_the_folds_and_pairs_systems_on_them(monkeypatch):
    monkeypatch.setattr(export, "plot_run", lambda _: b"")  # slower than a tiny job's training
    data = [f"data.train={SAMPLE}/dev.conll", "data.folds=3", "data.fold=0,1,2", *SMALL]
    grid = ["optimizer.lr=0,0.03", "trainer.max_epochs=10", "hydra.sweep.dir=sweep", "logger=none"]
    result = ner("train", "-m", *data, *grid)
    assert "Dev scores pool 3 folds" in result.stdout
    runs = [json.loads(p.read_text()) for p in Path("sweep").glob("*lr=0.03/metrics.json")]
    assert [run["best_epoch"] for run in runs] == [10] * 3
    correct, predicted, gold = (
        sum(run["dev"][k] for run in runs) for k in ("correct", "predicted", "gold")
    )
    with Path("sweep/report/table.csv").open() as file:
        best, other = csv.DictReader(file)
    assert (best["settings"], best["seeds"], gold) == ("optimizer.lr=0.03", "1", 167)
    assert float(best["dev_f1_mean"]) == pytest.approx(2 * correct / (predicted + gold), abs=1e-6)
    assert float(other["high"]) < 0

    next(Path("sweep").glob("*lr=0.03/metrics.json")).unlink()
    assert "other runs lack its fold" in ner("compare", "sweep").stdout


def test_every_f1_of_a_run_lies_in_its_interval(sample_run):
    scores = json.loads((sample_run / "metrics.json").read_text())["test"]
    for entry in (
        scores,
        *scores["types"].values(),
        scores["errors"]["seen"],
        scores["errors"]["unseen"],
    ):
        low, high = entry["f1_interval"]
        assert low <= entry["f1"] <= high
    assert 0.05 < np.ptp(scores["f1_interval"]) < 0.25


def test_an_interval_holds_the_true_f1_about_95_times_in_100():
    random = np.random.default_rng(0)

    def counts(sentences):
        gold = random.poisson(2, sentences)
        correct = random.binomial(gold, random.beta(4, 2, sentences))
        return np.stack([correct, correct + random.poisson(0.4, sentences), gold], axis=1)

    true = f1_of(counts(500_000).sum(0))
    intervals = [interval(resampled_f1(counts(100)[None], 300)) for _ in range(400)]
    assert 0.91 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.98
