"""Which model a run keeps, and that it has had enough training."""

from pathlib import Path

import pytest

from ner_lightning import Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.search.calibration import Calibration
from ner_lightning.storage.model import SavedModel
from tests.tiny import SAMPLE, SENTENCES, SMALL, assert_refused, ner, train, write_corpus

QUICK = [*SMALL, "optimizer.lr=0.03"]


def test_a_small_corpus_gets_enough_updates_unless_the_epochs_are_typed(tmp_path):
    small = ["data.limit=40", *SMALL, "model=birnn"]
    metrics = train(tmp_path / "a", *small, "min_updates=150")
    assert len(metrics["epochs"]) == 30
    assert metrics["dev"]["f1"] == max(epoch["dev_f1"] for epoch in metrics["epochs"][19:])
    assert len(train(tmp_path / "b", *small, "trainer.max_epochs=2")["epochs"]) == 2


@pytest.mark.parametrize(
    "dev", ["data.dev=empty.conll", "data.dev=few.conll", "data.dev_fraction=0"]
)
def test_without_a_telling_dev_split_the_last_epoch_is_kept_uncalibrated(tmp_path, dev):
    write_corpus(tmp_path / "empty.conll", ["Nothing/O moved/O"])
    write_corpus(tmp_path / "few.conll", ["Nothing/B-PER happened/O"])
    path = write_corpus(tmp_path / "a.conll", SENTENCES * 8)
    files = [f"data.train={path}", f"data.test={path}", dev]
    metrics = train(tmp_path / "run", *files, *QUICK, "trainer.max_epochs=10")
    assert (metrics["best_epoch"], "dev" in metrics) == (10, "fraction" not in dev)
    assert metrics["test"]["f1"] > 0.9
    assert SavedModel.load("run").calibration == Calibration()


@pytest.mark.parametrize("limit", ["trainer.max_steps=140", "trainer.check_val_every_n_epoch=2"])
def test_the_steps_after_the_last_validation_are_scored_too(tmp_path, limit):
    settings = [*SMALL, "optimizer.lr=0.005", "optimizer.schedule=constant", "trainer.max_epochs=3"]
    metrics = train(tmp_path / "run", *settings, limit)
    before, last = (epoch["dev_f1"] for epoch in metrics["epochs"][-2:])
    assert last != before
    assert metrics["dev"]["f1"] == pytest.approx(max(before, last))
    if "max_steps" in limit:  # after one epoch it knows nothing yet
        assert metrics["best_epoch"] == 2


@pytest.mark.parametrize(
    ("schedule", "epochs"),
    [("trainer.check_val_every_n_epoch=3", 9), ("trainer.val_check_interval=1", 1)],
)
def test_early_stopping_counts_validations(tmp_path, tiny, schedule, epochs):
    frozen = [*tiny, "optimizer.lr=0", "trainer.max_epochs=20", "data.batch_size=1"]
    assert len(train(tmp_path / "run", *frozen, "early_stopping=2", schedule)["epochs"]) == epochs


def test_recased_copies_make_the_default_model_survive_any_case(tmp_path):
    gold = read_corpus(SAMPLE / "train.conll").sentences
    recall = {}
    for name, shares in [("default", []), ("plain", ["data.recase={lower:0,upper:0,title:0}"])]:
        train(tmp_path / name, *QUICK, "trainer.max_epochs=5", *shares)
        lowered = [[[token.lower() for token in each.tokens]] for each in gold]
        found = Tagger.load(name).tag_documents(lowered)
        pairs = zip(gold, found, strict=True)
        recall[name] = sum(span[:3] in each.spans for each, (spans,) in pairs for span in spans)
    assert recall["default"] > 3 * recall["plain"]


def test_overfit_batches_repeats_the_same_batches(tmp_path):
    metrics = train(tmp_path / "run", *SMALL, "trainer.overfit_batches=2", "trainer.max_epochs=30")
    assert metrics["epochs"][-1]["train_loss"] < metrics["epochs"][0]["train_loss"] / 3


@pytest.mark.parametrize("step", [{}, {"SLURM_STEP_ID": "0", "SLURM_PROCID": "3"}])
def test_one_device_under_slurm(tmp_path, tiny, monkeypatch, step):
    for name, value in {"SLURM_NTASKS": "4", "SLURM_JOB_NAME": "job", **step}.items():
        monkeypatch.setenv(name, value)
    train(tmp_path / "run", *tiny, "trainer.max_epochs=1")
    assert Path("run/.hydra/config.yaml").exists()
    if step:
        monkeypatch.setenv("SLURM_PROCID", "0")
        assert_refused(ner("train", *tiny, "trainer.devices=2"), "--ntasks-per-node=2")
