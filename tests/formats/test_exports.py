"""Annotation tools' exports: how their offsets count, and which of their texts are annotated."""

import json
import random
from pathlib import Path

import pytest

from ner_lightning.errors import NerError
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from tests.tiny import assert_refused, ner, real_corpus

NAMES = ["Mira Holt", "Oslo", "Tomas", "@bo_sings", "Nordlys Inc.", "Åse 🌊 Lund"]
WORDS = ["left", "a", "in", "today,", "with", "sings"]


def read(records, **options):
    Path("file").write_text("\n".join(map(json.dumps, records)))
    return read_corpus("file", ReadOptions(**options))


def phrases(corpus):
    return [each.text[start:end] for each in corpus.documents for start, end, _ in each.spans]


def export(pieces, names, convention=""):
    """A record as a tool with this convention writes it."""

    def length(text):
        text = text.replace("\r\n", "\n") if "crlf" in convention else text
        return len(text.encode("utf-16-le")) // 2 if "utf-16" in convention else len(text)

    text, spans = "", []
    for piece in pieces:
        if piece in names:
            spans.append([length(text), length(text + piece) - ("inclusive" in convention), "X"])
        text += piece
    return {"text": text, "label": spans}


@pytest.mark.parametrize(
    "convention",
    [
        *("code-points", "utf-16", "crlf", "inclusive", "utf-16+crlf"),
        *("utf-16+inclusive", "crlf+inclusive", "utf-16+crlf+inclusive"),
    ],
)
@pytest.mark.parametrize("seed", range(5))
def test_every_convention_is_recognised_and_can_be_named(convention, seed):
    chance, records, expected = random.Random(seed), [], []
    for _ in range(15):
        words = chance.choices([*NAMES, *WORDS, "🎉", "\r\n"], k=12)
        records.append(export([part for word in words for part in (word, " ")], NAMES, convention))
        expected += [word for word in words if word in NAMES]
    corpus = read(records)
    assert phrases(corpus) == expected
    traits = set(convention.split("+")) - {"code-points"}
    assert sum("data.offsets" in note for note in corpus.notes) == len(traits)
    assert phrases(read(records, offsets=convention)) == expected


@pytest.mark.parametrize("convention", ["code-points", "utf-16"])
def test_one_text_with_emoji_decides_for_a_large_sloppy_file(convention):
    plain = [export(["See ", "Oslo", " now"], ["Oslo"])] * 950
    sloppy = [export(["See ", "Osl", "o now"], ["Osl"])] * 50
    emoji = export(["🎉 ", "Tomas", " sings"], ["Tomas"], convention)
    assert phrases(read([*plain, *sloppy, emoji])) == ["Oslo"] * 950 + ["Osl"] * 50 + ["Tomas"]


@pytest.mark.parametrize(
    "texts",
    [
        [["", "민수", "가 왔다"], ["🎉 ", "서울", "에 갔다"], ["", "부산", "은 멀다"]],
        [["🎉我在", "北京", "工作"], ["他去", "上海", "了"]],
        [["🎉 T", "omas", " sings"], ["See ", "Oslo", " now"]],
        [["🎉", "東京", "に行く"]],
        [["", "Oslo", "ssa on"], ["", "Mira", "n koti"], ["", "Turu", "sta pois"]],
        [["See ", "Osl", "o now"]] * 2 + [["See ", "Oslo", " now"]] * 4,
    ],
)
def test_spans_that_really_end_inside_words_stay(texts):
    corpus = read([export(pieces, [pieces[1]]) for pieces in texts])
    assert phrases(corpus) == [pieces[1] for pieces in texts]


def test_glued_entities_stay():
    path = Path(__file__).parent / "cases/misread/glued-entities.jsonl"
    written = [json.loads(line)["label"] for line in path.read_text().splitlines()]
    assert [list(map(list, each.spans)) for each in read_corpus(path).documents] == written


def test_korean_corpus_stays():
    path = real_corpus("klue-ko/dev.jsonl")
    written = [json.loads(line)["label"] for line in path.read_text("utf-8").splitlines()]
    assert [list(map(list, each.spans)) for each in read_corpus(path).documents] == written


def test_names_labelled_elsewhere_decide_for_chinese():
    texts = [["他去", "北京", "了"], ["🎉我在", "北京", "工作"], ["🎉从", "北京", "出发了"]]
    assert phrases(read([export(each, ["北京"], "utf-16") for each in texts])) == ["北京"] * 3


@pytest.mark.parametrize("trait", ["utf-16", "crlf", "inclusive"])
def test_two_conventions_in_one_file_are_refused(trait):
    pieces = ["🎉 see\r\n ", "Tomas", " sings"]
    records = [export(pieces, ["Tomas"], convention) for convention in ["", trait] * 3]
    with pytest.raises(
        NerError, match=f"line 2: it is unclear .*data.offsets to {trait} or code-p"
    ):
        read(records)


