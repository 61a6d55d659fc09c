# ruff: noqa: E501  (each sample file is one string)
"""Each format's own rules, beyond the plain cases in cases/formats."""

import gzip
import json
import random
import re
import shutil
import sys
import zlib
from pathlib import Path

import pytest

from ner_lightning.errors import NerError
from ner_lightning.experiments.api import _as_json
from ner_lightning.formats.columns.unknown_tags import written_tags
from ner_lightning.formats.detection import FORMATS
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from tests.tiny import ROOT, assert_refused, ner

CASES = Path(__file__).parent / "cases/formats"
SAMPLES = json.loads((CASES / "expected.json").read_text())


def read(content, name="file", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(name, ReadOptions(**options))


def shown(corpus):
    """Sentences apart by bars, and a token's tag after a slash unless it is O."""
    pairs = (zip(s.tokens, written_tags(s, "iob2"), strict=True) for s in corpus.sentences)
    return " | ".join(" ".join(f"{w}/{t}".removesuffix("/O") for w, t in each) for each in pairs)


def test_the_docs_list_every_format():
    page = (ROOT / "docs/data.md").read_text("utf-8")
    table = page.partition("| Name | Format |")[2].partition("\n\n")[0]
    assert set(re.findall(r"^\| `(\S+)` \|", table, re.MULTILINE)) == set(FORMATS)


def test_a_named_format_is_not_detected_anew():
    rows = (CASES / "ontonotes.gold_conll").read_text()
    assert read(rows, format="ontonotes").format == "OntoNotes"
    with pytest.raises(NerError, match="is not a mention"):
        read(rows, format="pubtator")
    with pytest.raises(NerError, match=r"format=xml is not valid.*docs/data.md"):
        read(rows, format="xml")


@pytest.mark.parametrize("name", SAMPLES)
def test_any_text_format_may_be_packed(name):
    for each in {name, "brat.txt"}:
        Path(f"{each}.gz").write_bytes(gzip.compress((CASES / each).read_bytes()))
    assert read_corpus(f"{name}.gz").fingerprint == read_corpus(CASES / name).fingerprint


@pytest.mark.parametrize(
    ("name", "pack", "message"),
    [
        ("a.gz", lambda: gzip.compress(b"a O\n" * 6_000_000), "over 100 times its size"),
        ("a.spacy", lambda: zlib.compress(bytes(24_000_000)), "over 100 times its size"),
        ("a.gz", lambda: gzip.compress(b"a O\n" * 50)[:-9], "not a whole gzip file"),
        ("a.gz", lambda: b"a O\n", "not a whole gzip file"),
        ("a.parquet", lambda: b"PAR1\x15\0\0", "pyarrow cannot read it"),
    ],
)
def test_bombs_and_damaged_files_are_refused(name, pack, message):
    with pytest.raises(NerError, match=message):
        read(pack(), name)


@pytest.mark.parametrize(
    "content",
    [
        random.Random(0).randbytes(2000),
        b'<?xml version="1.0"?>\n<doc>Bo</doc>\n',
        b"<doc>\n<s>Bo</s>\n</doc>\n",
        b"- Bo left [Oslo](LOC)\n",
        b'{"paragraphs": [{"raw": "Bo"}]}',
    ],
    ids=range(5),
)
def test_an_unknown_format_is_refused_with_a_pointer(content):
    Path("file").write_bytes(content)
    result = ner("convert", "file")
    assert_refused(result, "unknown format", "docs/data.md")
    assert "cluener" not in result.stderr
    assert not re.search("encoding|separator|tag.column", result.stderr)


@pytest.mark.parametrize(
    ("content", "library"), [(b"PAR1\x15", "pyarrow"), (zlib.compress(b""), "spacy")]
)
def test_a_missing_library_is_named(monkeypatch, content, library):
    for module in (library, f"{library}.tokens"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(NerError, match=f"pip install {library}$"):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        '{"tokens": ["[CLS]", "Bo"], "labels": [-100, 1]}',
        '{"tokens": ["Bo"], "labels": [1]}\n{"tokens": ["Bo"], "labels": [1, -100]}',
        '{"input_ids": [101, 7], "labels": [-100, 1]}',
        "Mi 1\n##ra -100\n",
    ],
)
def test_tags_of_minus_100_are_explained(content):
    with pytest.raises(NerError, match="-100 marks the subwords"):
        read(content, labels=("O", "B-PER"))


