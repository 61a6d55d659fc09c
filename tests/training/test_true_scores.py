"""A run's scores are what `ner tag` gets, whatever the gold spans or an export's tokens say."""

import json
import random
import re
from pathlib import Path

import pytest

from ner_lightning import Tagger
from tests.tiny import SMALL, ner, train

NAMES = ["Mira", "Tomas", "Ines", "Omar", "Lena", "Kofi", "Yuki", "Ravi"]


def examples(count, seed):
    """Texts with glued, nested and arbitrarily cut entities."""
    chance = random.Random(seed)
    for number in range(count):
        name, dose = chance.choice(NAMES), str(chance.randrange(1, 999))
        text = f"Patient:{name} took {dose}mg at Oslo Clinic."
        places = [(name, "PER"), (dose, "DOSE"), ("Oslo Clinic", "ORG"), ("Oslo", "LOC")]
        if seed and number % 4 == 0:  # an edge that training never shows
            places[0] = (name[:3], "PER")
        yield text, [(text.index(p), text.index(p) + len(p), label) for p, label in places]


def prodigy(text, spans):
    edges = {edge for span in spans for edge in span[:2]}
    edges |= {edge for word in re.finditer(r"\S+", text) for edge in word.span()}
    pairs = zip(sorted(edges), sorted(edges)[1:], strict=False)
    tokens = [{"start": a, "end": b} for a, b in pairs if text[a:b].strip()]
    spans = [{"start": a, "end": b, "label": label} for a, b, label in spans]
    return {"text": text, "tokens": tokens, "spans": spans, "answer": "accept"}


def label_studio(text, spans):
    values = [{"start": a, "end": b, "labels": [label]} for a, b, label in spans]
    results = [{"type": "labels", "value": value} for value in values]
    return {"data": {"text": text}, "annotations": [{"result": results}]}


FORMATS = {
    "doccano": lambda text, spans: {"text": text, "label": spans},
    "spacy": lambda text, spans: [text, {"entities": spans}],
    "prodigy": prodigy,
    "label-studio": label_studio,
}


def f1_of_ner_tag(run, gold):
    Path("texts.txt").write_text("\n".join(text for text, _ in gold), "utf-8")
    records = map(json.loads, ner("tag", run, "texts.txt").stdout.splitlines())
    correct = total = 0
    for (_, spans), record in zip(gold, records, strict=True):
        found = {(e["start"], e["end"], e["label"]) for e in record["entities"]}
        correct += len(found & set(map(tuple, spans)))
        total += len(found) + len(spans)
    return 2 * correct / total


@pytest.mark.parametrize(
    ("form", "decoder"), [*((form, "crf") for form in FORMATS), ("doccano", "span")]
)
def test_the_reported_f1_is_that_of_ner_tag(tmp_path, form, decoder):
    gold = list(examples(20, seed=1))
    for name, texts in [("train", examples(40, seed=0)), ("dev", gold)]:
        Path(f"{name}.json").write_text(json.dumps([FORMATS[form](*each) for each in texts]))
    files = ["data.train=train.json", "data.dev=dev.json", "data.test=dev.json"]
    settings = [*SMALL, f"decoder={decoder}", "trainer.max_epochs=8", "optimizer.lr=0.03"]
    metrics = train(tmp_path / "run", *files, *settings)
    # Of 80 gold spans, the 5 odd ones cannot be found, nor by a CRF the 20 nested ones.
    correct = metrics["test"]["correct"]
    assert metrics["test"]["gold"] == 80
    assert correct == 55 if decoder == "crf" else 55 < correct <= 75
    assert metrics["test"]["f1"] == f1_of_ner_tag("run", gold)
    assert metrics["test"]["f1"] == pytest.approx(metrics["epochs"][-1]["dev_f1"])
    assert (
        json.loads(ner("evaluate", "run", "dev.json", "--json").stdout)["f1"]
        == metrics["test"]["f1"]
    )
    stored = json.loads(Path("run/predictions/dev-counts.json").read_text())["counts"][0]
    assert [sum(column) for column in zip(*stored, strict=True)][::2] == [correct, 80]


def test_a_character_model_tags_raw_text_and_given_words(tmp_path):
    chance, syllables = random.Random(0), [chr(code) for code in range(0xAC00, 0xAC60)]
    gold = [
        ("{} 서울{}{} 왔다".format(*chance.sample(syllables, 3)), [(2, 4, "LOC")])
        for _ in range(30)
    ] + [
        ("{}{}서울{} 왔다".format(*chance.sample(syllables, 3)), [(2, 4, "LOC")]) for _ in range(30)
    ]
    Path("a.jsonl").write_text("\n".join(json.dumps({"text": t, "label": s}) for t, s in gold))
    files = ["data.train=a.jsonl", "data.dev=a.jsonl"]
    metrics = train(tmp_path / "run", *files, *SMALL, "trainer.max_epochs=5", "optimizer.lr=0.03")
    assert metrics["dev"]["f1"] == f1_of_ner_tag("run", gold) == 1
    tagger = Tagger.load("run")
    assert tagger.model.splitter.characters
    assert tagger.tag_tokens([["가", "서울각간", "왔다"], []]) == [["O", "B-LOC", "O"], []]
    Path("a.txt").write_text("가 서울각", "utf-8")
    rows = ner("tag", "run", "a.txt", "--to", "conll").stdout.splitlines()
    assert rows[:3] == ["가\tO", "서\tB-LOC", "울\tI-LOC"]
