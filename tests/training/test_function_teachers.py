"""A function from a text to its entities teaches, and is asked nothing twice."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import spacy

import ner_lightning
from ner_lightning import Document, Entity, FunctionRecognizer, NerError, Run
from ner_lightning.evaluation.evaluation import Evaluation
from ner_lightning.formats.read import read_corpus
from ner_lightning.recognizers.remembered import Remembered
from tests.tiny import SMALL, ner, write_corpus

TEXT = "Ana Ruiz left Lima."
FOUND = [Entity("Ana Ruiz", "PER", 0, 8, 1.0), Entity("Lima", "LOC", 14, 18, 1.0)]
QUICK = [*SMALL, "data.unlabelled=text.txt", "trainer.max_epochs=1", "logger=none"]

SHAPES = {
    "tuples, with spaces and a repeat": [(13, 18, "LOC"), (0, 9, "PER"), (0, 8, "PER")],
    "with a score": [(0, 8, "PER", 1.0), (np.int64(14), np.int64(18), "LOC", np.float32(1))],
    "ours": FOUND,
    "GLiNER": [
        {"start": s, "end": e, "text": t, "label": k, "score": 1.0} for t, k, s, e, _ in FOUND
    ],
    "transformers": [
        {"entity_group": k, "score": np.float32(1), "word": t.lower(), "start": s, "end": e}
        for t, k, s, e, _ in FOUND
    ],
    "Presidio": [SimpleNamespace(entity_type=k, start=s, end=e) for _, k, s, e, _ in FOUND],
    "offsets that are off": [
        {"start": s + 1, "end": e + 3, "text": t, "label": k} for t, k, s, e, _ in FOUND
    ],
    "phrases": [("Ana Ruiz", "PER"), ("Lima", "LOC"), ("Oslo", "LOC")],
    "phrases by type": {"PER": ["Ana Ruiz"], "LOC": ["Lima"], "ORG": []},
    "an answer": 'Sure:\n```json\n{"entities": [{"text": "Ana Ruiz", "type": "PER"},\n'
    '{"text": "Lima", "type": "LOC"}]}\n```',
    "inline tags": "<PER>Ana Ruiz</PER> left <LOC>Lima</LOC>.",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shapes_of_an_answer(shape):
    recognizer = FunctionRecognizer(lambda _: SHAPES[shape])
    assert recognizer.tag(TEXT) == FOUND
    assert recognizer.missing == ["Oslo"] * (shape == "phrases")


def test_a_spacy_pipeline_is_such_a_function():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": e.label, "pattern": e.text} for e in FOUND]
    )
    for function in (nlp, lambda text: nlp(text).ents):
        assert list(FunctionRecognizer(function).tag_many([TEXT, "Nothing", ""])) == [FOUND, [], []]


def test_a_score_is_the_confidence():
    recognizer = FunctionRecognizer(lambda _: [(0, 8, "PER", 0.25), (14, 18, "LOC", 0.75)])
    assert recognizer.tag(TEXT, threshold=0.5) == [FOUND[1]._replace(confidence=0.75)]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "I cannot help with that.",
        [(14, 40, "LOC")],
        ["B-PER", "I-PER", "O", "B-LOC"],
        [{"entity": "B-LOC", "word": "Li", "start": 14, "end": 16}],
    ],
)
def test_an_answer_that_cannot_be_read_is_not_taken_as_no_entities(answer):
    with pytest.raises(NerError, match=r"answer for 'Ana Ruiz left Lima.*cannot be read"):
        FunctionRecognizer(lambda _: answer).tag(TEXT)


class Cities:
    """A function that lists its calls, and fails at one."""

    def __init__(self, fails_at=None):
        self.calls, self.fails_at = [], fails_at

    def __call__(self, text):
        if len(self.calls) == self.fails_at:
            raise ConnectionError
        self.calls.append(text)
        return [(*match.span(), "city") for match in re.finditer("Lima|Oslo", text)]


def test_a_long_document_is_asked_about_in_passages(tmp_path):
    function, text = Cities(), "".join(f"On day {n} we left Lima.  " for n in range(300))
    found = FunctionRecognizer(function).tag(text)
    assert [each.start for each in found] == [each.start() for each in re.finditer("Lima", text)]
    assert max(len(each.split()) for each in function.calls) <= 200

    columns = write_corpus(tmp_path / "a.conll", ["We/O left/O Lima/B-city"] * 150, 150)
    assert Evaluation.run(FunctionRecognizer(function), read_corpus(columns)).scores()["f1"] == 1


def test_a_line_that_was_cut_short_is_asked_again():
    file, documents = Path("answers.jsonl"), [Document(raw=t) for t in ("Lima", "Oslo", "Lima")]

    def asked():
        function = Cities()
        found = Remembered(FunctionRecognizer(function), file).annotate(documents)
        assert [entity.text for [entity] in found] == ["Lima", "Oslo", "Lima"]
        return function.calls

    assert asked() == ["Lima", "Oslo"]
    file.write_bytes(file.read_bytes()[:-9])
    assert [asked(), asked()] == [["Oslo"], []]


def test_it_teaches_and_no_call_is_made_twice():
    texts = [f"We saw {city} on day {n}" for n in range(6) for city in ("Lima", "Oslo")]
    Path("text.txt").write_text("\n".join([*texts, texts[0], "They left Lima at noon"]))
    test = write_corpus(Path("test.conll"), ["They/O left/O Lima/B-LOC at/O noon/O"])
    first, second = Cities(fails_at=5), Cities()
    with pytest.raises(ConnectionError, match="'resume': 'run'"):
        ner_lightning.train([*QUICK, "teacher_map=city=LOC"], teacher=first, test=test, path="run")
    assert "teacher=FUNCTION" in ner("train", "resume=run").stderr
    metrics = ner_lightning.train({"resume": "run"}, teacher=second).metrics
    assert first.calls + second.calls == [*texts, "They left Lima at noon"]
    assert metrics["taught"]["entities"] == {"LOC": 13}
    assert metrics["teacher"]["test"]["f1"] == 1

    Path("run/metrics.json").unlink()
    assert ner("train", "resume=run").returncode == 0
    assert Run("run").metrics == metrics
    again = ner_lightning.load_settings([*QUICK, "teacher=run/answers.jsonl", "data.dev=new.conll"])
    write_corpus(Path("new.conll"), ["Nobody/O asked/O about/O Quito/B-city"])
    prepared = ner_lightning.NerDataModule(again).prepared
    assert (prepared.taught.type_counts, prepared.teacher) == ({"city": 14}, None)


def test_a_tagger_in_memory_teaches_as_its_folder_would(tagger):
    Path("text.txt").write_text("The minister flew to Japan.")
    files = {"train": write_corpus(Path("train.conll")), "dev": "train.conll"}
    settings = [*QUICK, "trainer.max_epochs=0"]
    run = ner_lightning.train(settings, teacher=tagger, **files, path="run")
    assert set(tagger.model.trained_on) < set(run.tagger.model.trained_on)
    before = json.loads(run.metrics_file.read_text())
    run.metrics_file.unlink()
    assert ner_lightning.train({"resume": "run"}).metrics == before
