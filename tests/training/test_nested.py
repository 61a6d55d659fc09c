"""Nested, crossing and doubly typed entities, from a file to a tagger."""

import json
import random
from itertools import cycle, pairwise
from pathlib import Path

import pytest

from ner_lightning import Tagger
from tests.tiny import SMALL, ner, train, write_corpus

CITIES = ["Oslo", "Lima", "Kyoto", "Cork", "Bern", "Graz"]
QUICK = [*SMALL[::2], "trainer.max_epochs=20", "optimizer.lr=0.02", "logger=none"]


def write_records(path, count, seed):
    """An ORG around a LOC, a LOC that is also a TEAM, and two crossing spans."""
    chance, records = random.Random(seed), []
    for number in range(count):
        city = chance.choice(CITIES)
        text, phrases = chance.choice(
            [
                (f"the {city} Steel Works grew", [(f"{city} Steel Works", "ORG"), (city, "LOC")]),
                (f"then {city} scored twice", [(city, "LOC"), (city, "TEAM")]),
                ("see Red Hill Farm now", [("Red Hill", "LOC"), ("Hill Farm", "ORG")]),
                (f"we left {city} early", [(city, "LOC")]),
            ]
        )
        text += f" on day {seed}{number}"
        spans = [[text.index(name), text.index(name) + len(name), own] for name, own in phrases]
        records.append({"text": text, "label": sorted(spans)})
    path.write_text("\n".join(map(json.dumps, records)))
    return records


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    write_records(folder / "train.jsonl", 120, seed=1)
    records = write_records(folder / "test.jsonl", 30, seed=2)
    result = ner("train", f"data.dir={folder}", f"hydra.run.dir={folder / 'run'}", *QUICK)
    assert result.returncode == 0, result.stderr
    return folder, records, result


def spans(entities):
    return sorted([each.start, each.end, each.label] for each in entities)


def test_the_default_chooses_spans_says_so_and_finds_them_all(nested):
    folder, records, result = nested
    assert result.stderr.count("conlleval's columns cannot hold") == 1
    assert "decoder=span" in result.stderr
    texts = [each["text"] for each in records]
    for engine in ("auto", "torch"):
        found = list(Tagger.load(folder / "run", engine=engine).tag_many(texts))
        assert list(map(spans, found)) == [each["label"] for each in records]
        assert min(each.confidence for own in found for each in own) > 0.5
    tagger = Tagger.load(folder / "run")
    assert spans(tagger.n_best(texts[0], 2)[0][0].entities) == records[0]["label"]
    assert tagger.tag_tokens([["the", "Oslo", "Steel", "Works", "grew"]])[0][1:4] == [
        *("B-ORG", "I-ORG", "I-ORG")
    ]


def test_the_runs_score_is_that_of_ner_tags_output(nested):
    folder, records, _ = nested
    records = [each | {"label": each["label"][:1]} for each in records[:10]] + records[10:]
    Path("test.jsonl").write_text("\n".join(map(json.dumps, records)))
    data = [f"data.train={folder / 'train.jsonl'}", "data.test=test.jsonl"]
    reported = train(Path("again"), f"init_from={folder / 'run'}", *data, "trainer.max_epochs=0")
    Path("tagged.jsonl").write_text(ner("tag", "again", "test.jsonl").stdout)
    scored = json.loads(ner("score", "test.jsonl", "tagged.jsonl", "--json").stdout)
    assert 0.5 < scored["f1"] == reported["test"]["f1"] < 1


@pytest.mark.parametrize("typed", ["decoder=crf", "model=birnn", "search=beam"])
def test_a_typed_decoder_and_a_published_preset_stay(nested, typed):
    data = f"data.train={nested[0] / 'train.jsonl'}"
    result = ner("train", data, typed, *SMALL, "trainer.max_epochs=0", "hydra.run.dir=run")
    assert Tagger.load("run").model.architecture.decoder.name != "span"
    assert "leaves out" in result.stderr


def test_flat_data_gives_no_overlapping_entities(tmp_path):
    data = [f"data.train={write_corpus(tmp_path / 'a.conll')}", "data.dev_fraction=0"]
    greedy = [
        "loss=softmax_margin",
        "loss.o_cost=12",
    ]  # it would call most spans entities
    train(tmp_path / "run", *data, "decoder=span", *greedy, *QUICK, "trainer.max_epochs=30")
    found = Tagger.load("run").tag("Orbit Steel Ana Ruiz New Lima Delhi Works Oslo")
    assert len(found) > 1
    assert all(a.end <= b.start for a, b in pairwise(found))


def test_a_continued_model_keeps_its_classes_and_gains_a_type(nested, tmp_path):
    folder, records, _ = nested
    sentences = [
        f"{name}/B-PER saw/O " + " ".join(f"{word}/O" for word in each["text"].split())
        for name, each in zip(cycle(["Ana", "Bo"]), records)
    ]
    data = [f"data.train={write_corpus(tmp_path / 'a.conll', sentences)}", "data.dev_fraction=0"]
    train(tmp_path / "run", f"init_from={folder / 'run'}", *data, "trainer.max_epochs=25")
    found = Tagger.load("run").tag_many(f"Ana saw {each['text']}" for each in records)
    for entities, record in zip(found, records, strict=True):
        assert spans(entities) == [
            [0, 3, "PER"],
            *([a + 8, b + 8, t] for a, b, t in record["label"]),
        ]


def test_the_spacy_component_fills_doc_spans(nested):
    import spacy

    from ner_lightning.tagging import spacy_component  # noqa: F401 (without entry points)

    nlp = spacy.blank("en")
    nlp.add_pipe("ner_lightning", config={"path": str(nested[0] / "run")})
    doc = nlp("the Oslo Steel Works grew on day 7")
    assert [span.text for span in doc.ents] == ["Oslo Steel Works"]
    assert [span.text for span in doc.spans["sc"]] == ["Oslo", "Oslo Steel Works"]
