"""Phrases without offsets, put on their text."""

import unicodedata

import pytest

from ner_lightning.text.phrases import place_phrases


def marked(text, spans):
    edges = [(start, 1, -end, "[") for start, end, _ in spans]
    edges += [(end, 0, -start, f" {label}]") for start, end, label in spans]
    for at, _, _, mark in sorted(edges, reverse=True):
        text = text[:at] + mark + text[at:]
    return text


@pytest.mark.parametrize(
    ("text", "phrases", "expected"),
    [
        ("Bo met Bob and Bo's dog", ["Bo"], "[Bo X] met Bob and [Bo X]'s dog"),
        ("Don't, Don", ["Don"], "Don't, [Don X]"),
        ("3.5 or 3 or B3", ["3"], "3.5 or [3 X] or B3"),
        ("Apple sells an apple", ["Apple"], "[Apple X] sells an apple"),
        ("in OSLO and oslo", ["Oslo"], "in [OSLO X] and [oslo X]"),
        ("O’Neil of New\nYork", ["O'Neil", " New York"], "[O’Neil X] of [New\nYork X]"),
        ("Straße in İzmir", ["STRASSE", "izmir"], "[Straße X] in [İzmir X]"),
        ("Jose\u0301 in Ger\xadmany", ["José", "Germany"], "[Jose\u0301 X] in [Ger\xadmany X]"),
        ("Bo Inc. left Oslo.", ["Bo Inc.", "Oslo."], "[Bo Inc. X] left [Oslo X]."),
        ("the U.S. and A. B.", ["U.S."], "the [U.S. X] and A. B."),
        ("ha ha ha", ["ha ha"], "[ha ha X] ha"),
        ("Oslo Bank in Oslo", ["Oslo", "Oslo Bank"], "[Oslo Bank X] in [Oslo X]"),
        ("Oslo Bank fell", ["Oslo", "Oslo Bank"], "[[Oslo X] Bank X] fell"),
        (
            "北京大学在北京用ＩＢＭ",
            ["北京", "北京大学", "IBM"],
            "[北京大学 X]在[北京 X]用[ＩＢＭ X]",
        ),
        ("タイのタイトル", ["タイ"], "[タイ X]のタイトル"),
        ("서울에서", [unicodedata.normalize("NFD", "서울")], "[서울 X]에서"),
        ("لندن ولندن", ["لندن"], "[لندن X] و[لندن X]"),
    ],
)
def test_a_phrase_labels_its_whole_words(text, phrases, expected):
    placed = place_phrases(text, {"X": phrases})
    assert (marked(text, placed.spans), placed.missing) == (expected, [])


@pytest.mark.parametrize(
    ("text", "phrase"), [("Bob", "Bo"), ("Ger\xadmany", "many"), ("서울", "서우"), ("ที่", "ท")]
)
def test_a_part_of_a_word_or_letter_is_missing(text, phrase):
    assert place_phrases(text, [(phrase, "X")]) == ([], [phrase], [])


def test_two_types_of_a_phrase_follow_their_order_or_are_unclear():
    text = "Paris left Paris"
    placed = place_phrases(text, [("Paris", "PER"), ("Paris", "LOC")])
    assert marked(text, placed.spans) == "[Paris PER] left [Paris LOC]"
    assert place_phrases(text, {"LOC": ["Paris"], "PER": ["Paris"]}) == ([], [], [(0, 5), (11, 16)])
