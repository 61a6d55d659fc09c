"""The kinds of fault that the files in cases/documents stand for."""

import json
from pathlib import Path

import pytest

from ner_lightning.errors import NerError
from ner_lightning.formats.names import read_names
from ner_lightning.formats.read import read_corpus
from tests.formats.test_exports import export, phrases, read
from tests.formats.test_reading import CASES
from tests.tiny import real_corpus


@pytest.mark.parametrize("row", ["{}\tO", "{} O", "{} NN O", "{},O"])
def test_a_byte_order_mark_with_a_tag_is_no_token(row):
    one = "\n".join(row.format(token) for token in ("\ufeff", "Bo", "left")) + "\n\n"
    Path("a").write_text(one * 2, "utf-8")
    assert [each.tokens for each in read_corpus("a").sentences] == [["Bo", "left"]] * 2


def brat(**documents):
    Path("docs").mkdir()
    for name, (text, lines) in documents.items():
        Path(f"docs/{name}.txt").write_text(text, "utf-8")
        Path(f"docs/{name}.ann").write_text(lines, "utf-8")
    return read_corpus("docs")


def test_each_brat_file_shows_whether_it_counts_its_mark():
    text = "\ufeffMira left Oslo"
    corpus = brat(
        a=(text, "T1\tLOC 11 15\tOslo"),
        b=(text, "T1\tLOC 10 14\tOslo"),
        c=(text, "T1\tLOC 11 15"),
        d=(text, "T1\tPER 0 5\t\ufeffMira"),
    )
    assert phrases(corpus) == ["Oslo", "Oslo", "Oslo", "Mira"]


def test_a_stray_line_in_brat_may_be_the_rest_of_a_quote():
    corpus = brat(a=("Mira\nHolt left", "T1\tPER 0 9\tMira\nHolt\n"))
    assert phrases(corpus) == ["Mira\nHolt"]
    assert "1 line(s)" in corpus.notes[0]


def test_a_broken_entity_in_brat_is_not_a_stray_line():
    with pytest.raises(NerError, match=r"line 1: .* is not an annotation"):
        brat(a=("Mira left", "T1 PER 0 Mira"))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["B-X", "I-X", None, "I-X"], ["a b", "d"]),
        (["B-X", "L-X", "O", "U-X"], ["a b", "d"]),
        (["B-X", "B-X", "I-Y", None], ["a", "b", "c"]),
        (["B-city", "I-city", None, None], ["a b"]),
        (["B-cell", "E-mail", "E-mail", None], ["a", "b", "c"]),
    ],
)
def test_spans_that_are_labelled_with_tags_join(labels, expected):
    spans = [[2 * i, 2 * i + 1, label] for i, label in enumerate(labels) if label]
    corpus = read([{"text": "a b c d", "label": spans}])
    assert phrases(corpus) == expected
    assert ("B-cell" in corpus.type_counts) == ("B-cell" in labels)


@pytest.mark.parametrize("mark", "\xad\u200b\u200e\u200f\u2066\ufeff")
def test_invisible_characters_are_no_part_of_a_spans_edge(mark):
    text = f"{mark}Os{mark}lo{mark} fell{mark}"
    tokens = [{"start": 1, "end": 6}, {"start": 8, "end": 12}]
    corpus = read([{"text": text, "tokens": tokens, "spans": [[0, 8, "LOC"]]}])
    assert phrases(corpus) == [f"Os{mark}lo"]
    assert corpus.sentences[0].spans == [(0, 1, "LOC")]


@pytest.mark.parametrize(
    "name", ["\U0001f3f4\U000e0067\U000e0062\U000e007f", "അവന്\u200d", "کتاب\u200c"]
)
def test_invisible_characters_that_are_spelling_stay(name):
    corpus = read([export(["a ", name, " b"], [name])], offsets="code-points")
    assert phrases(corpus) == [name]
    assert not corpus.notes


def test_a_sentence_id_in_full_width_is_the_same_id():
    Path("a").write_text("sentence,word,tag\n\uff11,Bo,B-PER\n1,left,O\n2,Li,B-PER\n", "utf-8")
    assert [each.tokens for each in read_corpus("a").sentences] == [["Bo", "left"], ["Li"]]


@pytest.mark.parametrize(
    "texts",
    [
        [["ב", "ירושלים", " היום"], ["ل", "مصر", " اليوم"], ["ب", "مصر", "نا"]],
        [["went to", "Oslo", "Today"]],
        [["", "Oslo", "ssa on"]],
    ],
)
def test_prefixes_and_endings_are_not_guessed_offsets(texts):
    assert len(phrases(read([export(each, [each[1]]) for each in texts * 5]))) == 5 * len(texts)


def test_guessed_offsets_are_read_if_they_are_said_to_be_meant():
    lines = (CASES / "documents/guessed-offsets.jsonl").read_text().splitlines()
    assert len(phrases(read(map(json.loads, lines), offsets="code-points"))) == 7


@pytest.mark.parametrize("name", ["klue-ko", "meddocan", "litbank"])
def test_real_offsets_are_not_taken_for_guesses(name):
    assert read_corpus(real_corpus(f"{name}/dev.jsonl")).type_counts


@pytest.mark.parametrize("name", ["names-class.tsv", "names-ambiguous.tsv"])
def test_every_row_of_these_lists_is_a_name(name):
    rows = (CASES / "documents" / name).read_text().splitlines()
    for start in range(len(rows)):
        turned = rows[start:] + rows[:start]
        Path("names").write_text("\n".join(turned))
        assert list(map("\t".join, read_names("names"))) == turned


def test_a_name_with_a_bare_comma_is_refused():
    with pytest.raises(NerError, match=r"line 2: .* more fields than the header"):
        list(read_names(CASES / "documents/names-comma.csv"))


def test_a_list_of_names_is_not_told_of_a_setting_that_it_lacks():
    Path("names").write_bytes("Åse\tPER".encode("cp1252"))
    with pytest.raises(NerError, match=r"save it as UTF-8$"):
        list(read_names("names"))
