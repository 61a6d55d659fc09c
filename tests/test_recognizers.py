"""Any recognizer can be scored, can teach, and can be written in every format."""

import json
import re
from pathlib import Path

import pytest
from lightning import Trainer

from ner_lightning import (
    Document,
    Entity,
    NerDataModule,
    NerModule,
    Recognizer,
    Redactor,
    Tagger,
    load_settings,
)
from ner_lightning.data.prepare import prepare
from ner_lightning.evaluation.evaluation import Evaluation
from ner_lightning.formats.preannotations import TOOLS
from ner_lightning.formats.read import read_corpus
from ner_lightning.labelling.known_texts import KnownTexts
from ner_lightning.labelling.suggest import suggest
from ner_lightning.tagging.outputs import tag_records, write_tagged
from tests.tiny import QUIET, ner, write_corpus


class Patterns(Recognizer):
    """Its types are in lower case, its entities overlap, and one ends inside a word."""

    types = ("loc", "org")
    patterns = (
        ("loc", r"Lima|Oslo|Zwick", 0.6),
        ("org", "Oslo Steel", 0.9),
        ("org", "Steel Works", 0.9),
    )

    def annotate(self, documents):
        for document in documents:
            found = [
                Entity(match[0], label, *match.span(), confidence)
                for label, pattern, confidence in self.patterns
                for match in re.finditer(pattern, document.text)
            ]
            yield sorted(found, key=lambda entity: (entity.start, entity.end))


TEXT = "Oslo Steel Works hired antiLima fans"
FOUND = [(0, 4, "loc"), (0, 10, "org"), (5, 16, "org"), (27, 31, "loc")]


def written(form):
    tagged = tag_records(Patterns(), [[Document(raw=TEXT)]])
    return "".join(write_tagged(Patterns(), tagged, form))


def test_it_is_scored_on_tokens_and_on_texts(tmp_path):
    scores = Evaluation.run(Patterns(), read_corpus(write_corpus(tmp_path / "a.conll"))).scores()
    assert [scores["types"]["LOC"][key] for key in ("correct", "predicted", "gold")] == [3, 3, 4]
    assert [scores[key] for key in ("correct", "predicted", "gold")] == [3, 4, 9]
    Path("a.jsonl").write_text(json.dumps({"text": TEXT, "label": FOUND[:2]}))
    scores = Evaluation.run(Patterns(), read_corpus("a.jsonl")).scores()
    assert [scores[key] for key in ("correct", "predicted", "gold")] == [2, 4, 2]


def test_it_teaches(tiny):
    Path("text.txt").write_text("".join(f"they saw Zwick on day {n}\n" for n in range(30)))
    settings = load_settings([*tiny, "data.unlabelled=text.txt", "optimizer.lr=0.02"])
    data = NerDataModule(settings, prepare(settings, teacher=Patterns()))
    module = NerModule(settings, data)
    Trainer(max_epochs=12, limit_val_batches=0, **QUIET).fit(module, data)
    found = Tagger(module.export()).tag("they saw Zwick on day 40")
    assert [entity[:2] for entity in found] == [("Zwick", "LOC")]


def test_it_suggests():
    pool = [Document(raw=text) for text in ("Nothing here", "Steel Works", "In Lima")]
    ranked = suggest(Patterns(), pool, KnownTexts())
    assert [each.text for each in ranked] == ["In Lima", "Steel Works", "Nothing here"]


@pytest.mark.parametrize("form", ["jsonl", *TOOLS])
def test_formats_with_offsets_keep_all_its_entities(form):
    Path("written").write_text(written(form))
    assert read_corpus("written").documents[0].spans == FOUND


def test_the_other_formats_lose_no_text_and_show_none_that_they_hide():
    assert Redactor(Patterns()).redact(TEXT) == "[org] hired [loc] fans"
    tags = ["B-org|B-loc", "I-org|B-org", "O|I-org", "O", "O", "B-loc", "O"]
    words = ["Oslo", "Steel", "Works", "hired", "anti", "Lima", "fans"]
    assert written("conll").split() == [
        cell for row in zip(words, tags, strict=True) for cell in row
    ]
    assert re.sub(r" \w+\x1b\[0m|\x1b.*?m", "", written("colour")) == TEXT + "\n"
    assert TEXT in re.sub("<.*?>", "", written("html"))


def test_a_map_renames_and_drops_nested_gold():
    record = {"tokenized_text": ["Oslo", "Steel"], "ner": [[0, 1, "ORG"], [0, 0, "GPE"]]}
    Path("a.json").write_text(json.dumps([record]))
    for flag, types in (("GPE=LOC", ["LOC", "ORG"]), ("GPE=", ["ORG"])):
        scores = json.loads(ner("score", "a.json", "a.json", "--json", "--map", flag).stdout)
        assert (list(scores["types"]), scores["gold"], scores["f1"]) == (types, len(types), 1)
