"""A score counts every text, and has one interval wherever it is shown."""

import json
from pathlib import Path

import pytest

from ner_lightning import NerDataModule, load_settings
from ner_lightning.evaluation.scorecard import as_range
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.document import Document
from tests.tiny import SAMPLE, ner, train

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
    settings = [f"init_from={sample_run}", "trainer.max_epochs=0", f"data.dev={dev}"]
    low, high = interval = train(tmp_path / "run", *settings)["dev"]["f1_interval"]
    assert high - low > 0.02
    assert as_range(interval) in ner("compare", "run").stdout
    if sentences_per_text:  # as in a run of format 2
        Path("run/predictions/dev-counts.json").unlink()
        assert as_range(interval) in ner("compare", "run").stdout
