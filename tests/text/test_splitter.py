import random
from collections import Counter

import pytest

from ner_lightning.text.checksums import checksums
from ner_lightning.text.document import Document
from ner_lightning.text.learning import learn_from_spans, learn_from_tokens
from ner_lightning.text.normalisation import dehyphenated, without_invisibles
from ner_lightning.text.spans import Span
from ner_lightning.text.splitter import Splitter, locate

NEWS = learn_from_tokens(
    Counter(
        ["well-known", "far-off", "Corp.", "Mr.", "'s", "'s", "n't", "n't", "$", "5", "the", "the"]
    )
)
TWEETS = learn_from_tokens(Counter(["#win", "@ana", "don't", "it's", "well", "-", "known", "the"]))
FRENCH = learn_from_tokens(Counter(["l'", "l'", "Italie"]))
CHARACTERS = learn_from_tokens(Counter("我在北京A1"))


@pytest.mark.parametrize(
    ("splitter", "text", "expected"),
    [
        (
            NEWS,
            "Mr. O'Neil's U.S.-based Acme Corp. didn’t pay $3.5. It left...",
            "Mr. O'Neil 's U.S. - based Acme Corp. did n’t pay $ 3.5 . | It left ...",
        ),
        (
            NEWS,
            '"A New York-based firm," J. Smith said.',
            '" A New York-based firm , " J. Smith said .',
        ),
        (
            TWEETS,
            "@bo it's well-known #big (http://a.b/c?d=1)",
            "@bo it's well - known #big ( http://a.b/c?d=1 )",
        ),
        (NEWS, "Results\nOslo 3\r\nLima 2 and\nrising", "Results | Oslo 3 | Lima 2 and rising"),
        (NEWS, "so " * 20 + "New\nYork", "so " * 20 + "New York"),
        (FRENCH, "L'Espagne gagne", "L' Espagne gagne"),
        (CHARACTERS, "他在IBM。好", "他 在 I B M 。 | 好"),
        (Splitter(), "She lives in St. Louis.", "She lives in St. Louis ."),
        (NEWS, "Oslo\u200b won🎉", "Oslo won 🎉"),
        (
            NEWS,
            '<a href="https://x.invalid/a">Mira Holt</a> spoke.',
            '< a href = " https://x.invalid/a " > Mira Holt < / a > spoke .',
        ),
        (
            NEWS,
            "[Mira](https://x.invalid/a_(b)),Oslo",
            "[ Mira ] ( https://x.invalid/a_(b) ) , Oslo",
        ),
        (NEWS, "_Mira Holt_ spoke of snake_case.", "_ Mira Holt _ spoke of snake_case ."),
        (NEWS, "详见https://a.invalid，张三，北京", "详 见 https://a.invalid ， 张 三 ， 北 京"),
        (
            NEWS,
            "张三的邮箱是zs@a.invalid或b@c.invalid",
            "张 三 的 邮 箱 是 zs@a.invalid 或 b@c.invalid",
        ),
    ],
)
def test_tokens_look_like_the_corpus(splitter, text, expected):
    assert " | ".join(map(" ".join, splitter.split(text))) == expected


@pytest.mark.parametrize(
    "splitter",
    [
        NEWS,
        TWEETS,
        CHARACTERS,
        Splitter(),
        Splitter(characters=True, marks_spaces=True),
        Splitter(cuts=checksums(["mark .", "change a0", "suffix A r"])),
        Splitter(joins=["w w", "w w gap"]),
    ],
)
def test_every_visible_character_is_in_a_token(splitter):
    chance = random.Random(0)
    scraps = [
        *"aB1 .!?'\"-#@(\n\r\t\0\x1c\x85\xa0\u200b\u200d\u0301\ud83d\ufeffİ北。🎉\xadＡ．ﬁก",
        "Mr. ",
        "n't",
        "\n\n",
        "www.a",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(scraps, k=chance.randint(0, 14)))
        sentences = splitter.split(text)
        kept, given = ("".join(each.split()) for each in ("".join(map("".join, sentences)), text))
        if dehyphenated(without_invisibles(text)) == without_invisibles(text):
            assert without_invisibles(kept) == without_invisibles(given)
        for tokens, offsets in zip(sentences, locate(text, sentences), strict=True):
            assert [text[a:b] for a, b in offsets] == [token.lstrip(" ") for token in tokens]
            assert all(a < b for a, b in offsets)


def learned(*marked):
    """A splitter from texts whose entities are in [brackets]."""
    texts = []
    for line in marked:
        text, spans = "", []
        for i, part in enumerate(line.replace("]", "[").split("[")):
            spans += [Span(len(text), len(text + part), "X")] * (i % 2)
            text += part
        texts.append(Document.of_text(text, Splitter().offsets(text), spans))
    return learn_from_spans(texts, Splitter())


@pytest.mark.parametrize(
    ("marked", "text", "expected"),
    [
        (["Id:[Mira] took [5][mg]"], "Name:Bo took 250ml", "Name : Bo took 250 ml"),
        (["asun [Oulu]ssa", "talossa [Turu]ssa"] * 20, "kylässä Porissa", "kylässä Pori ssa"),
        (["pro[Lima] fans"], "antiOslo McKay", "anti Oslo Mc Kay"),
        (["at [Zwq. Oslo] now"], "See Zwq. Lima", "See Zwq. Lima"),
        (["[Mir]a left", *["[Tomas] left"] * 30], "Mira left", "Mira left"),  # a slip of the mouse
    ],
)
def test_spans_teach_where_to_cut(marked, text, expected):
    assert " | ".join(map(" ".join, learned(*marked).split(text))) == expected


def test_a_corpus_whose_edges_follow_no_rule_is_read_by_character():
    syllables = [chr(code) for code in range(0xAC00, 0xAD00)]
    chance = random.Random(0)
    splitter = learned(*("[{}{}]{} {}".format(*chance.sample(syllables, 4)) for _ in range(40)))
    assert splitter.split("서울에 가") == [[" 서", "울", "에", " 가"]]
