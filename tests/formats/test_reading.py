# ruff: noqa: E501  (each sample file is one string)
import json
import random
from pathlib import Path

import pytest

from ner_lightning.errors import NerError
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.schemes import SCHEMES, to_tags
from tests.tiny import assert_refused, ner, real_corpus

CASES = Path(__file__).parent / "cases"
EXPECTED = {
    (listing.parent / name).relative_to(CASES).as_posix(): expected
    for listing in sorted(CASES.rglob("expected.json"))
    for name, expected in json.loads(listing.read_text("utf-8")).items()
}


def read(text, **options):
    Path("file").write_bytes(text.encode(options.get("encoding", "utf-8")))
    return read_corpus("file", ReadOptions(**options))


def marked(corpus):
    return [
        " ".join(
            f"{token}/{tag}" for token, tag in zip(tokens, to_tags(spans, len(tokens)), strict=True)
        )
        for tokens, spans, *_ in corpus.sentences
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_awkward_file(name):
    result = ner("convert", CASES / name)
    if "sentences" in EXPECTED[name]:
        assert list(map(json.loads, result.stdout.splitlines())) == EXPECTED[name]["sentences"]
    else:
        assert_refused(result, *EXPECTED[name]["error_mentions"])


SAME = {
    "tag first": "B-PER\tAna\nI-PER\tRuiz\nO\t,\n\nB-LOC\tLima\n",
    "tag between": "1\tAna\tB-PER\t-\n2\tRuiz\tI-PER\t-\n3\t,\tO\tjo\n\n1\tLima\tB-LOC\t-\n",
    "chunks": "Ana NNP B-NP B-PER\nRuiz NNP I-NP I-PER\n, , O O\n\nLima NNP B-NP B-LOC\n",
    "aligned": "Ana    B-PER \nRuiz\tI-PER\n  ,      O\n\nLima   B-LOC",
    "mixed tabs": "Ana\t\tB-PER\nRuiz\tI-PER\t\n, O\n\nLima \tB-LOC\n",
    "old Mac": "Ana B-PER\rRuiz I-PER\r, O\r\rLima B-LOC\r",
    "header": "Word Tag\nAna B-PER\nRuiz I-PER\n, O\n\nLima B-LOC\n",
    "type case": "Ana B-PER\nRuiz I-per\n, O\n\nLima B-LOC\n",
    "underscores": "Ana B_PER\nRuiz I_PER\n, O\n\nLima B_LOC\n",
    "suffixes": "Ana PER-B\nRuiz PER-I\n, O\n\nLima LOC-B\n",
    "bmes": "Ana B-PER\nRuiz E-PER\n, O\n\nLima S-LOC\n",
    "ids on each row": 'sentence_id,words,labels\n0,Ana,B-PER\n0,Ruiz,I-PER\n0,",",O\n1,Lima,B-LOC\n',
    "ids, no header": '7,Ana,B-PER\n7,Ruiz,I-PER\n7,",",O\n8,Lima,B-LOC\n',
    "title, gaps, order": "My data;;\n;;\nTAG;Token; Sentence #\nB-PER;Ana;1\n;;\nI-PER;Ruiz;\nO;,\n\nB-LOC;Lima;2\n",
    "quoted tsv": '"word"\t"ner"\n"Ana"\t"B-PER"\n"Ruiz"\t"I-PER"\n","\t"O"\n""\t""\n"Lima"\t"B-LOC"\n',
    "pandas index": ',Sentence #,Word,Tag\n0,s1,Ana,B-PER\n1,s1,Ruiz,I-PER\n2,s1,",",O\n3,s2,Lima,B-LOC\n',
    "header again": "word\ttag\nAna\tB-PER\nRuiz\tI-PER\n,\tO\n\ufeffword\ttag\nLima\tB-LOC\n",
    "conllu": "# text = x\n1-2\tAnaRuiz" + "\t_" * 8 + "\n" + "".join(
        f"{i}\t{word}" + "\t_" * 7 + f"\t{misc}\n" * bool(word) + "\n" * (word == ",")
        for i, word, misc in [(1, "Ana", "NER=B-PER"), (2, "Ruiz", "SpaceAfter=No|NER=I-PER"), (3, ",", "_"), (1, "Lima", "name=B-LOC")]
    ),
    "sentence rows": 'text,labels\n"Ana Ruiz ,",B-PER I-PER O\nLima,B-LOC\n',
    "sentence rows, no header": "Ana Ruiz ,\tB-PER I-PER O\nLima\tB-LOC\n",
    "sentence rows, commas": 'id;sentence;labels\n1;Ana Ruiz ,;B-PER,I-PER,O\n2;Lima;B-LOC\n',
    "languages": "es:Ana B-PER\nes:Ruiz I-PER\nes:, O\n\nzh-yue:Lima B-LOC\n",
    "json array": '[\n {"Words": ["Ana", "Ruiz", ","],\n  "Tags": ["B-PER", "I-PER", "O"]},\n {"Words": ["Lima"], "Tags": ["B-LOC"]}\n]',
    "fenced table": "```tsv\nAna\tB-PER\nRuiz\tI-PER\n,\tO\n\nLima\tB-LOC\n```\n",
    "fenced json": '```json\n// two\n{"tokens": ["Ana", "Ruiz", ","], "tags": ["B-PER", "I-PER", "O"]}\n# and\n{"tokens": ["Lima"], "tags": ["B-LOC"]}\n```',
    "json columns": '{"tokens": [["Ana", "Ruiz", ","], ["Lima"]], "ner_tags": [["B-PER", "I-PER", "O"], ["B-LOC"]]}',
    "doccano": '{"text": "Ana Ruiz ,", "label": [[0, 9, "PER"]]}\n\n{"text": "Lima", "entities": [{"start_offset": 0, "end_offset": 4, "label": "LOC"}]}',
    "spacy pairs": '[["Ana Ruiz,", {"entities": [[0, 8, "PER"]]}], ["Lima", {"entities": [[0, 4, "LOC"]]}]]',
    "prodigy": '{"text": "Ana Ruiz,", "spans": [{"start": 0, "end": 8, "label": "PER"}], "answer": "accept"}\n{"text": "No", "answer": "reject"}\n{"text": "Lima", "spans": [{"start": 0, "end": 4, "label": "LOC"}]}',
    "label studio": json.dumps([
        {"data": {"text": text}, "annotations": [{"result": [{"type": "labels", "value": {"start": 0, "end": end, "labels": [label]}}], "was_cancelled": label == "X"}]}
        for text, end, label in [("Ana Ruiz,", 8, "PER"), ("Skipped", 2, "X"), ("Lima", 4, "LOC")]
    ]),
}  # fmt: skip


@pytest.mark.parametrize("name", SAME)
def test_one_corpus_saved_in_many_ways(name):
    assert marked(read(SAME[name])) == ["Ana/B-PER Ruiz/I-PER ,/O", "Lima/B-LOC"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a\tO\n \tO\nLima\tB-LOC\n", {}, "a/O  /O Lima/B-LOC"),
        ("a O\n\u3000 O\nb\x85c\u2028d B-LOC\n", {}, "a/O \u3000/O b\x85c\u2028d/B-LOC"),
        ('"\tO\nLima\tB-LOC\n"\tO\n', {}, '"/O Lima/B-LOC "/O'),
        ('{ O\n" O\nLima B-LOC\n', {}, '{/O "/O Lima/B-LOC'),
        ('"\tO\n","\tO\n', {}, '"/O ","/O'),
        ('"Lima"\tB-LOC\na\tO\n', {}, '"Lima"/B-LOC a/O'),
        ("re:Lima B-LOC\nnow O\n", {}, "re:Lima/B-LOC now/O"),
        ("en:a O\n" * 9 + "b O\n", {}, "a/O " * 9 + "b/O"),
        ("text,tags\na\xa0b,O B-X\n", {}, "a/O b/B-X"),
        ('{"text": "a b", "label": [["2", 3.0, "X"]]}', {}, "a/O b/B-X"),
        ("A4 B-X\nB10 O\n", {}, "A4/B-X B10/O"),
        ("湖0 B-LOC\n10 O\n21 O\n", {}, "湖/B-LOC 1/O 2/O"),
        ("New York\tB-Place Name\n", {}, "New York/B-Place Name"),
        ("a -X- _ B-Given Name\nb -X- _ I-Given Name\n", {}, "a/B-Given Name b/I-Given Name"),
        ("text,tags\n#a b,O B-X\n", {}, "#a/O b/B-X"),
        ("text,tags\na b,0 1\n", {"labels": ("O", "B-X")}, "a/O b/B-X"),
        ("«CAFÉ» O\nEspaña B-LOC\n", {"encoding": "latin-1"}, "«CAFÉ»/O España/B-LOC"),
        ("CAFÉ» O\nEspaña B-LOC\n", {"encoding": "cp1252"}, "CAFÉ»/O España/B-LOC"),
        ("1 O\n2 B-X\n", {}, "1/O 2/B-X"),
        ("word O\ntag B-X\n", {}, "word/O tag/B-X"),
        ("a B\nb I\nc O\n", {}, "a/B-ENTITY b/I-ENTITY c/O"),
        ("a 1\nb 0\n", {"labels": ("O", "B-X")}, "a/B-X b/O"),
        ('{"tokens": ["a", 7], "ner_tags": [1, 0]}', {"labels": ("O", "B-X")}, "a/B-X 7/O"),
        ("a B-X B-Y\n", {"tag_column": "3"}, "a/B-Y"),
        ("España B-LOC\n", {"encoding": "utf-16"}, "España/B-LOC"),
        ('{"text": "proLima fans", "label": [[3, 7, "LOC"]]}', {}, "pro/O Lima/B-LOC fans/O"),
        (
            '{"text": "See Yahoo! News", "label": [[4, 15, "X"]]}',
            {},
            "See/O Yahoo/B-X !/I-X News/I-X",
        ),
        ('{"text": "我在北京", "label": [[2, 4, "LOC"]]}', {}, "我/O 在/O 北/B-LOC 京/I-LOC"),
    ],
)
def test_reading(text, options, expected):
    assert marked(read(text, **options)) == [expected]