GOOD_SPANS, GOOD_TAGS = '{"text": "Bo", "label": [[0, 2, "X"]]}', '{"tokens":["Bo"],"tags":["B-X"]}'
BAD_RECORDS = {
    "spans": ([GOOD_SPANS, '{"text": "a", "label": [[0, 9, "X"]]}', '{"text": "a', "7", GOOD_SPANS], [2, 3, 4]),
    "tags": (['{"tokens":["a"],"tags":[]}', GOOD_TAGS, '{"tokens":["a"]}', GOOD_TAGS], [1, 3]),
    "columns": (["Bo B-X", "", "a O", "b", "c O", "", "a B-", "", "a X", "", "Bo B-X"], [4, 7, 9]),
    "ids": (["sentence,word,tag", "1,Bo,B-X", "2,a,O", '3,"a,O', "3,b,O", "4,,O", "5,Bo,B-X"], [4, 6]),
    "rows": (["text,tags", "Bo,B-X", "a b c,O O", "Bo,B-X", "a,O O"], [3, 5]),
    "lists": (["tokens,tags", *["['Bo'],['B-X']"] * 2, "['a' ... 'b'],['O']", "['a'],['O'],x"], [4, 5]),
    "gliner": ([json.dumps({"tokenized_text": ["Bo"], "ner": [[0, end, "X"]]}) for end in (0, 1, 2, 0)], [2, 3]),
    "pubtator": ([line for n, end in enumerate("2x92") for line in (f"{n}|t|Bo", f"{n}|a|", f"{n}\t0\t{end}\tBo\tX")], [6, 9]),
    "hipe": (["TOKEN\tNE-COARSE-LIT", "Bo\tB-X", "", "a\tO", "b", "", "a\tO\tO", "", "Bo\tB-X"], [5, 7]),
    "ontonotes": ([f"d 0 0 Bo - - - - - - {cell} -\n" for cell in ("(X)", "(X*", "*)", "(X)")], [3, 5]),
}  # fmt: skip


@pytest.mark.parametrize("name", BAD_RECORDS)
def test_bad_records_are_reported_together_and_can_be_left_out(name):
    rows, lines = BAD_RECORDS[name]
    Path("file").write_text("\n".join(rows))
    refused = ner("convert", "file")
    assert_refused(refused, "--skip-bad-records")
    skipped = ner("convert", "file", "--skip-bad-records")
    for result in (refused, skipped):
        [report] = [each for each in result.stderr.splitlines() if re.search("bad.record", each)]
        assert list(map(int, re.findall(r"line (\d+)", report))) == lines
    assert skipped.stdout == '{"tokens": ["Bo"], "ner_tags": ["B-X"]}\n' * 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('["Bo sings", {"entities": [[0, 2, "X"]]}]\n["Ho", {"entities": []}]', "Bo/B-X sings | Ho"),
        ('{"text": "Bo sings", "labels": ["B-X", "O"]}', "Bo/B-X sings"),
        ('{"text": "Bo sings", "spans": {"start": [0], "end": [2], "label": ["X"]}}', "Bo/B-X sings"),
        ('{"text": "在北京", "label": {"X": {"北京": [[1, 2]]}}}\n{"text": "好", "label": {}}', "在 北/B-X 京/I-X | 好"),
        ('{"content": "Ho", "annotation": null}\n{"content": "Bo", "annotation": [{"label": "X", "points": [{"start": 0, "end": 1}]}]}', "Bo/B-X"),
        ('{"tokenized_text": ["a", "b"], "ner": [[1, 1, "Y"], [0, 1, "x|z"]]}', "a/B-x|z b/I-x|z|B-Y"),
        ("tokens,tags\n\"['Bo' \"\"'s\"\"\n ',']\",['B-X' 'O' 'O']", "Bo/B-X 's ,"),
        ("Export\n\nsentence;tags\nBo sings;['B-X', 'O']\n;\n", "Bo/B-X sings"),
        ('text,entities\n"[1] Hi\r\n\r\nBo","[(10, 12, \'X\')]"\nHo,[]', "[ 1 ] Hi | Bo/B-X | Ho"),
        ('id,annotation_id,text,who\n1,10,Bo,"[{""start"": 0, ""end"": 2, ""labels"": [""X""]}]"\n1,9,Bo,\n2,,Ho,', "Bo/B-X"),
        ("word,features,tag\nBo,\"['a', 'b']\",B-X\n", "Bo/B-X"),
    ],
)  # fmt: skip
def test_records(content, expected):
    assert shown(read(content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "tokens;tags\n*['a', 'b']*;['O', 'O']\n['c'];['O']",
        json.dumps({"tokens": "['a', 'b']", "tags": ["O", "O"]}),
    ],
)
def test_a_printed_list_is_never_split_like_a_sentence(content):
    with pytest.raises(NerError, match="list"):
        read(content)


