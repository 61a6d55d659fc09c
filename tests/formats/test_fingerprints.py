"""Recognising sentences, alone and in running text."""

import pytest

from ner_lightning.data.overlap import overlapping
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.fingerprints import corpus_fingerprints, fingerprint, recognised


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("`` Zoë did n't go -LRB- yet -RRB- ''", "\u201cZOE\u0308 didn\u02bct go (yet)\u201d"),
        ("Łódź \u2013 Tromsø", "Lodz - Tromso"),
        ("Iş\u0131k İzmir'de, Straße", "ISIK IZMIR'DE, STRASSE"),
        ("Os\u00adlo\u200b 12\u3164", "\uff2f\uff53\uff4c\uff4f \uff11\uff12"),
        ("Οδός", "ΟΔΟΣ"),
        ("مُحَمَّد", "محـمد"),
    ],
)
def test_spellings_of_one_sentence_share_a_fingerprint(first, second):
    assert fingerprint(first.split()) == fingerprint([second])


@pytest.mark.parametrize(("first", "second"), [("किला", "कील"), ("ดี", "ดู"), ("?", "!"), ("1", "2")])
def test_other_sentences_have_another(first, second):
    assert fingerprint([first]) != fingerprint([second])


def test_the_fingerprints_in_saved_models_stay_valid():
    assert fingerprint(["Ana", "left", "."]) == 0x9AE0D96C79154562


def test_sentences_are_recognised_where_another_splitter_has_cut_or_joined_them():
    first = "The minister of transport flew to Osaka on Monday ."
    second = "Her deputy stayed behind to open the new bridge ."

    def corpus(*sentences):
        return Corpus("", [Document([Sentence(each.split())]) for each in sentences])

    joined = corpus(f"{first} {second}")
    wrapped = corpus(first[:20], first[20:] + second[:10], second[10:])
    for known in map(corpus_fingerprints, [joined, wrapped]):
        assert recognised(corpus(first, "Nobody else went .", second), known) == {0, 2}
    assert recognised(joined, corpus_fingerprints(corpus(second))) == {0}


def test_a_short_sentence_counts_only_where_a_sentence_may_begin_or_end():
    text = [
        "Yes , we did .",
        "no . yes . fine",
        "Her eyes",
        "In New Zealand too",
        "SPORT Ana left .",
    ]
    assert overlapping(text, ["Yes .", "New Zealand", "...", "Sport Ana"]) == {1, 4}
