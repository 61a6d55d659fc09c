import hashlib
import json
from dataclasses import replace
from pathlib import Path

import pytest

from ner_lightning import load_settings
from ner_lightning.data.splits import load_splits
from ner_lightning.errors import NerError
from ner_lightning.settings.data import Download
from tests.tiny import write_corpus

NUMBERED = [f"s{i}/B-X ./O" for i in range(100)]


def splits(group="sample", **settings):
    return load_splits(replace(load_settings({"data": group}).data, **settings))


def numbers(corpus):
    return [int(sentence.tokens[0][1:]) for sentence in corpus.sentences]


def test_a_training_file_alone_holds_out_whole_documents_and_leaves_the_sample_out():
    path = write_corpus(Path("a.conll"), NUMBERED, document_size=5)
    found = splits(train=path)
    assert found.test is None
    assert sorted(numbers(found.train) + numbers(found.dev)) == list(range(100))
    assert (len(numbers(found.dev)), len({n // 5 for n in numbers(found.dev)})) == (10, 2)
    assert "by document" in found.notes[0]
    assert (
        numbers(splits(train=path).dev)
        == numbers(found.dev)
        != numbers(splits(train=path, seed=1).dev)
    )


def test_one_document_is_split_by_sentence_and_gmb_at_its_end():
    path = write_corpus(Path("a.conll"), NUMBERED, document_size=100)
    assert numbers(splits("gmb", train=path, dir=None).dev) == list(range(90, 100))


@pytest.mark.parametrize(
    "names",
    [
        ("eng.train", "eng.testa", "eng.testb"),
        ("train.txt", "dev.txt", "test.txt"),
        ("Train.conll", "valid.txt", "test.bio"),
    ],
)
def test_a_named_corpus_takes_its_original_and_the_usual_file_names(tmp_path, names):
    for i, name in enumerate(names):
        write_corpus(tmp_path / name, [NUMBERED[i]])
    assert [numbers(each) for each in splits("conll2003", dir=tmp_path).named().values()] == [
        [0],
        [1],
        [2],
    ]


@pytest.mark.parametrize("group", ["conll2003", "conll2002_es", "conll2002_nl", "gmb"])
def test_an_absent_corpus_says_where_to_get_it(group):
    with pytest.raises(NerError, match=r"https://.*data\.dir"):
        splits(group)


@pytest.mark.parametrize(
    "text", ["Ana\nleft\n", "Ana NNP\nleft VBD\n", "Ana NNP I-NP\nleft VBD I-VP\n"]
)
def test_a_test_file_without_tags(text):
    Path("test.txt").write_text(text)
    test = splits(test="test.txt").test
    assert (test.tagged, test.sentences[0][:2]) == (
        False,
        (["Ana", "left"], test.sentences[0].spans),
    )
    assert not test.sentences[0].spans


def test_download_happens_once_and_checks_the_checksum(server):
    content = write_corpus(server.folder / "train", NUMBERED).read_bytes()
    source = Download(f"{server.url}/train", hashlib.sha256(content).hexdigest())
    for _ in range(2):
        assert len(splits("wnut17", download={"train": source}).train.sentences) == 90
    assert server.requests == ["/train"]
    with pytest.raises(NerError, match=r"wrong checksum.*data\.dir"):
        splits("wnut17", download={"train": replace(source, sha256="0" * 64)})


def wordings(corpus):
    return {tuple(sentence.tokens) for sentence in corpus.sentences}


def test_large_documents_do_not_inflate_the_held_out_split():
    blocks = [write_corpus(Path("a"), [f"s{i}/B-X ./O"]).read_text() for i in range(1000)]
    for first in (0, 500, 990):
        blocks[first] = "-DOCSTART-\tO\n\n" + blocks[first]
    Path("a.conll").write_text("".join(blocks))
    for seed in range(5):
        assert len(splits(train="a.conll", seed=seed).dev.sentences) == 100


@pytest.mark.parametrize("document_size", [None, 4])
@pytest.mark.parametrize("seed", range(8))
def test_dev_has_entities_shares_no_text_and_takes_no_type_away(document_size, seed):
    sentences = [f"s{i % 70}/O ./O" for i in range(200)]
    sentences[3:190:62] = ["a/B-X ./O", "b/B-X ./O", "c/B-X ./O", "d/B-RARE ./O"]
    found = splits(train=write_corpus(Path("a.conll"), sentences, document_size), seed=seed)
    assert 14 <= len(found.dev.sentences) == 200 - len(found.train.sentences) <= 26
    assert set(found.dev.type_counts) == {"X"}
    assert set(found.train.type_counts) == {"X", "RARE"}
    assert not wordings(found.dev) & wordings(found.train)


def test_one_long_text_is_held_out_in_pieces_with_their_spans():
    text = "".join(f"Ana{i:02} left early. " for i in range(50))
    spans = [[at, at + 5, "PER"] for at in range(0, len(text), 18)]
    Path("a.jsonl").write_text(json.dumps({"text": text, "label": spans}))
    found = splits(train="a.jsonl")
    names = [
        [each.text[a:b] for each in part.documents for a, b, _ in each.spans]
        for part in (found.train, found.dev)
    ]
    assert len(names[1]) == 5
    assert sorted(names[0] + names[1]) == [f"Ana{i:02}" for i in range(50)]


def test_a_file_with_no_o_is_refused():
    with pytest.raises(NerError, match=r"a\.conll: no token has the tag O"):
        splits(train=write_corpus(Path("a.conll"), ["Ana/B-PER Ruiz/I-PER", "Lima/B-LOC"]))


@pytest.mark.parametrize(
    ("document_size", "expected"),
    [
        (None, [5, 33, 38, 49, 51, 53, 61, 62, 65, 97]),
        (7, [42, 43, 44, 45, 46, 47, 48, 91, 92, 93, 94, 95, 96, 97]),
    ],
)
def test_a_run_of_format_1_gets_its_own_held_out_split_again(document_size, expected):
    path = write_corpus(Path("a.conll"), NUMBERED, document_size)
    assert numbers(splits(train=path, split_version=1).dev) == expected