def test_a_cell_is_never_run():
    with pytest.raises(NerError, match="not a whole list"):
        read("tokens,tags\n\"['a', open('ran', 'w').name]\",\"['O', 'O']\"")
    assert not Path("ran").exists()


def test_brat():
    Path("docs/more").mkdir(parents=True)
    Path("docs/a.txt").write_text("Mira\nHolt saw left and right arms")
    Path("docs/a.ann").write_text(
        "T1\tPER 0 4;5 9\tMira Holt\nT2\tPART 14 18;29 33\tleft arms\nR1\tHas Arg1:T1 Arg2:T2\n"
    )
    for ending in ("txt", "ann"):
        shutil.copy(CASES / f"brat.{ending}", "docs/more")
    corpus = read_corpus("docs")
    first = "Mira/B-PER Holt/I-PER saw left/B-PART and right arms/B-PART"
    assert shown(corpus) == f"{first} | Mira/B-PER Holt/I-PER left Oslo/B-LOC"
    assert re.search("1 relation.*1 discontinuous", str(corpus.notes))
    assert shown(read_corpus("docs/a.txt")) == first

    Path("docs/a.ann").write_text("\nT1\tPER 1 4\tMira\n")
    assert_refused(ner("convert", "docs"), "a.ann, line 2", "covers 'ira'")
    Path("docs/a.txt").unlink()
    assert_refused(ner("convert", "docs"), "a.txt")


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=webanno.custom.Mood|
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value