def test_two_readings_that_both_fit_are_refused_until_a_setting_chooses():
    with pytest.raises(NerError, match="unclear whether the offsets count UTF-16"):
        read([export(["🎉🎉🎉 ", "Bo", " Li"], ["Bo"], "utf-16")])
    for offsets, tags in [("utf-16", ["B-X", "O"]), ("code-points", ["O", "B-X"])]:
        result = ner("convert", "file", "--offsets", offsets)
        assert json.loads(result.stdout)["ner_tags"][-2:] == tags
    assert_refused(ner("convert", "file", "--offsets", "bytes"), "offsets=bytes", "utf-16")


def doccano(has_span):
    return [
        {"id": number, "text": "Bo sings", "label": [[0, 2, "PER"]] * labelled}
        for number, labelled in enumerate(has_span)
    ]


def finished(count, rate, seed=0):
    chance = random.Random(seed)
    return [True, *(chance.random() < rate for _ in range(count - 2)), True]


@pytest.mark.parametrize(
    ("has_span", "kept"),
    [
        (finished(100, 0.8) + [False] * 400, 100),
        (finished(450, 0.8) + [False] * 50, 450),
        (finished(200, 0.2) + [False] * 300, 200),
        ([True] * 5 + [False] * 20, 5),
        ([False] * 100 + finished(100, 0.7), 100),
        ((finished(60, 0.8) + [False] * 140) * 2, 120),
    ],
)
def test_an_unfinished_project_loses_its_untouched_texts(has_span, kept):
    corpus = read(doccano(has_span), guess_unannotated=True)
    assert len(corpus.documents) == kept
    assert f"left out {len(has_span) - kept} text(s)" in corpus.notes[0]
    assert "data.keep_unannotated" in corpus.notes[0]
    assert len(ner("convert", "file", "--keep-unannotated").stdout.splitlines()) == len(has_span)


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3, 0.8])
def test_a_finished_corpus_loses_nothing_however_rare_its_entities(rate):
    for seed in range(10):
        assert (
            len(read(doccano(finished(400, rate, seed)[1:-1]), guess_unannotated=True).documents)
            == 398
        )


def test_topics_without_entities_are_not_taken_for_unfinished_work():
    has_span = [each for run in (40, 3, 25, 8, 15, 1) for each in [True] * 60 + [False] * run]
    assert len(read(doccano(has_span), guess_unannotated=True).documents) == len(has_span)


def test_texts_marked_as_finished_stay_in_any_run():
    records = [each | {"answer": "accept"} for each in doccano([True] * 20 + [False] * 80)]
    assert len(read(records, guess_unannotated=True).documents) == 100


def span(start, end, label, **more):
    return {"start": start, "end": end, "label": label, **more}


@pytest.mark.parametrize(
    ("done", "untouched"),
    [
        ({"answer": "accept"}, {"_input_hash": 1}),
        ({"annotation_id": 4}, {"annotation_id": None}),
        ({"annotation_id": 4}, {}),
        ({"data": {"text": "Fine"}, "annotations": [{"result": []}]}, {"data": {"text": "Bo"}}),
    ],
)
def test_texts_marked_as_unannotated_are_left_out(done, untouched):
    records = [{"text": "Fine", **done}, {"text": "Bo", **untouched}]
    assert [each.text for each in read(records).documents] == ["Fine"]
    assert [each.text for each in read(records, keep_unannotated=True).documents] == ["Fine", "Bo"]


def test_a_project_that_nobody_has_begun_is_refused_with_the_reason():
    with pytest.raises(NerError, match=r"nobody has annotated; annotate some"):
        read([{"data": {"text": "Bo"}, "annotations": []}])


def test_passes_merge_only_under_one_id():
    text = "Bo left Oslo"
    corpus = read(
        [
            {"id": 1, "text": text, "label": [[0, 2, "ORG"], [8, 12, "LOC"]]},
            {"id": 2, "text": text, "label": [[0, 2, "PER"], [0, 3, "PER"]]},
            {"id": 1, "text": text, "label": [[0, 2, "PER"]]},
            {"id": 1, "text": text, "label": []},
            {"id": 1, "text": "Another file's first", "label": []},
        ]
    )
    assert [each.spans for each in corpus.documents] == [
        [(0, 2, "PER"), (8, 12, "LOC")],
        [(0, 2, "PER")],
        [],
    ]
    assert "merged 2" in corpus.notes[0]


def test_a_later_pass_can_reject_a_span():
    record = {"text": "Bo left Oslo", "_input_hash": -7, "answer": "accept"}
    first = record | {"spans": [span(0, 2, "PER"), span(3, 7, "LOC")]}
    second = record | {"_input_hash": -7.0, "spans": [span(3, 7, "LOC", answer="reject")]}
    assert phrases(read([first, second])) == ["Bo"]


def test_json_min_keeps_the_newest_annotation_with_all_its_controls():
    person, place = ({"start": a, "end": b, "labels": ["X"]} for a, b in [(0, 2), (8, 12)])
    task = {"id": 1, "text": "Bo left Oslo"}
    newer = task | {"annotation_id": 9, "who": [person], "where": [place]}
    older = task | {"annotation_id": 3, "who": [{"start": 3, "end": 7, "labels": ["X"]}]}
    assert phrases(read([newer, older])) == ["Bo", "Oslo"]
