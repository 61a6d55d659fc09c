import random
import textwrap

import pytest
import sentencex

from ner_lightning.text.checksums import checksums
from ner_lightning.text.splitter import Splitter

# Those that sentencex has rules of its own for, and two that it has none for.
LANGUAGES = (
    "am ar bg bn ca da de el en es fi fr gu hi hy it ja kk kn ml mr my nl pa pl pt ru sk ta te th "
    "uk zh ha"
)
LEARNED = frozenset({"Corp", "Bhd", "U.S", "Sra", "EE", "UU", "Hauptstr", "Castilla", "f."})
PROSE = "The board of the firm met again on Monday and then heard from Mira Holt about the plan."


def split_sentences(text, language, abbreviations):
    splitter = Splitter(language=language, abbreviations=checksums(abbreviations))
    return splitter._find_sentences(text)


def split(text, language="en", abbreviations=frozenset()):
    return [sentence.strip() for sentence in split_sentences(text, language, abbreviations)]


@pytest.mark.parametrize(
    ("language", "abbreviations", "expected"),
    [
        ("en", (), "She lives in St. Louis."),
        ("en", (), "She lives in Ft. Worth. | He does not."),
        ("en", (), "It is on Main St. | He left."),
        ("es", (), "Vive en St. Louis."),
        ("es", (), "La Sra. Ruiz vive en EE. UU. desde mayo."),
        ("es", LEARNED, "La Sra. Ruiz vive en EE. UU. desde mayo."),
        ("en", LEARNED, "La Sra. Ruiz vive en EE. UU. desde mayo."),
        ("de", (), "Am 3. Mai kam sie. | Er nicht."),
        ("ru", (), "Пришёл Ж. Петров. | Он сел."),
        ("en", (), "Orbit Bhd. | Chairman Lee left."),
        ("en", LEARNED, "Orbit Bhd. Chairman Lee left."),
        ("en", LEARNED, "She joined Orbit Bhd. | The firm grew."),
        ("en", LEARNED, "She is in the U.S. | The U.S. Army is too."),
        ("en", LEARNED, "She met (ex-Bhd. Chairman) Lee and ex-Bhd. Chairman Ray."),
        ("en", LEARNED, "Ask Orbit Bhd. A. Lee knows."),
        ("es", LEARNED, "Vive en Castilla. | Ana no."),
        ("en", LEARNED, "She lives at Hauptstr. 5 in Bonn."),
        ("en", (), "See https://a.invalid/b?Id=7 or www.Orbit.Invalid. | Then write."),
        ("zh", (), "详见https://a.invalid。 | 他走了。"),
    ],
)
def test_where_sentences_end(language, abbreviations, expected):
    text = expected.replace(" | ", "" if language == "zh" else " ")
    assert " | ".join(split(text, language, frozenset(abbreviations))) == expected


@pytest.mark.parametrize("space", ["\xa0", "\u2003", "\u3000"])
def test_a_wide_space_between_a_capital_and_a_full_stop(space):
    assert split(f"Plan B{space}. The end") == [f"Plan B{space}.", "The end"]


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_no_string_crashes_prints_or_changes(language, capfd):
    chance = random.Random(language)
    scraps = [
        *"aABÉİß北1² ..!?'\"`-*•()[]«»“”„’「」。！…;:@¿।။։\0\t\n\r\x1c\x85\xa0\u3000",
        *"\u2003\u2028\u200b\u0301\ufeff\ud83d🎉",
        *(" ", ". ", " K", "Corp. ", "a.m. ", "The ", "[1]", "1. ", "a) ", ". . .", "www."),
    ]
    for length in [*range(20)] * 50 + [9000]:
        text = "".join(chance.choices(scraps, k=length))
        for each in (text, " ".join(text.splitlines())):
            sentences = split_sentences(each, language, LEARNED)
            assert "".join("".join(sentences).split()) == "".join(each.split())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("unit", ["他说：“你好。”", "“Go. ", "(Go. ", "a.", "a. " + "b " * 1400])
def test_sentencex_sees_a_long_line_in_short_pieces(unit, monkeypatch):
    seen, segment = [], sentencex.segment

    def watched(language, text):
        seen.append(len(text))
        return segment(language, text)

    monkeypatch.setattr(sentencex, "segment", watched)
    text = unit * (100_000 // len(unit))
    assert "".join(split_sentences(text, "en", frozenset())) == text
    assert max(seen) < 5000
    assert sum(seen) < 4 * len(text)


def test_the_pieces_leave_no_trace():
    quoted = ["She said “Go on. Do not stop. Ever” and left.", "Dr. Lee stayed in St. Louis."] * 500
    sentences = [*quoted, "So " + "very " * 3000 + "long.", *quoted]
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize("width", [60, 72, 80, 100])
@pytest.mark.parametrize("other", ["", "Word " * 25, "Word " * 200, "https://a.invalid/" * 20])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_name_in_wrapped_prose_stays_whole(width, other, gap):
    start = "It was".ljust(width - 7, "h")
    prose = textwrap.fill(f"{start} Mira Holt who spoke.", width)
    assert "Mira\nHolt" in prose
    for parts in ([prose, other, "End"], [other, prose]):
        assert any("Mira Holt" in sentence for sentence in split(gap.join(parts)))


@pytest.mark.parametrize(
    "lines",
    [
        ["Results", "Oslo 3", "Lima 2"],
        ["What the board of the firm heard when it met again on Monday", "Word " * 50 + "end."],
        ["Guests", "- Mira Holt, who came all the way from Lima by boat and by train", "- Bo Ray"],
        ["Board of the firm meets again and hears of new plan", "LIMA 2020", "Word " * 50 + "end."],
        ["To do", "a) call Mira", "b) call Bo"],
        ["# What the board of the firm heard when it met again on Monday", "Mira spoke."],
        ["公司简介", "张三在北京大学工作" * 7 + "。"],
    ],
)
def test_headings_and_lists_end_at_their_line_breaks(lines):
    assert split("\n".join(lines)) == lines
    assert split("\n".join([*lines, "", textwrap.fill(PROSE, 72)])) == [*lines, PROSE]
