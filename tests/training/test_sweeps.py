import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from ner_lightning.data import splits
from ner_lightning.training import export
from tests.tiny import SMALL, assert_refused, ner, ner_process, train

SWEEP = ["hydra.sweep.dir=sweep", "logger=none"]


@pytest.fixture(autouse=True)
def _without_each_runs_plot(monkeypatch):
    """Drawing it takes longer than a tiny job's training. The sweep's own plots are still drawn."""
    monkeypatch.setattr(export, "plot_run", lambda _: b"")


def finished(folder="sweep"):
    return {p.parent.name: json.loads(p.read_text()) for p in Path(folder).glob("*/metrics.json")}


def assert_compared(result):
    """The table has a baseline's row, and its rows hold all the finished runs."""
    rows = re.findall(r"(?m)^\S.*?  +(\d+)  .*(baseline|noise|better|worse)$", result.stdout)
    assert [verdict for _, verdict in rows].count("baseline") == 1
    assert sum(int(seeds) for seeds, _ in rows) == len(finished())


def test_a_sweep_reads_once_goes_on_after_a_failure_and_compares(tiny, monkeypatch):
    reads, read = [], splits.read_corpus
    monkeypatch.setattr(splits, "read_corpus", lambda *a: reads.append(a) or read(*a))
    grid = ["decoder=recurrent,crf", "search=viterbi", "seed=1,2", "trainer.max_epochs=2"]
    result = ner("train", "-m", *tiny, *grid, "hydra.sweep.dir=sweep")
    assert result.returncode == 1
    assert (
        "2 of 4 jobs in sweep failed: decoder=recurrent cannot use"
        in result.stderr.splitlines()[-1]
    )
    assert sorted(finished()) == ["decoder=crf,seed=1", "decoder=crf,seed=2"]
    assert all(list(Path("sweep", name).glob("events.out.*")) for name in finished())
    assert len(reads) == 2  # the one file, as train and as dev
    assert_compared(result)
    assert "Left out sweep/decoder=recurrent,seed=1: failed" in result.stdout


def test_other_settings_in_a_sweeps_folder_get_their_own_jobs(tiny):
    for epochs in (1, 2, 2):
        ner("train", "-m", *tiny, "seed=1,2", f"trainer.max_epochs={epochs}", *SWEEP)
    assert sorted(len(metrics["epochs"]) for metrics in finished().values()) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("recipe", "jobs"),
    [
        ("assignment", 3),
        ("assignment_extensions", 18),
        ("report_architectures", 8),
        ("report_dropout", 6),
        ("report_l2", 5),
    ],
)
def test_recipe(tiny, recipe, jobs):
    result = ner("train", f"experiment={recipe}", *tiny[:2], "trainer.max_epochs=1", *SWEEP)
    assert result.returncode == 0, result.stderr
    with Path("sweep/report/table.csv").open() as table:
        assert len(list(csv.reader(table))) - 1 == len(finished()) == jobs
    table = result.stdout[result.stdout.rindex("\nsettings ") :]
    assert max(map(len, table.splitlines())) <= 100
    assert_compared(result)


def test_alpha_is_swept_on_a_trained_model(tmp_path):
    trained = train(tmp_path / "run", "model=birnn", "trainer.max_epochs=4", "logger=none")
    result = ner("train", "experiment=report_alpha", "init_from=run", *SWEEP)
    assert result.returncode == 0, result.stderr
    runs = finished()
    assert not any(metrics["epochs"] for metrics in runs.values())
    assert (
        runs["decoder.alpha=0"]["dev"]["f1"]
        == trained["dev"]["f1"]
        > runs["decoder.alpha=3"]["dev"]["f1"]
    )
    assert Path("sweep/report/f1_by_decoder_alpha.png").exists()


@pytest.mark.parametrize(
    ("run", "overrides"),
    [
        (ner, "experiment=optuna hydra.sweeper.n_trials=2"),
        # Launchers start workers, which should end with the command.
        (ner_process, "-m seed=1,2 hydra/launcher=joblib hydra.launcher.n_jobs=2"),
        (ner_process, "-m seed=1,2 hydra/launcher=submitit_local"),
    ],
    ids=["optuna", "joblib", "submitit"],
)
@pytest.mark.filterwarnings("ignore:Deprecated API features", "ignore:The distribution is")
def test_sweep_plugin(tiny, run, overrides):
    result = run("train", *overrides.split(), *tiny, "trainer.max_epochs=1", *SWEEP)
    assert result.returncode == 0, result.stderr
    assert len(finished()) == 2
    assert_compared(result)


def test_compare(tmp_path):
    """Names, verdicts, what is left out, and that users' markup stays text."""
    hostile = "<script>alert(1)</script>"
    rows = [f"{name}\tB-PER\nleft\tO\n\n" for name in ["Ana", "Bo", "Cy"] * 20]
    Path("a.conll").write_text("".join(rows))
    Path("dev.conll").write_text("".join(rows) + f"{hostile}\tB-<i>\n")
    data = ["data.train=a.conll", "data.dev=dev.conll", *SMALL, "trainer.max_epochs=3"]
    data.append("logger=none")
    ner("train", "-m", *data, "optimizer.lr=0,0.02,0.03", "seed=1,2", "hydra.sweep.dir=logs/sweep")
    shutil.copytree("logs/sweep/optimizer.lr=0,seed=1", "logs/z-copy")
    shutil.copytree("logs/z-copy/.hydra", "logs/<b>half/.hydra")
    result = ner("compare", "logs", "--baseline", "optimizer.lr=0.02")
    lines = {line.split()[0]: line for line in result.stdout.splitlines()}
    assert lines["optimizer.lr=0.02"].endswith("baseline")
    assert lines["optimizer.lr=0.03"].endswith("within noise")
    assert lines["optimizer.lr=0"].split()[1] == "2"
    assert result.stdout.splitlines()[3].startswith("optimizer.lr=0 ")
    assert "<b>half: unfinished" in result.stdout
    assert "z-copy: the same settings and seed" in result.stdout
    page = Path("logs/report/report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert not any(markup in page for markup in ("<script", "<b>", "<i>", "://"))
    assert {path.name for path in Path("logs/report").iterdir()} == {
        *("report.html", "curves.png", "f1_by_optimizer_lr.png", "table.md", "table.csv")
    }
    assert_refused(ner("compare", "logs", "--baseline", "nothing"), "optimizer.lr=0.02")
    train(tmp_path / "logs/other", *data, "data.dev=a.conll")
    assert_refused(ner("compare", "logs"), "different dev data", "one test file")
    assert_refused(ner("compare", "logs/report"), "no finished runs")
