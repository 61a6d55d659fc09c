"""Long texts, endless sentences and endless words. The limits are lowered, to keep this quick."""

import re
from pathlib import Path

import pytest

from ner_lightning.formats.read import read_corpus
from ner_lightning.tagging import long_texts
from ner_lightning.tagging import tagger as tagger_module
from ner_lightning.text import document
from ner_lightning.text import splitter as splitter_module
from ner_lightning.text.splitter import Splitter
from tests.tiny import SAMPLE, ner

PROSE = " ".join(" ".join(each.tokens) for each in read_corpus(SAMPLE / "dev.conll").sentences)
ENDLESS = ["and", "the", "minister", "flew", "to", "Japan"] * 1000


def shorten_sections(monkeypatch):
    for module in (splitter_module, tagger_module, document):
        monkeypatch.setattr(module, "SECTION", 1500)


@pytest.mark.parametrize("marks_spaces", [False, True])
def test_sections_change_no_sentence(monkeypatch, marks_spaces):
    splitter = Splitter(characters=marks_spaces, marks_spaces=marks_spaces)
    text = "".join(f"Mr. Li \ud800 paid {n} yen.{' ' if n % 3 else chr(10)}" for n in range(500))
    whole = splitter.split(text)
    shorten_sections(monkeypatch)
    assert splitter.split(text) == whole


@pytest.mark.parametrize(
    "unit", ["a", "ab ", "!", "中文", "a-1,", "a\n", "é\ud800", " " * 4000 + "a"]
)
def test_no_character_is_dropped_where_nothing_ends(monkeypatch, unit):
    shorten_sections(monkeypatch)
    text = unit * (9000 // len(unit))
    sentences = ["".join(tokens) for tokens in Splitter().split(text)]
    assert "".join(sentences) == "".join(text.split())
    assert max(map(len, sentences)) <= 1500


def test_a_long_text_gets_the_entities_that_it_would_get_whole(tagger, monkeypatch):
    texts = ["To Japan.", PROSE, "To Iraq."]
    whole = [[entity[:4] for entity in tagger.tag(text)] for text in texts]
    assert len(whole[1]) > 20
    shorten_sections(monkeypatch)
    monkeypatch.setattr(long_texts, "LONGEST_EXCERPT", 200)
    assert [[entity[:4] for entity in found] for found in tagger.tag_many(texts)] == whole


def test_an_endless_sentence_is_tagged_in_pieces_and_comes_back_whole(tagger):
    empty, tags, short = tagger.tag_tokens([[], ENDLESS, ENDLESS[:6]])
    assert (empty, tags) == ([], short * 1000)
    assert short[-1] != "O"
    text = " ".join(ENDLESS)
    entities = tagger.tag(text)
    assert [entity.start for entity in entities] == list(range(25, len(text), 31))
    ((best,),) = tagger.n_best(text, 3)
    assert best.entities == entities


def test_pieces_are_bounded_and_avoid_names():
    tokens = ["so", "we", "met", "the", "Bank", "of", "New", "York", "Mellon"] * 700
    edges = long_texts.piece_edges(tokens)
    assert {tokens[edge] for edge in edges[1:-1]} == {"met"}
    assert long_texts.piece_edges(["A"] * 5200) == [*range(0, 5001, 500), 5200]
    assert long_texts.piece_edges(["A"] * 5000) == [0, 5000]


def test_excerpts_hold_every_sentence_and_are_bounded():
    sentences = [["a"] * length for length in (6000, 4000, 1, 12_000, 5)]
    lengths = [list(map(len, passage)) for passage in long_texts.excerpts(sentences)]
    assert lengths == [[6000, 4000], [1], [12_000], [5]]


@pytest.mark.parametrize("form", ["jsonl", "conll", "prodigy"])
def test_the_command_gives_a_long_text_what_it_would_get_whole(sample_run, monkeypatch, form):
    Path("texts.txt").write_text(f"To Japan.\n{PROSE}\n{PROSE}\nTo Iraq.\n")

    def output():
        printed = ner("tag", sample_run, "texts.txt", "--to", form).stdout
        return re.sub(r"\d\.\d+", "", printed)  # a confidence's last digit may differ

    whole = output()
    assert whole.count("LOC") > 10
    shorten_sections(monkeypatch)
    monkeypatch.setattr(long_texts, "LONGEST_EXCERPT", 200)
    assert output() == whole
