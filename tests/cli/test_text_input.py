import csv
import datetime
import decimal
import json
import re
import tracemalloc
from pathlib import Path

import pytest

from ner_lightning import NerError
from ner_lightning.data.unlabelled import read_unlabelled
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from tests.tiny import assert_refused, ner, ner_process

TESTS = Path(__file__).parents[1]
MODEL = TESTS / "tagging/saved/format-1"
CASES = sorted(
    path for path in (TESTS / "formats/cases").rglob("?*.*") if "expected" not in path.name
)
ROWS = [
    {"id": "1", "text": "a title", "body": 'She said, "go to Japan".\r\nThen; she\tleft.'},
    {"id": "2", "text": "another", "body": ""},
    {"id": "3", "text": "text", "body": "Kenya won"},
]


def tag(*arguments):
    result = ner("tag", MODEL, *arguments)
    assert result.returncode == 0, result.stderr
    return [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.splitlines()]


def write(name, content):
    Path(name).write_bytes(content.encode())
    return name


def write_table(name, rows):
    if name.endswith((".parquet", ".arrow")):
        pyarrow = pytest.importorskip("pyarrow")
        module = "pyarrow.parquet" if name.endswith(".parquet") else "pyarrow.feather"
        library = pytest.importorskip(module)
        save = getattr(library, "write_table", None) or library.write_feather
        save(pyarrow.Table.from_pylist(rows), name)
    elif name.endswith(".json"):
        write(name, json.dumps(rows, indent=1))
    elif name.endswith(".jsonl"):
        write(name, "".join(json.dumps(row) + "\n" for row in rows))
    else:
        separator = {".tsv": "\t", ".txt": ";"}.get(Path(name).suffix, ",")
        with open(name, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
            writer.writeheader()
            writer.writerows(rows)
    return name


TABLES = ["a.csv", "a.tsv", "a.txt", "a.json", "a.jsonl", "a.parquet", "a.arrow"]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_tagging_and_teaching_read_what_convert_reads(path):
    labels = [f"B-T{n}" for n in range(9)] if "integer" in path.name else None
    options = ReadOptions(labels=labels, keep_unannotated=True)  # those are the ones to tag
    try:
        corpus = read_corpus(path, options)
    except NerError:
        for command in (["convert"], ["check"], ["evaluate", MODEL], ["score", path]):
            assert_refused(ner(*command, path))
        return
    tokens = [list(sentence.tokens) for sentence in corpus.sentences]
    texts = [each.raw for each in corpus.documents if each.raw]
    flags = ["--keep-unannotated", "--json", *(["--labels", ",".join(labels)] if labels else [])]
    if corpus.tagged:
        gold = sum(len(sentence.gold) for sentence in corpus.sentences)
        for command in (["evaluate", MODEL], ["score", path]):
            scores = json.loads(ner(*command, path, *flags).stdout)
            assert scores["gold"] == gold
    suggested = ner("suggest", MODEL, path).stdout.splitlines()
    assert suggested
    assert {json.loads(line)["text"] for line in suggested} <= {*texts, *map(" ".join, tokens)}
    # Without an ending, as on a pipe, only the content tells. brat is known by its pair of files.
    for file in (
        [path] if "brat" in path.name else [path, write("copy", path.read_bytes().decode())]
    ):
        found, unlabelled = tag(file), read_unlabelled(Path(file), "utf-8")
        if texts:
            assert [each["text"] for each in found] == texts
            assert [each.text for each in unlabelled.documents] == texts
        else:
            assert [each["tokens"] for each in found] == tokens
            assert [list(each.tokens) for each in unlabelled.sentences] == tokens


@pytest.mark.parametrize(
    "prose",
    [
        "Oslo\n",
        "Paris\nOslo\nLima\n\n",
        "Paris\nOslo\n\nAna\nBo\n",
        "Ana left\nBo sang\n\nMira won\n",
        "Plan B\nVitamin B\n",
        "Blood type O\nBlood type A\n",
        "Send an E-mail\nRead an E-book\n",
        "Jackie O\n",
        "Room 1\nRoom 2\n",
        "Paris, France\nOslo, Norway\n",
        "Paris,France\nOslo,Norway\n",
        "text, images and more\nyes, we have them\n",
        "the word tag\nis a noun\n",
        "床前明月光，\n疑是地上霜。\n\n举头望明月，\n低头思故乡。\n\n",
        "你好,世界\n再见,朋友\n",
        "<html> is a tag\n# a title\n[1] a note\n",
        "10:01\tAna left Lima\n10:02\tBo sang\n",
        "1 day we all went to see the old mill\n2 of us then went on to the new one\n",
    ],
)
def test_prose_is_a_text_on_each_line(prose):
    lines = prose.splitlines()
    assert [each["text"] for each in tag(write("a.txt", prose))] == lines
    texts = read_unlabelled(Path("a.txt"), "utf-8").documents
    assert [each.text for each in texts] == list(filter(None, lines))


def test_tokens_without_tags_are_read_as_convert_writes_them():
    write("a.jsonl", '{"tokens": ["Ana", "left"]}\n{"tokens": ["Bo", "sang", "well"]}\n')
    write("a.txt", ner("convert", "a.jsonl", "--to", "conll").stdout)
    assert [each["text"] for each in tag("a.txt")] == ["Ana left", "Bo sang well"]
    assert len(tag("a.txt", "--input", "lines")) == 7


@pytest.mark.parametrize("name", TABLES)
def test_each_row_gives_one_record_with_the_entities_of_its_field(name):
    write_table(name, ROWS)
    for field, flags in [("body", ["--field", "body"]), ("text", [])]:
        alone = [tag(write("one", row[field]), "--input", "document")[0] for row in ROWS]
        expected = [
            row | {"entities": own["entities"]} for row, own in zip(ROWS, alone, strict=True)
        ]
        assert tag(name, *flags) == expected
        assert field == "text" or any(each["entities"] for each in expected)
    assert_refused(
        ner("tag", MODEL, name, "--field", "note"), name, "'note'", "'id', 'text', 'body'"
    )
    texts = read_unlabelled(Path(name), "utf-8").documents
    assert [each.text for each in texts] == [row["text"] for row in ROWS]


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("names", [("id", "body"), ("data", "content")])
def test_a_table_without_a_plain_text_column_is_refused(name, names):
    write_table(name, [dict(zip(names, (str(n), "Ana left Lima"), strict=True)) for n in range(3)])
    assert_refused(ner("tag", MODEL, name), name, repr(names[1]), "--field")
    with pytest.raises(NerError, match=names[1]):
        read_unlabelled(Path(name), "utf-8")


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.parquet"])
def test_a_null_text_has_no_entities(name):
    rows = [{"n": n, "text": text} for n, text in enumerate([None, "Kenya won", None, "Japan"])]
    found = tag(write_table(name, rows))
    assert [(int(each["n"]), each["text"] or None) for each in found] == [
        tuple(row.values()) for row in rows
    ]
    assert found[0]["entities"] == found[2]["entities"] == []


@pytest.mark.parametrize("flags", [[], ["--field", "text"]])
def test_a_record_without_the_field_passes_through(flags):
    rows = [{"id": "007"}, {"id": "8", "text": "Kenya won"}, {"id": "9"}]
    found = tag(write_table("a.jsonl", rows), *flags)
    assert [bool(each.pop("entities")) for each in found] == [False, True, False]
    assert found == rows


def test_columns_hold_the_entities_that_records_do():
    write("a.txt", "Kenya won. We flew to Ja-\npan with TK-1234.\n\nNothing more")
    write("rules.toml", "[TICKET]\nregex = 'K-\\d+'\n")
    for flags in (["--input", "document"], ["--rules", "rules.toml"]):
        write("a.conll", ner("tag", MODEL, "a.txt", "--to", "conll", *flags).stdout)
        sentences = read_corpus("a.conll").sentences
        found = [
            (s.phrase(span).replace(" ", ""), span.label) for s in sentences for span in s.spans
        ]
        entities = [entity for each in tag("a.txt", *flags) for entity in each["entities"]]
        assert found == [(re.sub(r"-\n|\s", "", e["text"]), e["label"]) for e in entities]
    assert ("K-1234", "TICKET") in found


def test_values_that_json_lacks():
    row = {
        "text": "Kenya won",
        "day": datetime.date(2020, 1, 2),
        "at": [datetime.datetime(2020, 1, 2, 3, 4)],
        "price": decimal.Decimal("1.10"),
        "blob": b"\xff\x00",
        "scores": {"a": float("nan"), "b": 0.5},
    }
    (found,) = tag(write_table("a.parquet", [row]))
    assert [found[key] for key in row][1:] == [
        *("2020-01-02", ["2020-01-02T03:04:00"], "1.10", "/wA=", {"a": None, "b": 0.5})
    ]
    assert_refused(ner("tag", MODEL, "a.parquet", "--field", "blob"), "'blob'", "not text")


@pytest.mark.parametrize("content", ["Ana left, Bo sang\n", "Ana\tB-PER\nleft\tO\n"])
def test_a_field_is_refused_where_there_are_none(content):
    assert_refused(ner("tag", MODEL, write("a.txt", content), "--field", "body"), "--field body")


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "Export of May,\n\nid,text\n1,Ana left\n", ["Ana left"]),
        ("a.csv", 'id, text\n1, "Ana, Bo"\n', ["Ana, Bo"]),
        ("a.csv", 'text\nAna left\n""\ntext\n', ["Ana left", "", "text"]),
        ("a.csv", "text,label\nAna left Lima,pos\nBo sang,neg\n", ["Ana left Lima", "Bo sang"]),
        ("a.csv", "text\nAna left\n\nBo sang\n", ["Ana left", "", "Bo sang"]),
        ("a.csv", "id,text\n,\n007,\n2,Bo sang\n", ["", "", "Bo sang"]),
        ("a.csv", "text,label\nGreat,pos\nBad,neg\n", ["Great", "Bad"]),
        ("a.csv", "text,tags\nAna left,\"['a', 'b']\"\n", ["Ana left"]),
        ("a.csv", "id,text\n1,Ana\n  \n2,Bo\n", ["Ana", "Bo"]),
        ("a.jsonl", '{"text": "Ana", "data": [{"text": "Bo"}]}\n', ["Ana"]),
        ("a.tsv", 'id\ttext\n1\t"Go," she said\n2\tBo\n', ['"Go," she said', "Bo"]),
    ],
)
def test_tables_as_people_save_them(name, content, texts):
    assert [each["text"] for each in tag(write(name, content))] == texts


