"""Unknown tags, files that label only some types, and types that new data never labels."""

import itertools
import json
import random
from pathlib import Path

import pytest

from ner_lightning import Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.search.labels import LabelSet
from ner_lightning.text.schemes import from_tags, to_tags
from ner_lightning.training.targets import SplitTargets
from tests.tiny import SENTENCES, SMALL, assert_refused, ner, train, write_corpus

QUICK = [*SMALL, "optimizer.lr=0.03", "trainer.max_epochs=12"]


def entities(run, text):
    return [(entity.text, entity.label) for entity in Tagger.load(run).tag(text)]


@pytest.mark.parametrize("scheme", ["iob2", "bioes"])
def test_the_allowed_paths_are_those_that_agree_with_the_known_tags(scheme):
    chance, labels = random.Random(0), LabelSet(["A", "B"], scheme)
    every = {
        tuple(from_tags(tags))
        for tags in itertools.product(["O", "B-A", "I-A", "B-B", "I-B"], repeat=4)
    }
    written = [
        [t if chance.random() < 0.6 else "-" for t in to_tags(chance.choice(sorted(every)), 4)]
        for _ in range(60)
    ]
    Path("a.jsonl").write_text(
        "".join(json.dumps({"tokens": list("abcd"), "tags": t}) + "\n" for t in written)
    )
    sentences = read_corpus("a.jsonl").sentences
    for tags, sentence in zip(written, sentences, strict=True):
        targets = SplitTargets([sentence], labels).at(slice(None))
        for spans in every if "-" in tags else ():
            path = [labels.tags.index(tag) for tag in to_tags(spans, 4, scheme)]
            agrees = all(
                known in ("-", tag) for known, tag in zip(tags, to_tags(spans, 4), strict=True)
            )
            assert targets.allowed[range(4), path].all() == agrees, (tags, spans)
    assert [
        json.loads(line)["ner_tags"] for line in ner("convert", "a.jsonl").stdout.splitlines()
    ] == written


def test_an_unknown_tag_is_not_trained_as_o(tmp_path):
    write_corpus(tmp_path / "a.conll", ["Ana/B-PER ran/O", *["Ana/- ran/O"] * 4, "it/O ran/-"] * 4)
    metrics = train(tmp_path / "run", "data.train=a.conll", "data.dev=a.conll", *QUICK)
    assert entities("run", "Ana ran") == [("Ana", "PER")]
    assert (metrics["dev"]["predicted"], metrics["dev"]["f1"]) == (4, 1)
    refused = ner("train", "data.train=a.conll", "decoder=structured")
    assert "use decoder=crf" in refused.stderr.splitlines()[-1]
    write_corpus(tmp_path / "a.conll", ["Ana/B-PER ran/-"] * 4)
    assert_refused(ner("train", "data.train=a.conll"), "no token has the tag O")


def test_several_files_of_which_one_labels_only_some_types(tmp_path):
    write_corpus(tmp_path / "all é.conll", ["Ana/B-PER ate/O rice/B-FOOD", "Bo/B-PER slept/O"] * 3)
    records = [
        {"text": f"{name} ate kale", "label": [[len(name) + 5, len(name) + 9, "food"]]}
        for name in ("Ana", "Bo")
    ]
    Path("food.jsonl").write_text("\n".join(map(json.dumps, records * 12)))
    common = [*QUICK, "data.dev_fraction=0"]
    train(tmp_path / "a", "data.train=[all é.conll, {path: food.jsonl, types: [FOOD]}]", *common)
    assert entities("a", "Bo ate kale") == [("Bo", "PER"), ("kale", "FOOD")]
    train(tmp_path / "b", "data.train=[all é.conll,food.jsonl]", *common)
    assert entities("b", "Bo ate kale") == [("kale", "FOOD")]
    assert_refused(ner("train", "data.train=[{path:food.jsonl,types:[FOD]}]"), "choose its types")


def test_prodigys_yes_or_no_answers_leave_the_other_words_unknown():
    span = {"start": 0, "end": 3, "label": "PER"}
    record = {"text": "Ana left Oslo", "spans": [span], "answer": "accept", "_view_id": "ner"}
    Path("a.jsonl").write_text(json.dumps(record))
    assert json.loads(ner("convert", "a.jsonl").stdout)["ner_tags"] == ["B-PER", "-", "-"]


def test_init_from_keeps_the_types_that_the_new_data_never_labels(tmp_path):
    write_corpus(tmp_path / "old.conll", SENTENCES * 4)
    train(tmp_path / "old", "data.train=old.conll", "data.dev=old.conll", *QUICK)
    write_corpus(tmp_path / "new.conll", ["Ana/O Ruiz/O visited/O Lima/O for/O tea/B-FOOD"] * 24)
    settings = [
        "init_from=old",
        "data.train=new.conll",
        "data.dev=new.conll",
        "trainer.max_epochs=20",
        "optimizer.lr=0.03",
    ]
    assert train(tmp_path / "kept", *settings)["dev"]["f1"] == 1
    text = "Ana Ruiz visited Lima for tea"
    assert entities("kept", text) == [("Ana Ruiz", "PER"), ("Lima", "LOC"), ("tea", "FOOD")]
    assert (
        json.loads(ner("evaluate", "kept", "new.conll", "--types", "FOOD", "--json").stdout)["f1"]
        == 1
    )
    train(tmp_path / "faded", *settings, "keep_types=false")
    assert entities("faded", text) == [("tea", "FOOD")]