REFUSED = [
    ("My corpus\nAna B-PER\nleft O\n", "line 1: 'corpus' is not a tag"),
    ("a O\nNew York B-LOC\nb O\n", "line 2: .*use tabs"),
    ("a O\n#tag\nb B-X\n", "line 2: .*give the token its tag"),
    ("word,tag\na,O\nb,\n", "line 3: the tag is missing"),
    ("word,tag\na,O\n,B-X\n", "line 3: the token is missing"),
    ('word,tag\n",O\nb,O\n', "line 2: a stray quote"),
    ("a O\nb B-\nc B-X\n", "line 2: 'B-' is not a tag"),
    ("a O\n" + "b" * 100_001 + " O\n", "line 2: a row of over"),
    ("".join(f"a B-t{i}\n" for i in range(600)), "line 501: more than 500 entity types"),
    ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["b"]}', "line 2: no tags here"),
    ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["b"', "line 2: not valid JSON"),
    ('{"tokens": ["\\ud83d"], "tags": ["O"]}', "line 1: half of"),
    ('{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}", "nested over 100"),
    ('{"text": "a", "x": ' + "[" * 100_000, "nested over 100"),
    ('{"text": "ab", "label": [[0, 3, "X"]]}', "not within the 2 characters"),
    (
        '{"text": "🎉 ab c", "spans": [{"start_offset": 3, "end_offset": 5, "label": "X", "text": "xy"}]}',
        "not 'xy'; mend it$",
    ),
    ("text,tags\na b,O B-X\na b c,O B-X\n", "line 3: 3 words but 2 tags"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=lambda value: value[:30])
def test_refusal(text, message):
    with pytest.raises(NerError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252"])
@pytest.mark.parametrize("rows", ["España B-LOC\n", "Ávila B-LOC\n", "España B-LOC\n" * 50])
def test_a_one_byte_encoding_refuses_a_utf8_copy(encoding, rows):
    Path("file").write_text("a O\n" + rows, "utf-8")
    result = ner("convert", "file", "--encoding", encoding)
    assert_refused(result, "line 2", "--encoding utf-8")


def test_a_spreadsheets_quotes_far_down_the_file():
    assert read("a\tO\n\n" * 2000 + '","\tO\n""""\tO\n').sentences[-1].tokens == [",", '"']


UNREAD_LABELS = [
    ('{"text": "Bo sings", "gold": [[0, 2, "PER"]]}', "key 'gold'"),
    ('{"text": "Bo sings"}\n{"text": "Bo", "x": [{"begin": 0, "stop": 2, "kind": "PER"}]}', "line 2: .*the key 'x'"),
    ('{"text": "Bo sings", "label": {"PER": [["Bo"]]}}', "key 'label'"),
    ('{"text": "Bo sings", "label": [], "mentions": ["Bo"]}', "key 'mentions'"),
    ('{"text": "Bo sings", "target": "B-PER O"}', "key 'target'"),
    ('{"tokens": ["Bo", "sings"], "y": ["B-PER", "O"]}', "key 'y'"),
    ('{"tokens": ["Bo", "sings"], "found": [[0, 1, "PER"]]}', "key 'found'"),
    ("Bo\tPER\nsings\t_\nwell\t_\n", "column 2"),
    ("Bo/B-PER sings/O\n", "unknown format"),
    ('text,gold\nBo sings,"[[0, 2, ""PER""]]"\n', "key 'gold'"),
    ("B-PER\nO\n", "column 1"),
    ("T1\tPER 0 2\tBo\n", "unknown format"),
    ("1\tBo" + "\t_" * 7 + "\tNamed=B-PER\n", "key 'Named'"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "place"), UNREAD_LABELS)
def test_labels_of_unknown_shape_never_pass_as_no_tags(text, place):
    with pytest.raises(NerError, match=f"{place}.* looks like labels"):
        read(text)
    assert not read(text, tag_column="none").tagged


@pytest.mark.parametrize(
    "text",
    [
        '{"id": 3, "text": "Bo sings", "meta": {"source": "radio"}}',
        '{"tokens": ["B-DNA", "coils"], "pos_tags": ["NN", "VBZ"]}',
        '[{"id": 1, "data": {"text": "Bo sings"}}]',
        "Bo NNP\nsings VBZ\n",
        "B-cell\nI/O\n",
    ],
)
def test_a_file_without_labels_is_read_as_one(text):
    assert not read(text).tagged


def test_repairs_and_nested_spans_are_counted_aloud():
    corpus = read("a B-X\nb O\nc I-X\nd I-Y\n")
    assert marked(corpus) == ["a/B-X b/O c/B-X d/B-Y"]
    assert (
        "repaired 2 ill-formed IOB2 sequence(s) as conlleval reads them (line 3, 4)"
        in corpus.remarks()[0]
    )
    corpus = read('{"text": "a b c", "label": [[2, 3, "Y"], [0, 3, "X"], [2, 5, "Z"]]}')
    assert corpus.sentences[0].spans == [(0, 2, "X"), (1, 2, "Y"), (1, 3, "Z")]
    assert corpus.nested == 2
    stacked = read("a B-X\nb I-X|B-X|U-Y\nc L-X|I-X\nd L-X\n")
    assert stacked.sentences[0].spans == [(0, 3, "X"), (1, 2, "Y"), (1, 4, "X")]
    assert (
        "1 span edge(s) fall inside" in read('{"text": "ab", "label": [[0, 1, "X"]]}').remarks()[0]
    )


@pytest.mark.parametrize("to", ["jsonl", "conll"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_spans_survive_every_scheme_and_writer(scheme, to):
    words = [
        "a",
        "#",
        "# b",
        '"',
        ",",
        "O",
        "B-X",
        "New York",
        "8\xa0000",
        " ",
        "1",
        "é",
        "word",
        ";",
    ]
    for seed in range(40):
        chance, records = random.Random(seed), []
        for number in range(6):
            tokens, spans, at = chance.choices(words, k=chance.randint(1, 8)), [], 0
            while (at := at + chance.choice([0, 0, 1, 2])) < len(tokens):
                spans.append(
                    (at, at := chance.randint(at + 1, len(tokens)), chance.choice(["X", "y-z"]))
                )
            records.append(
                {"tokens": tokens, "tags": to_tags(spans, len(tokens)), "document": number // 2}
            )
        original = read("\n".join(map(json.dumps, records)))
        again = read(ner("convert", "file", "--to", to, "--scheme", scheme, "--documents").stdout)
        assert again.fingerprint == original.fingerprint
        assert not again.repairs


def test_a_token_that_columns_cannot_hold_is_refused():
    read('{"tokens": ["a\\nb"], "tags": ["O"]}')
    assert_refused(ner("convert", "file", "--to", "conll"), "line 1", "JSON Lines")


@pytest.mark.parametrize("name", SAME)
def test_fuzzed_files_give_a_corpus_or_our_own_error(name):
    chance = random.Random(name)
    scraps = [
        *'\t\n\r ,;"#{}[]:-|0\\\0é',
        "null",
        "-1",
        "B-",
        "1e9",
        "true",
        "[]",
        "{}",
        "-DOCSTART-",
    ]
    for _ in range(150):
        text = SAME[name]
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            text = (
                text[:at] + chance.choice(["", *scraps]) + text[at + chance.choice([0, 1, 1, 5]) :]
            )
        try:
            corpus = read(text)
        except NerError as error:
            assert "\n" not in str(error)  # noqa: PT017
            continue
        for tokens, spans, *_ in corpus.sentences:
            assert tokens
            assert all(0 <= start < end <= len(tokens) for start, end, _ in spans)


REAL = {
    "conll2003/train.txt": (14041, 203621, 23499),
    "conll2003/dev.txt": (3250, 51362, 5942),
    "conll2003/test.txt": (3453, 46435, 5648),
    "conll2002-es/train.txt": (8323, 264715, 18798),
    "conll2002-es/dev.txt": (1915, 52923, 4352),
    "conll2002-es/test.txt": (1517, 51533, 3559),
    "wnut17/train.txt": (3394, 62730, 1975),
    "wnut17/dev.txt": (1009, 15733, 836),
    "wnut17/test.txt": (1287, 23394, 1079),
    "gmb/ner_dataset.csv": (47959, 1048575, 111891),
    "uner-en-ewt/dev.iob2": (2001, 25149, 966),
    "uner-en-ewt/test.iob2": (2077, 25097, 1088),
    "resume-zh/train.txt": (3821, 124099, 13440),
    "resume-zh/dev.txt": (463, 13890, 1497),
    "resume-zh/test.txt": (477, 15100, 1630),
    "formats/tokens-ner_tags.jsonl": (30, 575, 66),
    "formats/tokens-labels.jsonl": (30, 687, 108),
    "formats/tokens-ner_tags-ner_ids.json": (30, 1348, 181),
    "formats/prodigy.jsonl": (30, 1268, 12),
    "formats/label-studio.conll": (6, 159, 24),
    "formats/norne.conllu": (30, 557, 12),
    "formats/germeval2014.tsv": (30, 551, 42),
    "formats/mit-movie.bio": (30, 644, 84),
    "formats/io-no-prefix.txt": (30, 971, 56),
    "formats/bilou-nested.conll": (1, 30, 8),
}


@pytest.mark.parametrize("name", REAL)
def test_real_corpus_has_its_published_counts(name):
    encoding = {"gmb": "cp1252", "conll2002-es": "latin-1"}.get(name.split("/")[0], "utf-8")
    corpus = read_corpus(real_corpus(name), ReadOptions(encoding))
    assert (len(corpus.sentences), corpus.word_counts.total(), corpus.type_counts.total()) == REAL[
        name
    ]


@pytest.mark.parametrize(
    ("name", "texts", "entities"),
    [("doccano.jsonl", 10, 59), ("text-label-spans.jsonl", 30, 55), ("label-studio.json", 5, 20)],
)
def test_real_span_export(name, texts, entities):
    corpus = read_corpus(real_corpus("formats") / name)
    assert (len(corpus.documents), corpus.type_counts.total()) == (texts, entities)
