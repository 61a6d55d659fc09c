"""Learning from a list of names and unlabelled text."""

import csv
import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch

from ner_lightning import Run, Tagger, load_settings
from ner_lightning.data.prepare import prepare
from ner_lightning.model.match_loss import span_loss
from tests.tiny import SMALL, assert_refused, ner, write_corpus

FILES = ["data.gazetteer=names.tsv", "data.unlabelled=text.txt"]
QUICK = [*SMALL, "logger=none", "data.batch_size=16", "optimizer.lr=0.02"]
PEOPLE = ["Ana", "Boris", "Chidi", "Dara", "Emil", "Farah", "Goran", "Hana"]
PLACES = ["Lima", "Oslo", "Quito", "Accra", "Perth", "Kyoto", "Turin", "Sofia"]


def write(names, lines):
    Path("names.tsv").write_text("".join(f"{p}\t{label}\n" for p, label in names), "utf-8")
    Path("text.txt").write_text("\n\n".join(lines), "utf-8")


def write_trips():
    """The last two people and places are not listed."""
    names = [*((p, "PER") for p in PEOPLE[:6]), *((p, "LOC") for p in PLACES[:6])]
    write(names, [f"so {a} flew to {b} again." for a, b in product(PEOPLE, PLACES)])


def entities(corpus):
    return {(s.phrase(span), span.label) for s in corpus.sentences for span in s.spans}


def prepared(*settings):
    return prepare(load_settings(["model=pretrained", *FILES, *settings]))


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("New York", "We left NEW YORK today.", "NEW YORK"),
        ("Нижний Новгород", "Мы едем в Нижний Новгород.", "Нижний Новгород"),
        ("北京", "他住在北京市中心。", "北 京"),
        ("القاهرة", "سافر إلى القاهرة أمس.", "القاهرة"),
        ("नई दिल्ली", "वह नई दिल्ली गया।", "नई दिल्ली"),
        ("Ａｃｍｅ", "She joined Acme.", "Acme"),
        ("Aspirin", "He took aspirin.", "aspirin"),
        ("'@ home", "They watch @ home now.", "@ home"),
    ],
)
def test_names_match_in_any_script(name, text, tokens):
    write([(name, "X")], [text, "Nothing here."])
    data = prepared()
    assert (entities(data.taught), len(data.taught.sentences)) == ({(tokens, "X")}, 1)
    assert entities(data.train) <= {(tokens, "X"), (name.lstrip("'"), "X")}


def test_a_common_word_or_an_ambiguous_name_is_no_match():
    names = [("US", "LOC"), ("Peru", "LOC"), ("WHO", "ORG"), ("Jordan", "LOC"), ("Jordan", "PER")]
    write(names, ["Who told us who won in Peru?", "The US and the WHO, who met Jordan."])
    assert entities(prepared().taught) == {("Peru", "LOC"), ("US", "LOC"), ("WHO", "ORG")}


def test_names_that_the_text_lacks_are_swapped_in_and_scarce_types_are_named():
    write_trips()
    with Path("names.tsv").open("a") as file:
        file.write("New Delhi\tLOC\nOrbit Steel\tORG\n")
    data = prepared()
    assert entities(data.train) - entities(data.taught) == {
        ("New Delhi", "LOC"),
        ("Orbit Steel", "ORG"),
    }
    assert "these types well: ORG (0)." in data.splits.notes[-1]


def test_a_frequent_name_weighs_less_and_costs_no_more_in_a_longer_text():
    write(
        [("Lima", "LOC"), ("Oslo", "LOC")], ["Oslo won.", *(f"Lima won {n}." for n in range(500))]
    )
    matched = prepared().taught.documents
    weights = {each.sentences[0].tokens[0]: each.weights[0] for each in matched}
    assert len(matched) == 41
    assert weights["Oslo"] > 2 * weights["Lima"]


def test_the_type_o_overrules_a_name_and_is_surely_no_entity():
    write([("Lima", "LOC"), ("Monday", "LOC"), ("Monday", "o")], ["we left Lima on Monday"])
    data = prepared()
    (sentence,) = data.taught.sentences
    assert data.train.type_counts.keys() == {"LOC"}
    assert [each[:2] for each in sentence.unknowns] == [(0, 2), (3, 4)]