#Text=😊proLima a\\_b Bo
#Text=Li Ho
1-1 40-49 😊proLima NN * _ _
1-1.1 45-49 Lima _ _ * LOC
1-2 50-53 a\\_b NN _ * A\\_B
1-3 54-56 Bo NN _ *[1]|*[2] Y[1]|PER[2]
1-4 57-59 Li NN _ *[2] PER[2]
1-5 60-62 Ho NN _ * *
"""


def test_webanno():
    content = re.sub(r"(?m)^1-.*", lambda row: row[0].replace(" ", "\t"), WEBANNO)
    corpus = read(content)
    assert shown(corpus) == "😊pro Lima/B-LOC a_b/B-A_B Bo/B-PER|B-Y Li/I-PER Ho/-"
    assert corpus.documents[0].text == "😊proLima a_b Bo\nLi Ho"
    assert (corpus.nested, "not Mood" in corpus.notes[0]) == (1, True)
    assert shown(read(content, tag_column="Mood")) == "😊proLima/B-Mood a_b Bo Li Ho"
    with pytest.raises(NerError, match="line 13: 'Li' is not what comes next"):
        read(content.replace("=Li", "=Oh Li"))


def test_hipe():
    rows = [
        *("TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tMISC", "# document_id = a", "#\tO\tO\t_"),
        *("St.\tB-loc\t_\tPySBDSegment", "# segment_iiif_link = _", "Paul\tI-loc\t_\tPySBDSegment"),
        *("Ho\t_\tB-x\t_", "# document_id = b", "Bo\tB-pers\tO\t_"),
    ]
    corpus = read("\n".join(rows))
    assert shown(corpus) == "# St./B-loc Paul/I-loc | Ho/- | Bo/B-pers"
    assert [len(each.sentences) for each in corpus.documents] == [2, 1]
    assert read("\n".join(rows), tag_column="ne-fine-lit").type_counts == {"x": 1}
    assert not read(f"{rows[0]}\nBo\t_\t_\t_\n").tagged


def test_ontonotes_documents_and_skeletons():
    content = (CASES / "ontonotes.gold_conll").read_text()
    assert [len(each.sentences) for each in read(content * 2).documents] == [2, 2]
    with pytest.raises(NerError, match="skeleton"):
        read(content.replace("Mira", "[WORD]"))


NAMES = {"names": ["O", "B-PER"], "_type": "ClassLabel"}


@pytest.mark.parametrize("container", ["parquet", "new_file", "new_stream"])
@pytest.mark.parametrize("feature", [{"feature": NAMES, "_type": "List"}, [NAMES]])
def test_parquet_and_arrow_take_label_names_from_their_schema(container, feature):
    import pyarrow.parquet

    described = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
    table = pyarrow.table({"tokens": [["Bo", "sings"]], "ner_tags": [[1, 0]]}, metadata=described)
    if container == "parquet":
        pyarrow.parquet.write_table(table, "file")
    else:
        with getattr(pyarrow.ipc, container)("file", table.schema) as writer:
            writer.write(table)
    assert shown(read_corpus("file")) == "Bo/B-PER sings"
    assert shown(read_corpus("file", ReadOptions(labels=("O", "B-X")))) == "Bo/B-X sings"


def test_a_dataset_in_memory_brings_its_label_names():
    class Features(dict):
        to_dict = dict.copy

    class Dataset:
        features = Features(ner_tags={"feature": NAMES, "_type": "Sequence"})

        def with_format(self, _):
            return [{"tokens": ["Bo", "sings"], "ner_tags": [1, 0]}]

    assert shown(read(_as_json("train", Dataset()))) == "Bo/B-PER sings"


def test_spacy():
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    words = ["🎉", "Bo", "Li", "\n", "Ho", "sings"]
    doc = Doc(Vocab(), words, sent_starts=[True, False, False, False, True, False])
    doc.spans["sc"] = [Span(doc, 4, 5, "Y")]
    with pytest.raises(NerError, match="span groups are sc"):
        read(DocBin(docs=[doc]).to_bytes())
    doc.set_ents([Span(doc, 1, 3, "PER")], missing=[doc[4:5]])
    content = DocBin(docs=[doc]).to_bytes()
    corpus = read(content)
    assert shown(corpus) == "🎉 Bo/B-PER Li/I-PER | Ho/- sings"
    assert corpus.documents[0].text == doc.text
    assert shown(read(content, tag_column="sc")) == "🎉 Bo Li | Ho/B-Y sings"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_corpus_or_our_own_error(name):
    shutil.copyfile(CASES / "brat.txt", "brat.txt")
    chance = random.Random(name)
    scraps = ["", *'\t\n ,;"#{}[]()*|_-0\\²', "null", "[]", "{}", "99"]
    for _ in range(100):
        text = (CASES / name).read_text()
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(scraps) + text[at + chance.choice([0, 1, 5]) :]
        try:
            corpus = read(text, name, skip_bad_records=chance.random() < 0.5)
        except NerError:
            continue
        for tokens, spans, *_ in corpus.sentences:
            assert tokens
            assert all(0 <= start < end <= len(tokens) for start, end, _ in spans)
