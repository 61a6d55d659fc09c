"""Text from PDFs and web pages gives the entities of clean text, at the right offsets."""

import json
import random
import re
from pathlib import Path

import pytest

from ner_lightning import Tagger
from ner_lightning.features.words import canonical
from ner_lightning.text.splitter import Splitter
from tests.tiny import ROOT, SAMPLE, SMALL, train

SAVED = ROOT / "tests/tagging/saved"
WORDS = [line.split() for line in (SAMPLE / "test.conll").read_text().splitlines()]
TEXT = " ".join(row[0] for row in WORDS[:700] if row and row[0] != "-DOCSTART-")


def in_long_words(mark):
    return lambda text: re.sub(r"([A-Za-z][a-z]{2})([a-z]{3,})", rf"\1{mark}\2", text)


SPOILERS = {
    "soft hyphen": in_long_words("\xad"),
    "zero-width space": in_long_words("\u200b"),
    "joiner": in_long_words("\u200d"),
    "word joiner": in_long_words("\u2060"),
    "hyphenation": in_long_words("-\n"),
    "soft hyphenation": in_long_words("\xad\r\n"),
    "direction marks": lambda text: re.sub(r"\w+", "\u200e\\g<0>\u200f", text),
    "full width": lambda text: re.sub("[!-~]", lambda m: chr(ord(m[0]) + 0xFEE0), text),
    "ligatures": lambda text: text.replace("fi", "\ufb01"),
    "bold": lambda text: re.sub("[A-Z]", lambda m: chr(ord(m[0]) - 65 + 0x1D400), text),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_spoiled_text_has_the_same_entities(tagger, spoil):
    text = re.sub(r"\b\w+-\w+\b|\b[A-Za-z][a-z]{2}(oder|eller)\b", "plain", TEXT)
    spoiled = spoil(text)
    assert spoiled != text
    for each in (tagger, Tagger.load(SAVED / "format-1"), Tagger.load(SAVED / "format-2")):
        clean, found = each.tag(text), each.tag(spoiled)
        assert clean
        assert [(e.label, e.confidence) for e in found] == [(e.label, e.confidence) for e in clean]
        assert [spoiled[e.start : e.end] for e in found] == [
            spoil(e.text).strip("\u200e\u200f") for e in clean
        ]


def test_tokens_that_are_given_are_normalised_too(tagger):
    sentences = [TEXT.split()[:200]]
    for name in ("soft hyphen", "direction marks", "full width"):
        spoiled = [list(map(SPOILERS[name], sentences[0]))]
        assert tagger.tag_tokens(spoiled) == tagger.tag_tokens(sentences)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("to Ger-\n  many now", "to Germany now"),
        ("Baden-\nWürttemberg", "Baden - Württemberg"),
        ("state-of-the-\nart", "state - of - the - art"),
        ("Ein-\nund Ausgang", "Ein - und Ausgang"),
        ("Group: AB-\nName: Bo", "Group : AB - | Name : Bo"),
        ("well-\n\nknown", "well - | known"),
        ("می\u200cخواهم بروم", "می\u200cخواهم بروم"),  # Persian
        ("അവന്\u200d വന്നു", "അവന്\u200d വന്നു"),  # Malayalam
        ("👩\u200d🔬 Ana", "👩\u200d🔬 Ana"),
        ("ตา\u200bกลม", "ตา กลม"),  # Thai, where it divides words
        ("北\u200b京，好", "北 京 ， 好"),
        ("\u200f\ufeff \u200e", ""),
    ],
)
def test_what_a_model_reads(text, words):
    sentences = Splitter().split(text)
    assert " | ".join(" ".join(map(canonical, tokens)) for tokens in sentences) == words


def test_addresses_are_found_over_their_lines():
    chance, records = random.Random(0), []
    for _ in range(120):
        street = f"{chance.randrange(1, 99)} {chance.choice(['Elm', 'Mill', 'Fen'])} Road"
        parts = [street, chance.choice(["Hull", "Bath", "York"]), f"LS{chance.randrange(9)} 1AB"]
        address = chance.choice(["\n", "\n", ", "]).join(parts)
        before = chance.choice(["Dear Bo,\nWe have moved to\n", "Please send it to:\n"])
        text = before + address + chance.choice(["\nKind regards", "\nIs that right?", ""])
        records.append({"text": text, "label": [[len(before), len(before + address), "ADDRESS"]]})
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records[:100])))
    train(Path("run"), "data.train=a.jsonl", *SMALL, "trainer.max_epochs=8")
    tagger = Tagger.load("run")
    for record in records[100:]:
        assert [[e.start, e.end, e.label] for e in tagger.tag(record["text"])] == record["label"]
    assert len(tagger.model.splitter.split("Results\n\nOslo won")) == 2
