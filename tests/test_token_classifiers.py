"""Token classifiers of the transformers library tag, are scored, and teach."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from ner_lightning import Document, NerError, Tagger, load_recognizer, load_settings
from ner_lightning.features.pieces import Pieces
from ner_lightning.model.hub import tokenizer_definition
from ner_lightning.recognizers.token_classifier import TokenClassifier, read_labels
from ner_lightning.text.schemes import from_tags
from tests.tiny import SMALL, assert_refused, ner, train, write_corpus

LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
TEXT = "Ana Ruiz visited Lima, then Oslo and New Delhi."


@pytest.fixture(scope="module")
def classifier_folder(hub_folder, tmp_path_factory):
    """Untrained, with weights so large that its tags depend on the context."""
    folder = shutil.copytree(hub_folder, tmp_path_factory.mktemp("hub") / "classifier")
    config = transformers.BertConfig.from_pretrained(
        folder, id2label=dict(enumerate(LABELS)), initializer_range=0.5
    )
    transformers.set_seed(0)
    transformers.BertForTokenClassification(config).save_pretrained(folder)
    return folder


def with_config(folder, **changes):
    copy = shutil.copytree(folder, Path("changed"), dirs_exist_ok=True)
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | changes))
    return copy


def test_a_word_has_the_tag_and_probabilities_of_its_first_piece(classifier_folder):
    recognizer = load_recognizer(classifier_folder)
    [words] = recognizer.splitter.split(TEXT)
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifier_folder)
    encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    model = transformers.AutoModelForTokenClassification.from_pretrained(classifier_folder)
    with torch.no_grad():
        by_piece = model(**encoded).logits[0].softmax(1).numpy()
    expected = by_piece[[encoded.word_ids().index(n) for n in range(len(words))]]
    spans = from_tags(LABELS[k] for k in expected.argmax(1))

    [(entities, offsets, in_entity, certainty)] = recognizer.marginals([Document(raw=TEXT)])
    assert len(spans) > 2
    assert [each[1:4] for each in entities] == [
        (label, offsets[start, 0], offsets[end - 1, 1]) for start, end, label in spans
    ]
    assert in_entity == pytest.approx(1 - expected[:, 0], abs=1e-4)
    assert certainty == pytest.approx(expected.max(1), abs=1e-4)
    assert list(recognizer.tag_many(["", TEXT, " \n"])) == [[], entities, []]


def test_a_sentence_of_100000_words_is_tagged_to_its_end(classifier_folder):
    text = "a b c d e " * 20_000
    found = load_recognizer(classifier_folder).tag(text)
    assert {each.start // 1000 for each in found} == set(range(len(text) // 1000))


@pytest.mark.parametrize("end", ["", " ."])
def test_windows_are_small_and_each_word_is_read_from_one(hub_folder, end):
    pieces, shapes = Pieces(tokenizer_definition(str(hub_folder), "model")), set()
    [[capital]] = pieces.split(["L"])

    def classify(ids):
        shapes.add(ids.shape)
        return np.stack([ids != capital, ids == capital], axis=2) * 20.0

    recognizer = TokenClassifier(classify, read_labels(["O", "B-LOC"], "m"), pieces, 64)
    found = recognizer.tag(f"We go to Lima on a bus or a cab{end} " * 1000)
    assert [each.text for each in found] == ["Lima"] * 1000
    assert max(length for _, length in shapes) <= 64
    assert max(map(np.prod, shapes)) <= 256


@pytest.mark.parametrize(
    ("labels", "tags"),
    [
        ("O U-PER L-PER m_LOC", "O:,S:PER,E:PER,I:LOC"),
        ("PER_B PER_I 0", "B:PER,I:PER,O:"),
        ("NAME E_MAIL CITY O", "I:NAME,I:E_MAIL,I:CITY,O:"),
        ("[PAD] O B-OTHER X I-OTHER", ",O:,B:OTHER,,I:OTHER"),
    ],
)
def test_tag_schemes(labels, tags):
    assert ",".join(":".join(tag or ()) for tag in read_labels(labels.split(), "m")) == tags


def test_what_is_no_entity_tagger_is_refused(classifier_folder, hub_folder):
    assert_refused(ner("tag", hub_folder, "a.txt"), "BertModel", "not a token classifier")
    for changes, message in [
        ({"id2label": {n: f"LABEL_{n}" for n in range(5)}}, "id2label"),
        ({"id2label": dict(enumerate(["NOUN", "VERB", "ADJ", "ADV", "X"]))}, "not O and entity"),
        ({"id2label": dict(enumerate(LABELS[:3]))}, "classifier.bias has the shape"),
        ({"architectures": ["BertCrfForTokenClassification"]}, "not a token classifier"),
    ]:
        with pytest.raises(NerError, match=message):
            load_recognizer(with_config(classifier_folder, **changes))


def test_no_code_of_the_model_is_run(classifier_folder):
    classes = dict.fromkeys(["AutoConfig", "AutoModelForTokenClassification"], "own.Model")
    folder = with_config(classifier_folder, auto_map=classes, attn_implementation="no/kernel")
    (folder / "own.py").write_text("open('ran', 'w')")
    assert load_recognizer(folder).tag(TEXT) == load_recognizer(classifier_folder).tag(TEXT)
    assert not Path("ran").exists()


def test_the_commands_take_it_and_map_its_types(classifier_folder, sample_run):
    found = load_recognizer(classifier_folder).tag(TEXT)
    assert {each.label for each in found} == {"PER", "LOC"}
    Path("a.txt").write_text(TEXT)
    tagged = ner("tag", classifier_folder, "a.txt", "--map", "per=person,LOC=").stdout
    assert json.loads(tagged)["entities"] == [
        each._replace(label="person")._asdict() for each in found if each.label == "PER"
    ]
    Path("gold.jsonl").write_text(tagged)
    flags = ["--json", "--map", "PER=person", "--map", "LOC="]
    assert json.loads(ner("evaluate", classifier_folder, "gold.jsonl", *flags).stdout)["f1"] == 1
    suggested = ner("suggest", classifier_folder, "a.txt", "--count", 1)
    assert json.loads(suggested.stdout)["entities"] == [each._asdict() for each in found]
    assert_refused(ner("tag", classifier_folder, "a.txt", "--n-best", 2), "--n-best")
    assert_refused(ner("tag", classifier_folder, "a.txt", "--map", "GPE=LOC"), "gpe")
    assert isinstance(load_recognizer(sample_run), Tagger)


def test_it_teaches_with_mapped_types_and_the_run_resumes_on_its_answers(
    classifier_folder, monkeypatch
):
    Path("text.txt").write_text(TEXT)
    files = [f"teacher={classifier_folder}", "data.unlabelled=text.txt"]
    write_corpus(Path("test.conll"), ["Bo/B-place saw/O many/O quiet/O towns/O by/O the/O sea/O"])
    files.append("data.test=test.conll")
    metrics = train(
        Path("run"), *files, *SMALL, "teacher_map=PER=,LOC=place", "trainer.max_epochs=1"
    )
    places = [each for each in load_recognizer(classifier_folder).tag(TEXT) if each.label == "LOC"]
    assert metrics["taught"]["entities"] == {"place": len(places)}
    assert metrics["teacher"]["test"]["types"]["place"]["predicted"] > 0
    monkeypatch.setattr(TokenClassifier, "_probabilities", None)
    Path("run/metrics.json").unlink()
    assert ner("train", "resume=run").returncode == 0
    assert load_settings(["teacher=owner/name"]).teacher == "owner/name"


def test_a_bad_record_is_reported_after_those_before_it(classifier_folder):
    Path("a.jsonl").write_text('{"text": "Ana"}\n' * 3 + '{"text": \n')
    result = ner("tag", classifier_folder, "a.jsonl")
    assert_refused(result, "line 4")
    assert len(result.stdout.splitlines()) == 3


def test_the_runtime_alone_refuses_it(classifier_folder, monkeypatch):
    monkeypatch.delitem(sys.modules, "ner_lightning.model.hub")
    monkeypatch.setitem(sys.modules, "torch", None)
    file = write_corpus(Path("a.conll"))
    assert_refused(ner("evaluate", classifier_folder, file), "needs torch", "runtime")
