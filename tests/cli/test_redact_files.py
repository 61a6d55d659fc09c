"""What `ner redact` reads and writes. A recognizer of two names stands in for a model."""

import datetime
import decimal
import gzip
import json
import os
import re
import subprocess
import tracemalloc
from pathlib import Path

import pytest

from ner_lightning.cli import redact as command
from ner_lightning.cli.main import main
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.text.spans import Entity
from tests.tiny import COMMAND, ENVIRONMENT, assert_refused, ner

MODEL = Path(__file__).parents[1] / "tagging/saved/format-1"


class Names(Recognizer):
    types = ("PER",)

    def annotate(self, documents):
        for document in documents:
            found = re.finditer("Ana|Mira|4711", document.text)
            yield [Entity(each[0], "PER", *each.span(), 1.0) for each in found]


@pytest.fixture(autouse=True)
def _names(monkeypatch):
    monkeypatch.setattr(command, "load_recognizer", lambda _: Names())


def redact(name, content, *flags):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = ner("redact", MODEL, name, "--output", f"new-{name}", *flags)
    assert result.returncode == 0, result.stderr
    return Path(f"new-{name}").read_bytes()


def refused(name, content, *flags):
    Path(name).write_text(content, "utf-8")
    return ner("redact", MODEL, name, *flags)


# A name in <> is to be hidden. Every other byte must stay.
FILES = {
    "plain.csv": 'id,body,by\n007,<Ana> left,Ana\n1.10,,\n,,\n\n"8","say ""<Mira>""",""\n9',
    "lines.csv": 'id,by,body\r\n1,"a ""b""\r\nc","<Ana>,\nand\r<Mira>"\r\n2,,"so\r"\r\n',
    "marked.csv": "\ufeffid;body\r\n1;<Ana>, 1,5\r\n",
    "excel.csv": "sep=;\nid;body\n1;<Ana>\n",
    "spaced.csv": 'id, body, n\n1, "<Ana>, too",  2\n2,  <Mira> , 3\n',
    "title.csv": '"Notes on <Ana>, May",,\n\nid,body,by\n1,<Mira>,Ana\n2,no,\nSaved by <Ana>\n',
    "named.csv": "Body,,\nid,body,by\n1,<Mira>,Ana\n",
    "twice.csv": "body,id,body\n<Ana>,1,<Mira>\n",
    "joined.csv": "id,body\nAna1,<Ana>\nbody,id\n<Mira>,Mira2\n",
    "broken.csv": "id,body,day\n1,met\n<Ana> there,May\n2,no,June\n3,no,June\n",
    "short.csv": "id,by,body,day\n1,Ana,<Ana>\n2,Ana\n3,a,b,c\n4,a,b,c\n",
    "single.csv": 'body\n<Ana>\n\n""\nbody\n',
    "case.csv": "ID, Body \n1,<Ana>\n",
    "header.csv": "id,body\n",
    "empty.csv": "",
    "quoted.tsv": 'id\tbody\n1\t"<Ana>\tleft"\n',
    "bare.tsv": 'id\tbody\n1\t"Go," said <Ana>\n',
    "plain.jsonl": '{"id":"007", "n":1.10,"e":1E400,"body" : "<Ana>\\n", "by":"Ana \\u00e9"}\r\n\n',
    "sparse.jsonl": '{"id": 1}\n{}\n{"body": null}\n{"body": true}\n{"Body": "<Ana> é"}',
    "nested.jsonl": '{"a": {"body": "Ana"}, "body": ["<Ana>", {"to": "<Mira>"}, 3], "b": "Ana"}\n',
    "twice.jsonl": '{"body": "<Ana>", "b\\u006fdy": "<Mira> \\ud83d", "a": "\\"body\\": Ana"}\n',
    "late.jsonl": '{"id": 1}\n' * 3500 + '{"body": "<Ana>"}\n',
    "array.json": '[\n {\n  "body": "<Ana>",\n  "n": [1]\n },\n {"body": ""}\n]\n',
}


@pytest.mark.parametrize("name", FILES)
def test_only_the_names_in_the_field_change(name):
    given, expected = re.sub("[<>]", "", FILES[name]), re.sub("<.*?>", "[PER]", FILES[name])
    assert redact(name, given, "--field", "body").decode() == expected


@pytest.mark.parametrize("flags", [[], ["--input", "document"]])
def test_plain_text_keeps_its_shape(flags):
    found = redact("a.txt", "\ufeff Ana left \r\n\r\nso did\rMira", *flags)
    assert found.decode() == "\ufeff [PER] left \r\n\r\nso did\r[PER]"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "a,b\nAna,Mira and Ana\nMira,\n"),
        ("a.jsonl", '{"a": "Ana", "b": "Mira and Ana"}\n{"a": "Mira"}'),
    ],
)
def test_the_fields_of_a_row_are_one_document(name, content):
    found = redact(name, content, "--field", "b", "--field", "a", "--replace", "numbered")
    assert re.findall(rb"\d", found) == [b"1", b"2", b"1", b"1"]


def test_a_number_that_is_hidden_becomes_a_string():
    found = redact("a.jsonl", '{"text": 4711}\n{"text": 12}\n')
    assert found == b'{"text": "[PER]"}\n{"text": 12}\n'


@pytest.mark.parametrize(
    ("named", "written", "mark"),
    [
        ("cp1252", "cp1252", ""),
        ("utf-16", "utf-16-le", "\ufeff"),
        ("utf-16", "utf-16-be", "\ufeff"),
        ("utf-16-be", "utf-16-be", ""),
        ("utf-8-sig", "utf-8", ""),
    ],
)
def test_the_encoding_is_kept(named, written, mark):
    table = mark + "id,text\né,{} café\n"
    found = redact("a.csv", table.format("Ana").encode(written), "--encoding", named)
    assert found == table.format("[PER]").encode(written)


