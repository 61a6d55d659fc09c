"""What goes to an annotation tool, from `ner convert` and from `ner tag`."""

import gzip
import json
import random
from pathlib import Path

import pytest

from ner_lightning.formats.preannotations import TOOLS, Task, write_preannotations
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.spans import Span
from ner_lightning.text.splitter import Splitter
from tests.tiny import ROOT, SENTENCES, assert_refused, ner, ner_process, write_corpus

MODEL = ROOT / "tests/tagging/saved/format-1"
TEXT = "🎉 Ana Ruiz visited Lima.\r\n\r\nBo joined Orbit Steel Works 🎉 in Oslo"


def task_of(text, spans):
    return Task(text, spans, Splitter().offsets(text), None, {})


def written(task, tool, confidences=None, **changes):
    return "".join(write_preannotations([task._replace(confidences=confidences, **changes)], tool))


def texts_in(content):
    Path("written").write_text(content, "utf-8")
    return [(each.text, list(each.spans)) for each in read_corpus("written").documents]


def test_each_tool_gets_its_own_units():
    annotated = task_of("🎉\r\nproBo Li", [Span(6, 11, "PER")])
    [task] = json.loads(written(annotated, "label-studio", [0.5]))
    [result] = task["predictions"][0]["result"]
    assert result["value"] == {"start": 6, "end": 11, "text": "Bo Li", "labels": ["PER"]}
    assert result["score"] == 0.5
    assert json.loads(written(annotated, "doccano"))["label"] == [[7, 12, "PER"]]
    task = json.loads(written(annotated, "prodigy"))
    assert [token["text"] for token in task["tokens"]] == ["🎉", "pro", "Bo", "Li"]
    [span] = task["spans"]
    assert [span[key] for key in ("start", "end", "token_start", "token_end")] == [6, 11, 2, 3]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("is_gold", [True, False])
def test_spans_read_back_the_same(tool, is_gold):
    for seed in range(60):
        chance, text, spans = random.Random(seed), "", []
        for word in chance.sample(["🎉", "🎉🎉", "Bo", "Li", "北京", "Åse 🌊 Lund", "Oslo"], k=5):
            if chance.random() < 0.5:
                spans.append(Span(len(text), len(text + word), "X"))
            text += word + chance.choice(["", " ", "\r\n"])
        confidences = None if is_gold else [0.9] * len(spans)
        assert texts_in(written(task_of(text, spans), tool, confidences)) == [(text, spans)]


@pytest.mark.parametrize("tool", TOOLS)
def test_convert_keeps_a_raw_text_and_its_nested_spans(tool):
    spans = [(2, 5, "NAME"), (2, 10, "PER"), (28, 30, "PER")]
    Path("gold.jsonl").write_text(json.dumps({"text": TEXT, "label": spans}))
    assert texts_in(ner("convert", "gold.jsonl", "--to", tool).stdout) == [(TEXT, spans)]


def test_only_fully_labelled_texts_are_written_as_finished():
    Path("gold.conll").write_text("well-known O\nBo B-PER\n\nLi -\n")
    result = ner("convert", "gold.conll", "--to", "prodigy")
    finished, partial = map(json.loads, result.stdout.splitlines())
    assert [token["text"] for token in finished["tokens"]] == ["well-known", "Bo"]
    assert ("answer" in finished, "answer" in partial) == (True, False)
    assert "no unknown tags" in result.stderr


def test_tag_writes_its_entities_for_each_tool():
    Path("a.txt").write_bytes(TEXT.encode())

    def tag(form):
        return ner("tag", MODEL, "a.txt", "--input", "document", "--to", form).stdout

    spans = [(e["start"], e["end"], e["label"]) for e in json.loads(tag("jsonl"))["entities"]]
    assert spans
    for tool in TOOLS:
        assert texts_in(tag(tool)) == [(TEXT, spans)]


@pytest.mark.parametrize("form", ["jsonl", "conll", *TOOLS])
def test_tag_reads_whatever_convert_writes(form):
    gold = write_corpus(Path("gold.conll"))
    converted = ner("convert", gold, "--to", form, "--documents").stdout
    Path("converted.gz").write_bytes(gzip.compress(converted.encode()))
    tagged = ner("tag", MODEL, "converted.gz").stdout
    expected = [[word.split("/")[0] for word in each.split()] for each in SENTENCES]
    assert [json.loads(line)["text"].split() for line in tagged.splitlines()] == expected
    assert "ner_tags" not in tagged


def test_a_pipe_gives_one_array():
    tasks = ner("convert", write_corpus(Path("gold.conll")), "--to", "label-studio").stdout
    result = ner_process("tag", MODEL, "--to", "label-studio", input=tasks)
    assert [t["data"] for t in json.loads(result.stdout)] == [t["data"] for t in json.loads(tasks)]


def test_tagged_tokens_read_back_with_their_tokens():
    gold = write_corpus(Path("gold.conll"))
    Path("a.jsonl").write_text(ner("tag", MODEL, gold).stdout)
    Path("a.conll").write_text(ner("tag", MODEL, gold, "--to", "conll").stdout)
    assert read_corpus("a.jsonl").fingerprint == read_corpus("a.conll").fingerprint