def test_a_labelled_file_keeps_its_own_entities():
    rows = [{"text": "Kenya won", "entities": [[0, 5, "X"]]}, {"text": "", "entities": []}]
    found = tag(write_table("a.jsonl", rows))
    assert [each["gold_entities"] for each in found] == [[[0, 5, "X"]], []]
    assert_refused(ner("tag", MODEL, write_table("b.jsonl", found)), "--into")


def test_only_notes_on_the_texts_are_said():
    write("a.conll", "en:Bo B-PER B-X\nen:left O O\n")
    assert "also holds tags" in ner("convert", "a.conll").stderr
    assert (
        ner("tag", MODEL, "a.conll").stderr == "a.conll: took away the language before each token\n"
    )


def test_an_empty_file_has_no_rows():
    assert tag(write("a.csv", ""), "--field", "body") == []


def test_rows_before_a_bad_one_are_tagged():
    result = ner("tag", MODEL, write("a.csv", 'id,text\n1,"Ana\nleft"\n2,Bo, Mira\n'))
    assert_refused(result, "a.csv, line 4", "quote")
    assert json.loads(result.stdout)["text"] == "Ana\nleft"


def test_a_table_on_a_pipe():
    table = Path(write_table("a.csv", ROWS)).read_bytes()
    piped = ner_process("tag", MODEL, "--field", "body", input=table, encoding=None)
    assert list(map(json.loads, piped.stdout.splitlines())) == tag("a.csv", "--field", "body")


def test_suggest_takes_the_field():
    result = ner("suggest", MODEL, write_table("a.csv", ROWS), "--field", "body")
    assert {json.loads(line)["id"] for line in result.stdout.splitlines()} == {"1", "3"}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_a_table_is_not_held_in_memory(name):
    from ner_lightning.formats.source import open_source
    from ner_lightning.formats.texts import read_texts

    write_table(
        name,
        [{"id": n, "text": f"Llanfairpwllgwyngyllgogerychwyrn{n}. " * 110} for n in range(5000)],
    )  # 20 MB
    tracemalloc.start()
    with open_source(name, ReadOptions(), texts_only=True) as source:
        assert sum(1 for _ in read_texts(source)) == 5000
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000
