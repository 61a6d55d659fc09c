import random
from pathlib import Path

import pytest

from ner_lightning import NerError, Tagger
from ner_lightning.features.gazetteer import ROLES, Gazetteer
from ner_lightning.features.text import Text
from ner_lightning.formats.names import read_names
from tests.tiny import SMALL, assert_refused, ner, train, write_corpus

NAMES = [("New York", "LOC"), ("Ana", "PER"), ("Acme, Inc.", "ORG")]


@pytest.mark.parametrize(
    "content",
    [
        "New York\tLOC\nAna\tPER\nAcme, Inc.\tORG",
        "\ufeff# my list\r\n\r\nNew York \t LOC\t\r\nAna\t\tPER\r\nAcme, Inc.\tORG\r\n",
        'New York,LOC\nAna,PER\n"Acme, Inc.",ORG\n',
        "Our names;;\n;;\nId;Type;Name\n1;LOC;New York\n2;PER;Ana\n3;ORG;Acme, Inc.\n",
    ],
)
def test_a_list_as_people_save_it(content):
    Path("names").write_text(content, "utf-8", newline="")
    assert list(read_names("names")) == NAMES


def test_types_may_come_first():
    Path("names").write_text("LOC\tOslo\nPER\tAna\nLOC\tLima\nPER\tBo\n")
    assert [label for _, label in read_names("names")] == ["LOC", "PER", "LOC", "PER"]


@pytest.mark.parametrize(
    ("content", "message"), [("Ana\tPER\nBo\n", "line 2: 'Bo' is not a phrase"), ("\n", "no names")]
)
def test_a_faulty_list(content, message):
    Path("names").write_text(content)
    with pytest.raises(NerError, match=message):
        list(read_names("names"))


def test_matches_are_the_longest_from_the_left_by_brute_force():
    chance, words = random.Random(0), ["a", "A", "b", "ab", "é"]
    for _ in range(100):
        names = [
            (" ".join(chance.choices(words, k=chance.randint(1, 3))), chance.choice("XY"))
            for _ in range(4)
        ]
        tokens = chance.choices(words, k=12)
        gazetteer = Gazetteer.of(names[:2], "XY").extended(names[2:])
        listed = [(name.replace(" ", ""), "XY".index(label)) for name, label in names]
        expected = []
        while (start := len(expected)) < len(tokens):
            for end in range(len(tokens), start, -1):
                written = "".join(tokens[start:end])
                if types := sorted({t for name, t in listed if name.lower() == written.lower()}):
                    for role in [3] if end - start == 1 else [0, *[1] * (end - start - 2), 2]:
                        row = [1 + t * ROLES + role for t in types] + [0]
                        expected.append([*row[:2], (1 + role) * (written in dict(listed))])
                    break
            else:
                expected.append([0, 0, 0])
        assert gazetteer(Text.of([[tokens]])).tolist() == expected


def test_a_model_weighs_its_list_and_takes_more_names_at_load_time(tmp_path, sample_run):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefgh", k=6)) for _ in range(200)]
    Path("names.tsv").write_text("".join(f"{word}\tDRUG\n" for word in words[::2]))
    write_corpus(
        tmp_path / "a.conll",
        [f"take/O {w}/{'O' if i % 2 else 'B-DRUG'}" for i, w in enumerate(words)],
    )
    settings = ["data.train=a.conll", "data.gazetteer=names.tsv", *SMALL, "trainer.max_epochs=6"]
    assert train(tmp_path / "run", *settings)["dev"]["f1"] == 1
    Path("names.tsv").write_text("hahaha\tdrug\n")
    assert Tagger.load("run").tag("take hahaha") == []
    assert Tagger.load("run", gazetteer=[("hahaha", "DRUG")]).tag("take hahaha")[0].label == "DRUG"
    Path("a.txt").write_text("take hahaha")
    assert '"DRUG"' in ner("tag", "run", "a.txt", "--gazetteer", "names.tsv").stdout
    assert_refused(ner("tag", sample_run, "a.txt", "--gazetteer", "names.tsv"), "no gazetteer")
    with pytest.raises(NerError, match="choose from DRUG"):
        Tagger.load("run", gazetteer=[("Ana", "PER")])
