# ruff: noqa: E501  (each sample file is one string)
"""Labels without character offsets, beyond the plain cases in cases/phrases."""

import json
from pathlib import Path

import pytest

from ner_lightning.errors import NerError
from ner_lightning.formats.offsets.unannotated import ANSWERED
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus, require_tags
from tests.tiny import assert_refused, ner

TEXT, TOKENS = "Bo Li left Oslo.", ["Bo", "Li", "left", "Oslo", "."]
BY_TYPE = {"PER": ["Bo Li"], "LOC": ["Oslo"]}
FENCED = f"Sure [1]:\n```json\n{json.dumps({'entities': BY_TYPE}, indent=1)}\n```\nAnything else?"


def read(*records, **options):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
    Path("file").write_text("\n".join(lines), "utf-8")
    return read_corpus("file", ReadOptions(**options))


def found(corpus):
    return [(d.text[a:b], label) for d in corpus.documents for a, b, label in d.spans]


def spans(*rows):
    return [dict(zip(("start", "end", "type", "text"), row, strict=False)) for row in rows]


SAME = {
    "pairs": {"text": TEXT, "entities": [["Bo Li", "PER"], ["Oslo", "LOC"]]},
    "types first": {"text": TEXT, "entities": [["PER", "Bo Li"], ["LOC", "Oslo"]]},
    "to types": {"text": TEXT, "entities": {"Bo Li": "PER", "Oslo": "LOC"}},
    "one of each": {"text": TEXT, "entities": {"PER": "Bo Li", "LOC": "Oslo", "ORG": None}},
    "other keys": {"input": TEXT, "output": [{"Entity": "bo li", "Type": "PER"}, {"word": "Oslo", "entity": "LOC"}]},
    "null offsets": {"text": TEXT, "entities": spans((0, 5, "PER", "Bo Li"), (None, None, "LOC", "Oslo"))},
    "far offsets": {"text": TEXT, "entities": spans((-1, -1, "PER", "Bo Li"), (40, 44, "LOC", "Oslo"))},
    "fence": {"text": TEXT, "answer": FENCED},
    "tagged answer": {"text": TEXT, "response": "Here: <PER>Bo Li</PER> left <LOC>Oslo</LOC>"},
    "tags": '<p><person type="PER">Bo <b>Li</b></person> left [LOC]Oslo[/loc] [sic].</p>',
    "fenced tags": "Here it is:\n```xml\n<PER>Bo Li</PER> left <LOC>Oslo</LOC>.\n```\nDone.",
    "inclusive tokens": {"tokens": TOKENS, "entities": spans((0, 1, "PER"), (3, 3, "LOC"))},
    "token lists": {"tokens": TOKENS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]},
    "tokens and text": {"text": TEXT, "tokens": TOKENS, "entities": spans((0, 2, "PER", "Bo Li"), (3, 4, "LOC", "Oslo"))},
}  # fmt: skip


@pytest.mark.parametrize("name", SAME)
def test_every_shape_gives_the_same_entities(name):
    assert found(read(SAME[name])) == [("Bo Li", "PER"), ("Oslo", "LOC")]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("[PER]Bo[/PER] left [LOC]Oslo.", r"'\[LOC\]' is not closed"),
        ("[PER]Bo[/LOC] left.", r"'\[/LOC\]' closes no tag"),
        ({"text": TEXT, "output": FENCED[:40]}, "the answer is not valid JSON"),
        ({"text": TEXT, "labels": {"topic": "travel", "mood": "sad", "lang": "no"}}, "not in their texts"),
        ({"tokens": TOKENS, "spans": [[0, 2, "PER"]]}, "unclear whether a span's end"),
        ({"tokens": TOKENS, "entities": spans((0, 2, "PER", "Oslo"))}, "is not 'Oslo' among"),
    ],
)  # fmt: skip
def test_refusal(record, message):
    with pytest.raises(NerError, match=f"line 1: .*{message}"):
        read(record)


def test_inline_tags_nest_and_escapes_are_undone():
    corpus = read("<ORG><LOC>Oslo</LOC> R&amp;D</ORG> said <unk>", "No names.")
    assert found(corpus) == [("Oslo", "LOC"), ("Oslo R&D", "ORG")]
    assert [each.text for each in corpus.documents] == ["Oslo R&D said <unk>", "No names."]


def test_offsets_choose_among_occurrences():
    text = "Paris met Paris in Paris"
    one = read({"text": text, "entities": spans((12, 17, "PER", "Paris"))})
    assert one.documents[0].spans == [(10, 15, "PER")]
    rows = spans((8, 13, "A", "Paris"), (16, 21, "B", "Paris"), (26, 31, "C", "Paris"))
    every = read({"text": text, "entities": rows})
    assert every.documents[0].spans == [(0, 5, "A"), (10, 15, "B"), (19, 24, "C")]


def test_what_an_answer_leaves_open_is_not_taught_as_o():
    corpus = read(
        {"text": "Paris met Paris", "output": {"PER": ["Paris"], "LOC": ["Paris", "Rome"]}},
        {"text": TEXT, "output": "I cannot help with that."},
        {"text": "It rains", "output": "[]"},
    )
    assert [len(each.unknowns) for each in corpus.sentences] == [2, 0]
    assert "left out 1 text(s)" in corpus.notes[0]
    assert "left out 1 phrase(s) not in their text (line 1: 'Rome')" in corpus.notes


@pytest.mark.parametrize("name", ["fence", "fenced tags", "tagged answer", "far offsets"])
def test_a_models_answers_train_and_do_not_test_unasked(name):
    read(SAME[name])
    assert require_tags(read_corpus("file"), for_training=True).scheme == ANSWERED
    assert_refused(ner("score", "file", "file"), "language model", "--keep-unannotated")
    assert ner("score", "file", "file", "--keep-unannotated").returncode == 0


def test_phrases_alone_do_not_show_a_model():
    assert read({"text": TEXT, "entities": BY_TYPE}).scheme == "character spans"
