"""A score counts every text, and has one interval wherever it is shown."""

import csv
import json
import re
from pathlib import Path

import pytest

from ner_lightning import NerDataModule, load_settings
from ner_lightning.evaluation.score_tables import as_range
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.document import Document
from tests.tiny import SAMPLE, SMALL, assert_refused, ner, train

NAMED = [{"text": f"Kenya won {i}.", "label": [[0, 5, "LOC"]]} for i in range(30)]
EMPTY = [{"text": f"The minister flew to Japan on day {i}.", "label": []} for i in range(30)]


def write(name, records):
    Path(name).write_text("\n".join(map(json.dumps, records)))
    return name


def test_texts_without_entities_count_at_the_end_of_a_gold_file(sample_run):
    gold = write("sorted.jsonl", NAMED + EMPTY)
    mixed = write("mixed.jsonl", [each for pair in zip(NAMED, EMPTY, strict=True) for each in pair])
    scores = [json.loads(ner("evaluate", sample_run, f, "--json").stdout) for f in (gold, mixed)]
    assert scores[0]["tokens"] == scores[1]["tokens"] == 30 * (4 + 9)

    wrong = [each | {"label": [[4, 12, "LOC"]]} for each in EMPTY]
    result = ner("score", gold, write("predicted.jsonl", NAMED + wrong), "--json")
    assert json.loads(result.stdout)["precision"] == 0.5

    files = {f"data.{split}": gold for split in ("train", "dev", "test")}
    splits = NerDataModule(load_settings(files)).splits
    assert [len(corpus.documents) for corpus in splits.named().values()] == [30, 60, 60]


@pytest.mark.parametrize("sentences_per_text", [0, 3, 1000])
def test_a_run_and_its_comparison_show_one_interval(sample_run, tmp_path, sentences_per_text):
    """0 stands for a token file, here with unknown tags; 1000 gives a single text."""
    if sentences_per_text:
        corpus, records = read_corpus(SAMPLE / "dev.conll"), []
        for number, each in enumerate(Document([sentence]) for sentence in corpus.sentences):
            if number % sentences_per_text == 0:
                records.append({"text": "", "label": []})
            shift = len(records[-1]["text"])
            records[-1]["text"] += each.text + "\n\n"
            records[-1]["label"] += [[a + shift, b + shift, label] for a, b, label in each.spans]
        dev = write("dev.jsonl", records)
    else:
        dev = "dev.conll"
        Path(dev).write_text((SAMPLE / dev).read_text().replace("I-PER", "-"))
    settings = [f"init_from={sample_run}", "data=sample", "trainer.max_epochs=0", f"data.dev={dev}"]
    low, high = interval = train(tmp_path / "run", *settings)["dev"]["f1_interval"]
    assert high - low > 0.02
    assert as_range(interval) in ner("compare", "run").stdout
    Path("run/predictions/dev-counts.json").unlink()  # as in a run of format 2
    assert as_range(interval) in ner("compare", "run").stdout


def test_compare_counts_the_nested_gold_of_a_token_file(sample_run, tmp_path):
    records = [
        {
            "tokenized_text": each.tokens,
            "ner": [[a, b - 1, label] for a, b, label in each.spans]
            + [[a, a, "PART"] for a, b, _ in each.spans if b - a > 1],
        }
        for each in read_corpus(SAMPLE / "dev.conll").sentences
    ]
    settings = [f"init_from={sample_run}", "data=sample", f"data.dev={write('dev.jsonl', records)}"]
    first = train(tmp_path / "runs/a", *settings, "trainer.max_epochs=0")["dev"]
    second = train(tmp_path / "runs/b", *settings, "trainer.max_epochs=1", "optimizer.lr=0.3")[
        "dev"
    ]
    assert first["types"]["PART"]["gold"] > 20
    stored = json.loads(Path("runs/a/predictions/dev-counts.json").read_text())
    for name, counts in zip(stored["types"], stored["counts"][1:], strict=True):
        assert sum(gold for *_, gold in counts) == first["types"][name]["gold"]

    def difference():
        assert ner("compare", "runs", "--baseline", "runs/a").returncode == 0
        rows = csv.DictReader(Path("runs/report/table.csv").read_text().splitlines())
        return next(float(row["f1_difference"]) for row in rows if row["f1_difference"])

    assert abs(expected := second["f1"] - first["f1"]) > 0.01
    assert difference() == pytest.approx(expected, abs=1e-6)
    Path("runs/a/predictions/dev-counts.json").unlink()  # as in a run of format 2
    assert difference() == pytest.approx(expected, abs=1e-6)
    Path("runs/b/predictions/dev-counts.json").write_text("[1]")
    assert_refused(ner("compare", "runs"), "dev-counts.json is damaged")


def test_a_teacher_is_scored_whatever_the_case_of_its_types(sample_run, tmp_path):
    lower = re.sub(
        r"(?m)(?<=\s[BI]-)\w+$", lambda m: m[0].lower(), (SAMPLE / "dev.conll").read_text()
    )
    Path("lower.conll").write_text(lower)
    Path("more.txt").write_text("The minister flew to Japan.")
    data = ["data.train=lower.conll", "data.dev=lower.conll", "data.unlabelled=more.txt"]
    found = train(tmp_path / "run", *data, *SMALL, f"teacher={sample_run}", "trainer.max_epochs=1")
    own = json.loads((sample_run / "metrics.json").read_text())["dev"]
    assert found["teacher"]["dev"]["f1"] == own["f1"] > 0.3
