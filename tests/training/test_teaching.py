"""Learning from unlabelled text, through a teacher."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import ner_lightning
from ner_lightning import NerDataModule, NerError, Run, Tagger, load_settings
from ner_lightning.data.splits import load_splits
from ner_lightning.data.unlabelled import read_unlabelled
from ner_lightning.experiments.folders import find_runs
from ner_lightning.search.calibration import Calibration
from tests.tiny import SAMPLE, SMALL, assert_refused, ner, train, write_corpus

FILES = {
    "lines.txt": "Ana left Lima.\n\nBo sang\n",
    "texts.jsonl": '{"text": "Ana left Lima.", "n": 1}\n{"text":"Bo sang","label": [[0, 2, "X"]]}',
    "tokens.jsonl": '{"tokens": ["Ana", "left", "Lima", "."]}\n{"tokens": ["Bo", "sang"]}',
    "tokens.txt": "Ana\nleft\nLima\n.\n\nBo\nsang\n",
    "tagged.txt": "Ana B-X\nleft O\nLima O\n. O\n\nBo O\nsang O\n",
    "table.csv": "Sentence #,Word\n1,Ana\n,left\n,Lima\n,.\n2,Bo\n,sang\n",
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_of_unlabelled_text(name):
    Path(name).write_text(FILES[name])
    found = [
        (" ".join(s.tokens), len(s.spans)) for s in read_unlabelled(Path(name), "utf-8").sentences
    ]
    assert found == [("Ana left Lima .", 0), ("Bo sang", 0)]


def test_the_text_may_lie_in_any_column_beside_amounts_with_commas(sample_run):
    rows = ["Id;Note;Amount", *(f"{n};Ana left Lima on day {n}.;{n},50" for n in range(9))]
    Path("a.csv").write_text("\n".join(rows))
    settings = [f"teacher={sample_run}", "data.unlabelled=a.csv", "trainer.max_epochs=1"]
    with pytest.raises(NerError, match=r"'Note'.* data\.field$"):
        ner_lightning.train(settings)
    run = ner_lightning.train([*settings, "data.field=note"], path="run")
    assert run.metrics["taught"]["sentences"] == 9


def test_json_that_starts_with_an_empty_record_is_not_taken_for_prose():
    Path("a.jsonl").write_text('{}\n{"text": "Ana left Lima."}\n')
    documents = read_unlabelled(Path("a.jsonl"), "utf-8").documents
    assert [each.text for each in documents] == ["Ana left Lima."]


def test_the_student_trains_on_gold_and_taught_labels_but_not_on_dev_or_test(sample_run, tagger):
    write_corpus(Path("train.conll"), ["Kenya/B-LOC won/O"])
    write_corpus(Path("dev.conll"), ["Peru/B-LOC won/O !/O Chile/B-LOC lost/O ./O"])
    write_corpus(Path("test.conll"), ["Japan/B-LOC did/O n't/O"])
    text = "The minister flew to Japan."
    Path("text.txt").write_text(
        f"Peru won! Chile lost.\nJAPAN didn't\n{text} Chile lost.\nKenya won"
    )
    data = NerDataModule(
        load_settings({"data.dir": ".", "data.unlabelled": "text.txt", "teacher": sample_run})
    )
    assert [
        (" ".join(s.tokens), [s.phrase(span) for span in s.spans]) for s in data.train.sentences
    ] == [
        *[("Kenya won", ["Kenya"])] * 2,
        ("The minister flew to Japan .", [e.text for e in tagger.tag(text) if e.label == "LOC"]),
    ]


def test_one_command_trains_a_teacher_reports_both_and_resumes(hub_folder, monkeypatch):
    monkeypatch.setattr("ner_lightning.training.trainer._MOST_ADDED_EPOCHS", 30)
    settings = [
        f"data.dev={SAMPLE}/dev.conll",
        "data.limit=48",
        f"data.unlabelled={SAMPLE}/test.conll",
    ]
    settings += [f"data.train={SAMPLE}/train.conll", f"teacher_encoder={hub_folder}", *SMALL]
    notes = ner("train", *settings, "trainer.max_epochs=2", "hydra.run.dir=run").stderr
    assert [notes.count(each) for each in ("(data.limit)", "training examples")] == [1, 1]
    metrics, own = (Run(path).metrics for path in ("run", "run/teacher"))
    assert metrics["teacher"]["dev"]["f1"] == own["dev"]["f1"] > 0
    assert "transformer" not in Tagger.load("run").model.featurizer.inputs
    assert [run.path.name for run in find_runs(["run"])] == ["run"]  # the teacher is no rival

    shutil.move("run/metrics.json", "before.json")
    result = ner("train", "resume=run")
    assert "teacher has finished already" in result.stdout
    assert "its teacher" in result.stdout
    assert json.loads(Path("run/metrics.json").read_text())["dev"] == metrics["dev"]


@pytest.mark.parametrize("setting", ["dev", "test", "unlabelled", "gazetteer"])
def test_the_sample_never_fills_in_for_missing_labels(setting, tmp_path):
    file = write_corpus(Path("own.conll"))
    assert_refused(ner("train", f"data.{setting}={file}"), "no labels to learn from")
    assert not list(tmp_path.glob("logs/*"))
    assert load_settings([f"data.{setting}={file}", "data=sample"]).data.has_train


def test_a_run_without_labels_is_marked_has_no_scores_and_can_be_improved(sample_run, tagger):
    text = [" ".join(s.tokens) for s in read_unlabelled(SAMPLE / "test.conll", "utf-8").sentences]
    Path("text.txt").write_text("\n".join(text[:40]))
    settings = [f"teacher={sample_run}", "data.unlabelled=text.txt", "trainer.max_epochs=2"]
    result = ner("train", *settings, *SMALL, "hydra.run.dir=run")
    metrics, card = Run("run").metrics, Path("run/model/README.md").read_text()
    found = Counter(entity.label for own in tagger.tag_many(text[:40]) for entity in own)
    assert (metrics["taught"]["entities"], metrics["train_sentences"]) == (found, 0)
    assert 'f1":' not in json.dumps(metrics)
    assert metrics["best_epoch"] == 2
    assert "Labelled by a model" in result.stdout
    assert "sentences labelled by a model" in card
    student = Tagger.load("run")
    assert (student.types, student.model.calibration) == (sorted(found), Calibration())
    assert student.model.architecture.decoder.name == "crf"

    Path("run/metrics.json").unlink()
    assert ner("train", "resume=run").returncode == 0
    assert Run("run").metrics == metrics
    suggested = ner("suggest", "run", "text.txt", "--count", 3)
    assert (len(suggested.stdout.splitlines()), suggested.stderr) == (3, "")
    train(
        Path("next"),
        "init_from=run",
        f"data.train={SAMPLE}/test.conll",
        "data.limit=20",
        settings[2],
    )


def test_gold_files_are_scored_in_the_teachers_spelling_and_kept_out_of_the_text(sample_run):
    write_corpus(Path("dev.conll"), ["Peru/B-loc won/O the/O cup/O"])
    write_corpus(Path("test.conll"), ["Chile/B-loc lost/O the/O cup/O"])
    Path("text.txt").write_text("Peru won the cup\nThe minister flew to Japan.\nChile lost the cup")
    files = ["data.dev=dev.conll", "data.test=test.conll", "data.unlabelled=text.txt"]
    data = NerDataModule(load_settings([*files, f"teacher={sample_run}"]))
    assert {" ".join(s.tokens) for s in data.train.sentences} == {"The minister flew to Japan ."}
    assert [*data.splits.dev.type_counts, *data.splits.test.type_counts] == ["LOC", "LOC"]


def test_a_language_models_answers_are_marked_and_never_held_out():
    texts = [f"We saw Lima on day {n}" for n in range(30)]
    records = [{"text": text, "model": "m", "entities": {"LOC": ["Lima"]}} for text in texts]
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, records)))
    settings = [*SMALL, "trainer.max_epochs=1", "data.train=answers.jsonl"]
    metrics = train(Path("run"), *settings)
    assert (metrics["answered"]["entities"], 'f1":' in json.dumps(metrics)) == ({"LOC": 30}, False)
    assert "on 30 sentences labelled by a language model" in Path("run/model/README.md").read_text()

    corrected = [text.replace(" ", "/O ").replace("Lima/O", "Lima/B-LOC") + "/O" for text in texts]
    write_corpus(Path("gold.conll"), corrected[:20])
    splits = load_splits(load_settings(["data.train=[answers.jsonl,gold.conll]"]).data)
    dev, gold, answered = (
        [each.text for each in corpus.documents]
        for corpus in (splits.dev, splits.gold, splits.answered)
    )
    assert (len(dev), {*dev, *gold}, answered) == (2, set(texts[:20]), texts[20:])


def test_faults_come_before_the_teacher_is_trained(tmp_path, tiny, sample_run):
    assert_refused(ner("train", *tiny, "data.unlabelled=absent.txt"), "absent.txt")
    assert_refused(ner("train", *tiny, f"teacher={sample_run}"), "data.unlabelled")
    assert not list(tmp_path.glob("logs/*"))
