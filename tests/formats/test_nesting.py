"""Nested and crossing spans: in columns, through the writers, and on pages."""

import json
import random
import re
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import pytest

from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from ner_lightning.tagging.outputs import write_tagged
from ner_lightning.tagging.results import Highlighted
from ner_lightning.text.document import Document
from ner_lightning.text.schemes import SCHEMES
from ner_lightning.text.spans import Entity
from ner_lightning.text.splitter import Splitter
from tests.tiny import ner


def found(content, **options):
    Path("file").write_text(content)
    corpus = read_corpus("file", ReadOptions(**options))
    return {f"{s.phrase(span)}/{span.label}" for s in corpus.sentences for span in s.spans}


def table(*columns, separator="\t"):
    rows = zip(["Oslo", "Bank", "met", "Bo"], *map(str.split, columns), strict=True)
    return "".join(separator.join(row) + "\n" for row in rows) + "\n"


GOLD, INNER, FLAT = "B-ORG I-ORG O B-PER", "B-LOC O O O", {"Oslo Bank/ORG", "Bo/PER"}


def test_columns_nest_inwards_or_outwards():
    assert found(table(GOLD, INNER)) == FLAT | {"Oslo/LOC"}
    layers = ("B-LOC O O B-PER", "B-ORG I-ORG O O", "B-X I-X I-X O", "O O O O")
    assert found(table(*layers).replace("\n", "\t\n")) == FLAT | {"Oslo/LOC", "Oslo Bank met/X"}
    assert found(table(GOLD, INNER, separator=" ") * 20) == FLAT | {"Oslo/LOC"}
    assert found("B-ORG\tB-LOC\tOslo\nI-ORG\tO\tBank\n") == {"Oslo Bank/ORG", "Oslo/LOC"}
    late = table(GOLD, "O O O O") * 700 + table(GOLD, INNER)
    assert found(late) == FLAT | {"Oslo/LOC"}
    assert "1 of the entities are nested" in ner("check", "file").stdout
    assert json.loads(ner("score", "file", "file", "--json").stdout)["f1"] == 1
    assert found(table(GOLD, INNER), tag_column="2") == FLAT
    assert found(table(GOLD, INNER), tag_column="3") == {"Oslo/LOC"}


@pytest.mark.parametrize(
    "content",
    [
        table(GOLD, GOLD),
        table(GOLD, "O O O O"),
        table(GOLD, "B-LOC O O B-PER"),
        table(GOLD, "B-LOC O B-PER O"),
        table(GOLD, INNER, separator=" "),
        "word\tner\tpredicted\n" + table(GOLD, INNER),
        table(GOLD, "B-bank I-bank O B-singer") + table(GOLD, "B-city O O B-singer"),
        table("B-NP I-NP B-VP B-NP", GOLD),
    ],
    ids=["perfect", "silent", "fair", "poor", "conlleval", "named", "finer types", "chunks"],
)
def test_other_columns_are_no_layers(content):
    assert found(content) == FLAT


def random_spans(draw, length):
    edges = (sorted(draw.sample(range(length + 1), 2)) for _ in range(draw.randint(0, 6)))
    return {(start, end, draw.choice("AAB")) for start, end in edges}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("form", ["jsonl", "conll"])
def test_any_spans_are_converted_and_read_back(form, scheme):
    draw = random.Random(0)
    spans = [random_spans(draw, 6) for _ in range(300)]
    records = [
        {"tokenized_text": list("uvwxyz"), "ner": [[a, b - 1, label] for a, b, label in own]}
        for own in spans
    ]
    Path("in").write_text(json.dumps(records))
    result = ner("convert", "in", "--to", form, "--scheme", scheme)
    assert result.stderr.count("nested or overlapping") == 1
    Path("out").write_text(result.stdout)
    assert [set(sentence.spans) for sentence in read_corpus("out").sentences] == spans


def written(form, text, spans):
    entities = [Entity(text[a:b], label, a, b, 1.0) for a, b, label in sorted(spans)]
    if form == "notebook":
        return Highlighted(text, entities, ["A", "B"])._repr_html_()
    recognizer = SimpleNamespace(types=["A", "B"], splitter=Splitter())
    return "".join(write_tagged(recognizer, [(Document(raw=text), entities)], form))


def test_columns_and_colours_keep_every_span():
    text, spans = "Oslo Bank fell", [(0, 4, "A"), (0, 9, "B"), (5, 14, "A")]
    assert found(written("conll", text, spans)) == {"Oslo/A", "Oslo Bank/B", "Bank fell/A"}
    plain = re.sub(r"\x1b\[[\d;]+m", "", written("colour", text, spans))
    assert plain == "Oslo A Bank A B fell A\n"


class Marks(HTMLParser):
    """Each character of the paragraph, with the colours of the marks around it."""

    def __init__(self, page):
        super().__init__()
        self.characters, self.around, self.tag = [], [], ""
        self.feed(page[page.index("<p") : page.index("</p>")])

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        if tag == "mark":
            self.around.append(re.search(r"\d+", dict(attributes)["style"])[0])
        elif tag == "b":  # a type's name follows a space
            self.characters.pop()

    def handle_endtag(self, tag):
        self.tag = ""
        if tag == "mark":
            self.around.pop()

    def handle_data(self, data):
        self.characters += [(each, sorted(self.around)) for each in data if self.tag != "b"]


@pytest.mark.parametrize("form", ["html", "notebook"])
def test_a_page_shows_each_character_once_under_all_its_spans(form):
    draw, text, hues = random.Random(0), "<i>&lt; x", {"A": "40", "B": "177"}
    for _ in range(15):
        spans = random_spans(draw, len(text))
        page = Marks(written(form, text, spans))
        assert not page.around
        assert page.characters == [
            (character, sorted(hues[label] for a, b, label in spans if a <= at < b))
            for at, character in enumerate(text)
        ]
