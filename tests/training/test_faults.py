"""Runs that are stopped, killed or short of disk."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ner_lightning import Tagger
from ner_lightning.storage.model import SavedModel
from tests.tiny import COMMAND, ENVIRONMENT, SAMPLE, SMALL, assert_refused, ner, train

SLOW = [*SMALL, "model=birnn", "trainer.max_epochs=6"]


def stop_at(line_start, sent, *arguments, after=""):
    """Start `ner train`, and signal it when it prints a line. Returns its status and stderr."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "train", *arguments], env=ENVIRONMENT, **pipes) as process:
        next(line for line in process.stdout if after in line)
        next(line for line in process.stdout if line.lstrip().startswith(line_start))
        process.send_signal(sent)
        stderr = process.communicate(timeout=60)[1]
    return process.returncode, stderr


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed") / "run"
    train(folder, *SLOW)
    return folder


def test_a_run_stopped_in_every_way_resumes_to_the_same_result(undisturbed):
    arguments = [*SLOW, "hydra.run.dir=my run"]
    for sent in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        status, stderr = stop_at("", sent, *arguments, after="train loss")  # at its first epoch
        assert status != 0
        assert not Path("my run/metrics.json").exists()
        assert "Traceback" not in stderr
        assert ("ner train 'resume=my run'" in stderr) == (sent != signal.SIGKILL)
        assert len(Tagger.load("my run").tag_tokens([["Lima"]])[0]) == 1
        arguments = ["resume=my run"]
    assert_refused(ner("train", "resume=my run", "seed=4"), "seed")
    assert_refused(ner("train", "resume=my run", f"data.dev={SAMPLE}/test.conll"), "changed")
    result = ner("train", "resume=my run")
    assert result.returncode == 0
    assert "\n    1 " not in result.stdout
    assert SavedModel.load("my run").weights.state == SavedModel.load(undisturbed).weights.state
    resumed, whole = (
        json.loads((Path(run) / "metrics.json").read_text()) for run in ("my run", undisturbed)
    )
    assert [e["train_loss"] for e in resumed["epochs"]] == [
        e["train_loss"] for e in whole["epochs"]
    ]
    assert resumed["test"] == whole["test"]
    assert whole["test"]["f1"] > 0


def test_a_sweep_killed_in_its_third_job_goes_on_from_there():
    sweep = ["-m", *SLOW, "trainer.max_epochs=4", "seed=1,2,3,4", "hydra.sweep.dir=sweep"]
    stop_at("2 ", signal.SIGKILL, *sweep, after="Run: sweep/seed=3")
    done = {path: path.stat().st_mtime_ns for path in Path("sweep").glob("*/metrics.json")}
    assert sorted(path.parent.name for path in done) == ["seed=1", "seed=2"]
    result = ner("train", *sweep)
    assert result.returncode == 0
    assert result.stdout.count("\n    1 ") == 1  # only the fourth job starts from nothing
    assert len(list(Path("sweep").glob("*/metrics.json"))) == 4
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in done.items())


def test_a_full_disk_keeps_the_last_good_model(monkeypatch, undisturbed):
    def fsync(_):
        if Path("run/checkpoints/last.ckpt").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        result = ner("train", *SLOW, "hydra.run.dir=run")
    assert result.returncode == 1
    assert "No space left on device; free some disk space" in result.stderr.splitlines()[-1]
    assert Tagger.load("run").types == ["LOC", "MISC", "ORG", "PER"]
    assert not list(Path("run").rglob("*.partial"))
    assert ner("train", "resume=run").returncode == 0
    assert SavedModel.load("run").weights.state == SavedModel.load(undisturbed).weights.state


def test_a_folder_that_cannot_be_made():
    Path("file").touch()
    assert_refused(ner("train", "hydra.run.dir=file/run"), "file/run")


TAG_WHILE_OVERWRITTEN = """
from pathlib import Path
from ner_lightning import Tagger
tagger, words = Tagger.load("run"), [[f"w{number}" for number in range(20_000, 20_050)]]
expected = Tagger.load("run").tag_tokens(words)
for file in Path("run/model").iterdir():
    file.write_bytes(b"")  # what cp does first
assert tagger.tag_tokens(words) == expected
"""


def test_a_loaded_model_outlives_its_files(tmp_path, tiny):
    row = " 1 -2" * 100
    Path("vectors.txt").write_text("".join(f"w{number}{row}\n" for number in range(22_000)))
    train(tmp_path / "run", *tiny, "vectors.path=vectors.txt", "trainer.max_epochs=0")
    assert next(Path("run/model").glob("tables-*")).stat().st_size > 8 * 2**20
    assert subprocess.run([sys.executable, "-c", TAG_WHILE_OVERWRITTEN]).returncode == 0