def test_label_studio_tasks_in_utf16_are_read_by_their_quotes():
    value = {"start": 3, "end": 5, "text": "Bo", "labels": ["PER"]}
    for key in ("annotations", "predictions"):
        task = {"data": {"text": "🎉 Bo Li"}, key: [{"result": [{"value": value}]}]}
        assert texts_in(json.dumps([task])) == [("🎉 Bo Li", [(2, 4, "PER")])]


GUESS = task_of("Bo left Oslo", [Span(0, 2, "PER")])


@pytest.mark.parametrize("tool", TOOLS)
def test_unreviewed_tasks_are_predictions_and_not_gold(tool):
    Path("tasks").write_text(written(GUESS, tool, [0.5]))
    Path("gold").write_text(written(GUESS, tool))
    assert "nobody has reviewed" in ner("convert", "tasks").stderr
    assert not read_corpus("gold").notes
    assert ner("score", "gold", "tasks").returncode == 0
    assert_refused(ner("score", "tasks", "gold"), "nobody has reviewed", "--keep-unannotated")
    assert ner("score", "tasks", "gold", "--keep-unannotated").returncode == 0
    for other in TOOLS:
        Path("again").write_text(ner("convert", "tasks", "--to", other).stdout)
        assert_refused(ner("evaluate", MODEL, "again"), "nobody has reviewed")


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_a_run_refuses_unreviewed_tasks(split):
    Path("tasks").write_text(written(GUESS, "doccano", [0.5]))
    files = {"train": write_corpus(Path("gold.conll")), split: "tasks"}
    result = ner("train", *(f"data.{name}={file}" for name, file in files.items()))
    assert_refused(result, "tasks", "nobody has reviewed")


@pytest.mark.parametrize("tool", TOOLS)
def test_unreviewed_tasks_beside_reviewed_ones_are_left_out(tool):
    gold = task_of("Li sings", [Span(0, 2, "PER")])
    tasks = write_preannotations([GUESS._replace(confidences=[0.5]), gold], tool)
    assert texts_in("".join(tasks)) == [gold[:2]]


def test_prodigys_own_suggestions_are_unreviewed_until_answered():
    span = {"start": 0, "end": 2, "token_start": 0, "label": "PER", "source": "en_core_web_sm"}
    task = {"text": "Bo left", "spans": [span], "_input_hash": 1}
    assert texts_in(json.dumps(task))
    assert "nobody has reviewed" in read_corpus("written").notes[0]
    answered = task | {"spans": [], "answer": "accept"}
    assert texts_in(f"{json.dumps(task)}\n{json.dumps(answered)}") == [("Bo left", [])]


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "text": "Bo left", "pre_annotated_by": "ner-lightning", "label": [[0, 2, "X"]]},
        {"text": "Bo left", "entities": [{"start": 0, "end": 2, "label": "X", "confidence": 0.5}]},
    ],
)
def test_spans_that_may_have_been_reviewed_are_read_with_a_note(record):
    Path("gold").write_text(json.dumps(record))
    result = ner("score", "gold", "gold")
    assert result.returncode == 0
    assert "does not say whether anyone has reviewed" in result.stderr


FIELDS = {"id": 7, "url": "a/b", "label": "sport", "html": "<p>"}


def fields_in(output, tool):
    if tool == "label-studio":
        return json.loads(output)[0]["data"]
    return json.loads(output)["meta"] if tool == "prodigy" else json.loads(output)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("command", "record"),
    [
        (("tag", MODEL), {"text": TEXT}),
        (("suggest", MODEL), {"text": TEXT}),
        (("convert",), {"text": TEXT, "spans": [[2, 10, "PER"]]}),
        (("convert",), {"tokens": ["Bo", "left"], "ner_tags": ["B-PER", "O"]}),
    ],
)
def test_a_task_keeps_its_records_other_fields(command, record, tool):
    Path("a.jsonl").write_text(json.dumps(FIELDS | record))
    output = ner(*command, "a.jsonl", "--to", tool).stdout
    kept = {key.removeprefix("original_"): value for key, value in fields_in(output, tool).items()}
    assert FIELDS.items() <= kept.items()
    assert not {"spans", "tokens", "ner_tags"} & kept.keys()
    [(text, spans)] = texts_in(output)
    assert spans
    assert text == record.get("text", "Bo left")


def test_fields_stay_with_their_text_when_others_are_left_out():
    done = {"annotations": [{"result": []}]}
    tasks = [{"data": {"text": "Bo", "n": n}} | (done if n % 2 else {}) for n in range(4)]
    Path("a.json").write_text(json.dumps(tasks))
    output = ner("convert", "a.json", "--to", "doccano").stdout
    assert [json.loads(line)["n"] for line in output.splitlines()] == [1, 3]


@pytest.mark.parametrize("tool", TOOLS)
def test_older_labels_among_the_fields_are_not_read_back(tool):
    assert texts_in(written(task_of("Bo", []), tool, [], fields={"label": [[0, 2, "PER"]]})) == [
        ("Bo", [])
    ]


@pytest.mark.parametrize("tool", TOOLS)
def test_tag_keeps_the_fields_of_a_tools_export(tool):
    Path("a.json").write_text(json.dumps([{"data": {"text": TEXT, "url": "a/b"}}]))
    assert fields_in(ner("tag", MODEL, "a.json", "--to", tool).stdout, tool)["url"] == "a/b"
