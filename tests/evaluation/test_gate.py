"""`ner evaluate --against` and `ner score` on two files, as a gate for retraining."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ner_lightning.evaluation.evaluation import Evaluation, UnitCounts
from ner_lightning.evaluation.gate import changes
from ner_lightning.evaluation.regressions import broken_sentences
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.spans import Span
from tests.tiny import COMMAND, SAMPLE, SMALL, assert_refused, ner, train, write_corpus

GOLD = ["Ana/B-PER left/O"] * 1000 + ["Call/O X7/B-ID now/O"] * 10


def counts(gold, *correct):
    """Types with a sentence for each of their gold entities, so many of which get the right
    prediction. The others get a wrong one."""
    own = np.zeros((len(correct), len(correct) * gold, 3), int)
    for row, right in enumerate(correct):
        own[row, row * gold : (row + 1) * gold] = [[i < right, 1, 1] for i in range(gold)]
    return UnitCounts("", [f"T{i}" for i in range(len(own))], np.stack([own.sum(0), *own]))


def test_a_loss_must_be_beyond_both_noise_and_the_tolerance():
    def fails(gold, old, new):
        overall, by_type = changes(counts(gold, *old), counts(gold, *new))
        return [each.fails for each in (overall, *by_type.values())]

    certain_but_small, _ = changes(counts(4000, 3600), counts(4000, 3570))
    assert not certain_but_small.difference.is_noise
    assert not certain_but_small.fails
    assert fails(10, [9], [8]) == [False, False]  # large, but uncertain
    assert fails(1000, [900, 900], [870, 870]) == [True, False, False]
    assert fails(1000, [900, 900], [800, 1000]) == [False, True, False]
    assert fails(1000, [400, 400], [370, 370]) == [False, False, False]  # weak models vary more
    assert fails(1000, [700, 700], [900, 900]) == [False, False, False]


def test_a_types_interval_allows_for_the_number_of_types():
    def change(others):
        old, new = (counts(50, right, *[45] * others) for right in (50, 41))
        return changes(old, new)[1]["T0"]

    assert change(0).difference.value == change(19).difference.value == pytest.approx(-0.18)
    assert (change(0).fails, change(19).fails) == (True, False)


@pytest.mark.parametrize(
    ("found_before", "lacking", "lost"),
    [(2, [], True), (1, [], False), (1, ["T0"], True), (0, ["T0"], False)],
)
def test_a_type_that_is_never_predicted_is_lost(found_before, lacking, lost):
    new = counts(10, 0, 9)
    new.counts[:2, :10, 1] = 0
    assert changes(counts(10, found_before, 9), new, lacking)[1]["T0"].fails is lost


def test_a_rare_lost_type_fails_though_the_overall_score_rises():
    def write(name, sentences):
        return write_corpus(Path(name), sentences)

    gold = write("gold.conll", GOLD)
    old = write("old.conll", ["Ana/O left/O"] * 50 + GOLD[50:])
    new = write("new.conll", ["Ana/B-PER left/B-ORG", *GOLD[1:1000], *["Call/O X7/O now/O"] * 10])
    result = ner("score", gold, old, new, "--json", "--worst", 11)
    assert result.returncode == 1
    assert result.stderr == "failed: new.conll is worse than old.conll: ID lost\n"
    found = json.loads(result.stdout)
    difference = found["difference"]
    assert (found["passed"], difference["fails"]) == (False, False)
    assert difference["f1"] == pytest.approx(2000 / 2011 - 1920 / 1970)
    assert difference["types"]["PER"]["interval"][0] > 0
    assert [difference["types"]["ID"][key] for key in ("f1", "lost", "fails")] == [-1, True, True]
    first, *_, last = found["broken"]["worst"]  # the failed type's come first
    assert found["broken"]["sentences"] == 11
    assert (first["line"], first["newly_missed"]) == (3001, [[1, 2, "ID"]])
    assert (last["line"], last["newly_missed"], last["newly_wrong"]) == (1, [], [[1, 2, "ORG"]])

    text = ner("score", gold, old, new).stdout
    assert "-100.00 [-100.00, -100.00]       5.00  fails: lost" in text
    assert "line 3001: misses [ID X7]\n       gold: Call [ID X7] now" in text
    assert ner("score", gold, old, new, "--map", "ID=").returncode == 0
    assert ner("score", gold, old, gold).stderr.startswith("passed: ")

    reader, writer = os.pipe()  # a reader that has gone must not turn a failure into a pass
    os.close(reader)
    command = [*COMMAND, "score", gold, old, new]
    assert subprocess.run(command, stdout=writer, stderr=subprocess.DEVNULL).returncode == 1
    os.close(writer)


def test_mistakes_are_paired_across_other_tokens_and_sentences():
    def evaluation(sentences, predicted):
        corpus = Corpus("gold", [Document(sentences, "U.S.-led talks. Ana left.")])
        return Evaluation(corpus, corpus, predicted, np.zeros(3), None)

    us, ana = Span(0, 1, "LOC"), Span(0, 1, "PER")
    old = evaluation(
        [Sentence(["U.S.", "-led", "talks", "."], [us]), Sentence(["Ana", "left", "."], [ana])],
        [[us, Span(2, 3, "ORG")], [ana]],
    )
    tokens = ["U.S", ".", "-", "led", "talks", ".", "Ana", "left."]
    gold = [Span(0, 2, "LOC"), Span(6, 7, "PER")]
    new = evaluation([Sentence(tokens, gold)], [[us, Span(4, 5, "ORG"), gold[1]]])
    (broken,) = broken_sentences(old, new)
    assert (broken["newly_missed"], broken["newly_wrong"]) == ([gold[0]], [us])


def test_evaluate_against_another_model(sample_run, tmp_path):
    test = SAMPLE / "test.conll"
    same = ner("evaluate", sample_run, test, "--against", sample_run, "--json")
    found = json.loads(same.stdout)
    assert (same.returncode, found["passed"], found["broken"]["sentences"]) == (0, True, 0)
    assert found["second"] == json.loads(ner("evaluate", sample_run, test, "--json").stdout)

    write_corpus(Path("a.conll"), ["Ana/B-per left/O"])
    train(
        tmp_path / "new", "data.train=a.conll", "data.dev=a.conll", *SMALL, "trainer.max_epochs=0"
    )
    result = ner("evaluate", "new", test, "--against", sample_run)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith(f"failed: new is worse than {sample_run}: ")
    assert "LOC lost" in result.stderr
    assert ner("evaluate", sample_run, test, "--against", "new").returncode == 0

    error = ner("evaluate", sample_run, test, "--against", "absent", "--json")
    assert_refused(error, "absent")
    assert (error.stderr[:7], error.stdout) == ("error: ", "")
