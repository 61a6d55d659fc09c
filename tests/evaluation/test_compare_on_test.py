"""`ner compare` on runs that share a test file, with or without the same dev data."""

import csv
import json
from pathlib import Path

import pytest

from tests.tiny import SAMPLE, SMALL, assert_refused, ner, train, write_corpus


def test_runs_are_paired_on_test_and_ranked_by_dev_where_they_share_it(sample_run, tmp_path):
    tiny = write_corpus(tmp_path / "tiny.conll")

    def run(name, *settings, test=SAMPLE / "test.conll"):
        return train(tmp_path / name, f"data.train={tiny}", f"data.test={test}", *settings)["test"]

    def compare(*arguments):
        result = ner("compare", *arguments, "--output", "report")
        assert result.returncode == 0, result.stderr
        assert max(map(len, result.stdout.splitlines())) <= 100
        return result.stdout, list(
            csv.DictReader(Path("report/table.csv").read_text().splitlines())
        )

    def column(rows, name):
        return [pytest.approx(float(row[name]), abs=1e-5) if row[name] else None for row in rows]

    # "overfit" knows the shared dev file by heart, and little else.
    kept = [f"init_from={sample_run}", "trainer.max_epochs=0"]
    by_heart = ["optimizer.lr=0.05", "trainer.max_epochs=20"]
    overfit = run("overfit", f"data.dev={tiny}", *SMALL, *by_heart)["f1"]
    good = run("good", *kept, f"data.dev={tiny}")["f1"]
    run("other-dev", *kept, f"data.dev={SAMPLE}/dev.conll")
    no_dev = run("no-dev", *kept, "data.dev_fraction=0")["f1"]
    assert "dev" not in json.loads(Path("no-dev/metrics.json").read_text())
    assert overfit + 0.2 < good == no_dev

    text, rows = compare("no-dev", "good", "overfit")
    assert column(rows, "test_f1_mean") == [overfit, good, no_dev]
    assert column(rows, "test_f1_difference") == [None, good - overfit, no_dev - overfit]
    assert [bool(row["f1_difference"]) for row in rows] == [False, True, False]
    on_dev, on_test = text.split("\n\n")
    assert "dev F1 against baseline" in on_dev
    assert on_test.count("] better") == 2
    assert "Ranked by dev F1" in text
    assert "no-dev, on test" in Path("report/report.html").read_text()

    text, rows = compare("overfit", "other-dev")
    assert column(rows, "test_f1_difference") == [None, overfit - good]
    assert column(rows, "f1_difference") == [None, None]
    assert "Ranked by test F1" in text
    assert "] worse" in text

    text, rows = compare("no-dev")
    assert "dev F1" not in text
    assert column(rows, "test_f1_mean") == [no_dev]

    run("other-test", *kept, "data.dev_fraction=0", test=tiny)
    assert "Left out other-test: no dev split, and not" in compare("good", "other-test")[0]
    assert_refused(ner("compare", "good", "other-dev", "other-test"), "other-test", "one test file")
