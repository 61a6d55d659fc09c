"""Files that hold no corpus are told what they are."""

import gzip
import io
import pickle
import zipfile
from pathlib import Path

import pytest

from tests.tiny import assert_refused, ner


def zipped(member, content=""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(member, content)
    return packed.getvalue()


OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
OTHER_FILES = {
    "a.xlsx": (zipped("[Content_Types].xml"), "spreadsheet; save it as CSV"),
    "renamed.csv": (zipped("xl/workbook.xml"), "spreadsheet; save it as CSV"),
    "a.xls": (OLD_OFFICE, "spreadsheet; save it as CSV"),
    "sheet": (zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), "as CSV"),
    "a.docx": (zipped("[Content_Types].xml"), "plain text"),
    "a.doc": (OLD_OFFICE, "plain text"),
    "a.rtf": (rb"{\rtf1 Bo sings}", "plain text"),
    "a.pdf": (b"%PDF-1.7\n", "is a PDF"),
    "a.zip": (zipped("all.jsonl"), "unpack"),
    "a.conll": (gzip.compress(b"Bo B-PER\n"), "gzip"),
    "a.pkl": (pickle.dumps([("Bo", "B-PER")]), "pickle"),
    "a.jsonl": (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
}


@pytest.mark.parametrize("name", OTHER_FILES)
@pytest.mark.parametrize("flags", [(), ("--format", "columns")])
def test_another_kind_of_file_is_named(name, flags):
    content, remedy = OTHER_FILES[name]
    Path(name).write_bytes(content)
    assert_refused(ner("convert", name, *flags), name, remedy)


def test_csv_under_a_spreadsheets_name_is_read():
    Path("a.xls").write_text("word,tag\nBo,B-PER\n")
    assert "B-PER" in ner("convert", "a.xls").stdout


@pytest.mark.parametrize(
    "text",
    [
        "Bo left Oslo\n",
        "Bo sings.\nMira left.\n",
        "Bo left Oslo in May\nIt rained\nThen, at last, Mira came home\n",
        "Bo left Oslo in May\nMira came home in June\n",
        "In May, Bo left Oslo.\nAt last, Mira came home.\n",
        "O rio passa por Lisboa.\nA casa fica no Porto.\nEle saiu cedo.\n",
        "张三昨天在北京发表了演讲。\n他今天回到上海。\n",
    ],
)
def test_prose_is_told_that_it_has_no_labels(text):
    Path("a.txt").write_text(text, "utf-8")
    result = ner("convert", "a.txt")
    assert_refused(result, "a.txt", "has no labels")
    assert "--" not in result.stderr