def test_gzip_is_kept(capfdbinary):
    found = redact("a.csv.gz", gzip.compress(b"id,text\n1,Ana\n"))
    assert gzip.decompress(found) == b"id,text\n1,[PER]\n"
    main(["redact", str(MODEL), "a.csv.gz"])
    assert capfdbinary.readouterr().out == found


def test_no_redacted_cell_runs_as_a_formula():
    found = redact("a.csv", 'n,text\n=1+1,"=LINK(Ana)"\n-2,@SUM(1)\n3,- a point\n')
    assert found == b"n,text\n=1+1,\"'=LINK([PER])\"\n-2,'@SUM(1)\n3,- a point\n"


@pytest.mark.parametrize(
    ("name", "content", "flags", "mention"),
    [
        ("a.csv", "id,body\n1,Ana\n", "--field body --field bdoy", "'bdoy'"),
        ("a.jsonl", '{"body": "Ana"}\n' * 4000, "--field body --field bdoy", "'bdoy'"),
        ("a.csv", "id,body\n1,Ana\n", "", "--field"),
        ("a.jsonl", '{"body": "Ana"}\n', "", "--field"),
        ("a.jsonl", '{"tokens": ["Ana"]}\n', "", "tokens"),
        ("a.jsonl", '{"data": {"text": "Ana"}}\n', "", "export"),
        ("a.jsonl", '# by Ana\n{"text": "Ana"}\n', "", "line 1"),
        ("a.conll", "Ana\tB-PER\nleft\tO\n", "", "cannot be written back"),
        ("a.txt", "Ana left\n", "--field body", "--field"),
        ("a.txt", "Ana left\n", "--encoding cp1252 --replace mask", "cp1252 cannot hold"),
        ("a.txt", "Ana left\n", "--encoding none --input lines", "encoding"),
        ("a.csv", "text\nAna\n", "--output b.parquet", ".csv"),
    ],
    ids=lambda value: value[:25],
)
def test_what_cannot_be_redacted_is_refused_before_any_output(name, content, flags, mention):
    result = refused(name, content, *flags.split())
    assert_refused(result, mention)
    assert result.stdout == ""


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_overwritten(link):
    Path("a.txt").write_text("Ana left\n")
    if link:
        link("a.txt", "b.txt")
    result = ner("redact", MODEL, "a.txt", "--output", "b.txt" if link else "./a.txt")
    assert_refused(result, "is the file that is read")
    assert Path("a.txt").read_text() == "Ana left\n"


def test_a_failure_leaves_the_earlier_output():
    Path("b.csv").write_text("earlier")
    assert_refused(refused("a.csv", "id,text\n1,Ana\n2,so,Mira\n", "--output", "b.csv"), "line 3")
    assert Path("b.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["a.csv", "b.csv"]


def test_a_pipe_is_answered_row_by_row_and_redirection_spares_the_input():
    options = {"env": ENVIRONMENT, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "redact", MODEL], **options) as process:
        for n in range(2):
            process.stdin.write(b'{"id": %d, "text": "write to ana@example.com"}\n' % n)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == n
    Path("a.txt").write_text("Ana left\n")
    with open("a.txt") as given, open("a.txt", "a") as added:
        options |= {"stdin": given, "stdout": added}
        assert subprocess.run([*COMMAND, "redact", MODEL], **options).returncode == 1
    assert Path("a.txt").read_text() == "Ana left\n"


def test_parquet_keeps_its_schema_and_no_trace_of_the_names():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def table(name):
        texts = [f"{name} left", None, ""] * 400
        return arrow.table(
            {
                "id": ["007", None, "9"] * 400,
                "n": arrow.array([1, None, 3] * 400, arrow.int8()),
                "at": arrow.array(
                    [datetime.datetime(2020, 1, 2)] * 1200, arrow.timestamp("ns", "UTC")
                ),
                "price": [decimal.Decimal("1.10")] * 1200,
                "a": arrow.array(texts, arrow.large_string()),
                "b": arrow.array(texts, arrow.dictionary(arrow.int8(), arrow.string(), True)),
                "c": [[{"to": text}] if text else None for text in texts],
            }
        )

    metadata = {"sample": "Mira", "pandas": '{"attributes": {"by": "Mira"}}'}
    parquet.write_table(
        table("Mira").replace_schema_metadata(metadata), "a.parquet", compression="none"
    )
    written = redact("a.parquet", None, "--field", "a", "--field", "b", "--field", "c")
    found = parquet.read_table("new-a.parquet")
    assert found.to_pylist() == table("[PER]").to_pylist()
    assert found.schema == parquet.read_schema("a.parquet")
    assert list(found.schema.metadata) == [b"pandas"]
    assert b"[PER] left" in written
    assert b"Mira" not in written + found.schema.metadata[b"pandas"]
    assert_refused(ner("redact", MODEL, "a.parquet", "--field", "n"), "'n'", "int8")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_wide_rows_with_little_text_are_not_held_in_memory(name):
    row = {"a.csv": "{},Ana\n", "a.jsonl": '{{"other": "{}", "text": "Ana"}}\n'}[name]
    Path(name).write_text("other,text\n" * (name == "a.csv") + row.format("x" * 20_000) * 1000)
    redact("warm.txt", "Ana left")  # imports are not counted
    tracemalloc.start()
    assert ner("redact", MODEL, name, "--output", f"new-{name}").returncode == 0
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000