def test_only_sure_negatives_pull_hard():
    # The tokens: unknown, a match of two, unknown, and one that the list calls no entity.
    wanted = np.array([[0, 0, 0], [1, 0, 1], [0, 1, 1], [0, 0, 0], [0, 0, 0]], bool)
    unknown = np.array([1, 0, 0, 1, 0], bool)
    spans = np.array([(1, 3, 1), (1, 2, 0), (2, 4, 0), (4, 5, 0), (0, 3, 0), (0, 1, 0)]).T
    logits = torch.zeros(6, 2, requires_grad=True)
    span_loss(logits, spans, wanted, np.ones(5), unknown).backward()
    match, inside, across, refused, around, apart = logits.grad[:, 1].tolist()
    assert match < 0 < apart < around < inside / 10
    assert inside == across < refused


def test_held_out_sentences_are_not_matched_and_gold_keeps_its_types():
    write([("Lima", "loc"), ("Ana", "PER")], ["Ana left Lima.", "Lima is far."])
    write_corpus(Path("train.conll"), ["Kenya/B-LOC won/O"])
    write_corpus(Path("dev.conll"), ["Lima/B-LOC is/O far/O ./O"])
    data = prepared("data.train=train.conll", "data.dev=dev.conll")
    assert [each.tokens for each in data.taught.sentences] == [["Ana", "left", "Lima", "."]]
    assert entities(data.train) == {("Kenya", "LOC"), ("Lima", "LOC")}

    write([("Ana", "PER")], ["Ana left Lima."])
    assert prepared("data.train=train.conll", "data.dev=dev.conll").distant is None


@pytest.mark.parametrize("model", ["pretrained", "bilstm"])
def test_a_list_without_a_match_is_refused(model, tmp_path):
    write([("Lima", "LOC"), ("Oslo", "O")], ["Ana left Oslo."])
    assert_refused(ner("train", f"model={model}", *FILES), "names.tsv", "none of its names occurs")
    assert not list(tmp_path.glob("logs/*"))


def test_a_run_finds_unlisted_names_and_its_list_can_be_given_back(hub_folder):
    write_trips()
    with Path("names.tsv").open("a") as file:
        file.write("=1+2\tO\nSofia\tO\n")
    settings = ["model=pretrained", f"embedder.transformer={hub_folder}", *QUICK, "min_updates=90"]
    result = ner("train", *settings, *FILES, "hydra.run.dir=run")
    assert result.returncode == 0, result.stderr
    metrics, tagger = Run("run").metrics, Tagger.load("run")
    assert "f1" not in json.dumps(metrics)
    assert "labelled by a list of names" in Path("run/model/README.md").read_text()
    assert "gazetteer" not in tagger.model.featurizer.inputs
    found = [(each.text, each.label) for each in tagger.tag("so Goran flew to Turin again.")]
    assert found == [("Goran", "PER"), ("Turin", "LOC")]
    assert [each.text for each in tagger.tag("so Ana flew to Sofia again.")] == ["Ana"]

    rows = list(csv.reader(Path("run/names.csv").read_text("utf-8-sig").splitlines()))
    assert {("Hana", "PER", "8"), ("Ana", "PER", "listed"), ("'=1+2", "O", "listed")} <= {
        *map(tuple, rows)
    }
    assert "Hana" in result.stdout
    again = prepared("data.gazetteer=run/names.csv")
    assert entities(again.taught) == {*product(PEOPLE, ["PER"]), *product(PLACES[:-1], ["LOC"])}
    assert ("=1+2", "O") in again.distant.names

    Path("run/metrics.json").unlink()
    assert ner("train", "resume=run").returncode == 0
    assert Run("run").metrics == metrics


@pytest.mark.parametrize("gold", [False, True])
def test_any_other_model_gets_a_teacher_that_learns_from_the_names(gold, hub_folder, monkeypatch):
    monkeypatch.setattr("ner_lightning.training.trainer._MOST_ADDED_EPOCHS", 6)
    write_trips()
    write_corpus(Path("gold.conll"), ["so/O Ivo/B-PER flew/O to/O Riga/B-LOC"])
    own = ["data.train=gold.conll", "data.dev=gold.conll"] * gold
    settings = [f"teacher_encoder={hub_folder}", *QUICK, "trainer.max_epochs=1", *own]
    result = ner("train", *settings, *FILES, "hydra.run.dir=run")
    assert result.returncode == 0, result.stderr
    student, teacher = (Run(path).metrics for path in ("run", "run/teacher"))
    assert (teacher["taught"]["by"], teacher["train_sentences"]) == ("a list of names", gold)
    assert student["taught"]["sentences"] == 64
    assert student["taught"]["entities"].keys() == {"PER", "LOC"}
    assert "transformer" not in Tagger.load("run").model.featurizer.inputs
    assert Path("run/teacher/names.csv").exists()
