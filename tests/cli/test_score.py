import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tiny import COMMAND, SAMPLE, assert_refused, ner, ner_process, real_corpus, write_corpus

GOLD = ["Ana/B-PER Ruiz/I-PER did/O n't/O go/O ./O", "Lima-based/O Orbit/B-ORG grew/O"]


def scores(*arguments, command="score"):
    result = ner(command, *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def counts(found):
    return found["correct"], found["predicted"], found["gold"]


def write_records(name, *records):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in records))
    return name


def without_lines(found):
    for sentence in found["errors"]["worst"]:
        del sentence["line"]
    return found


@pytest.fixture
def gold(tmp_path):
    return write_corpus(tmp_path / "gold.conll", GOLD).name


def test_conllevals_report():
    folder = real_corpus("conlleval")
    found = scores(folder / "output.txt")
    rates = (f"{100 * found[key]:6.2f}" for key in ("accuracy", "precision", "recall", "f1"))
    line = "accuracy: {}%; precision: {}%; recall: {}%; FB1: {}".format(*rates)
    assert line in (folder / "report.txt").read_text()


def test_one_file_has_the_accuracy_of_its_tags_as_written():
    rows = "Ana NNP B-PER I-PER\nleft VBD O O\n\nLima NNP B-LOC B-LOC\n. . O O\n"
    found = json.loads(ner_process("score", "-", "--json", input=rows).stdout)
    assert (found["f1"], found["accuracy"]) == (1, 0.75)
    assert_refused(ner_process("score", "-", input="Ana NNP B-PER\n"), "standard input", "GOLD")


def test_a_runs_predictions_give_its_metrics(sample_run):
    expected = json.loads((sample_run / "metrics.json").read_text())["test"]
    expected = without_lines(expected) | {"calibration_error": None}
    predictions = sample_run / "predictions/test.conll"
    for files in ([predictions], [SAMPLE / "test.conll", predictions]):
        assert without_lines(scores(*files, "--train", SAMPLE / "train.conll")) == expected
    assert scores(predictions)["errors"]["unseen"] is None


def test_the_predictions_of_raw_texts_give_their_scores(tagger):
    from ner_lightning.evaluation.evaluation import Evaluation
    from ner_lightning.formats.read import read_corpus

    text = "Long-time Bank of Japan officials flew to Kenya. U.S.-led talks began."
    spans = [[10, 23, "ORG"], [18, 23, "LOC"], [42, 47, "LOC"], [49, 53, "LOC"]]
    corpus = read_corpus(write_records("gold.jsonl", {"text": text, "label": spans}))
    result = Evaluation.run(tagger, corpus)
    found, expected = scores(write_records("dev.jsonl", *result.text_records())), result.scores()
    assert found["gold"] == 4
    assert found["correct"] > 0
    for key in expected.keys() - {"errors", "calibration_error"}:
        assert found[key] == expected[key]


def test_ner_tags_output_gives_what_ner_evaluate_gives(sample_run):
    test = SAMPLE / "test.conll"
    Path("tagged.jsonl").write_text(ner("tag", sample_run, test).stdout, "utf-8")
    for flags in ([], ["--map", "loc=place,ORG=place", "--map", "PER="]):
        found = scores(test, "tagged.jsonl", "--train", SAMPLE / "train.conll", *flags)
        expected = scores(sample_run, test, *flags, command="evaluate")
        assert found.pop("calibration_error") == pytest.approx(expected.pop("calibration_error"))
        assert found == expected
    assert "place" in found["types"]
    assert not {"LOC", "ORG", "PER"} & found["types"].keys()


@pytest.mark.parametrize("form", ["jsonl", "conll"])
def test_hyphenation_and_invisible_characters_do_not_stop_the_pairing(sample_run, form):
    texts = [
        "They flew to Ger-\nmany and Ja\u00adpan\u200b.",
        "\ufeffTalks in Ken\u00ad\nya \u200b went on",
    ]
    found = [[m.span() for m in re.finditer(r"(?s)Ger.*many|Ja.pan|Ken.*ya", t)] for t in texts]
    labels = [[[*span, "LOC"] for span in spans] for spans in found]
    write_records(
        "gold.jsonl", *({"text": t, "label": s} for t, s in zip(texts, labels, strict=True))
    )
    Path("tagged").write_text(ner("tag", sample_run, "gold.jsonl", "--to", form).stdout, "utf-8")
    expected = counts(scores(sample_run, "gold.jsonl", command="evaluate"))
    assert counts(scores("gold.jsonl", "tagged")) == expected
    assert expected[0] >= 2


def test_the_gold_may_lack_the_hyphen_but_no_other_one_is_passed_over():
    write_corpus(Path("gold.conll"), ["In/O Germany/B-LOC"])
    write_records("p.jsonl", {"text": "In Ger-\nmany", "label": [[3, 12, "LOC"]]})
    assert counts(scores("gold.conll", "p.jsonl")) == (1, 1, 1)
    write_records("p.jsonl", {"text": "In Ger-many", "label": [[3, 11, "LOC"]]})
    assert_refused(ner("score", "gold.conll", "p.jsonl"), "'In Ger-many' differs")


def test_other_tokens_and_sentences_are_aligned_by_text(gold):
    text = "Ana Ruiz didn't go. Lima-based Orbit grew"
    spans = [[0, 3, "per"], [20, 24, "LOC"], [31, 36, "ORG"]]
    found = scores(gold, write_records("p.jsonl", {"text": text, "spans": spans}))
    assert (counts(found), counts(found["overlap"])) == ((1, 3, 2), (2, 3, 2))
    assert sorted(each["line"] for each in found["errors"]["worst"]) == [1, 8]
    across = scores(gold, write_records("p.jsonl", {"text": text, "spans": [[16, 36, "ORG"]]}))
    assert (counts(across), counts(across["overlap"])) == ((0, 1, 2), (1, 1, 2))


@pytest.mark.parametrize(
    ("sentences", "mentions"),
    [
        ([GOLD[0], "Lima-based/O Orbis/B-ORG grew/O"], ["p.conll, line 8", "Orbis", "Orbit"]),
        (GOLD[:1], ["gold.conll, line 8", "p.conll ends before 'Lima-based"]),
        ([*GOLD, "More/O"], ["p.conll, line 12", "gold.conll ends before 'More'"]),
    ],
)
def test_other_text_is_refused(gold, sentences, mentions):
    write_corpus(Path("p.conll"), sentences)
    assert_refused(ner("score", gold, "p.conll"), *mentions)


def test_texts_without_predictions_count_and_unlabelled_ones_do_not():
    texts = [f"Ana left {n}" for n in range(200)]
    write_records("gold.jsonl", *({"text": t, "label": [[0, 3, "PER"]]} for t in texts[:190]))
    found = ({"text": t, "label": [[0, 3, "PER"]] * (n < 20)} for n, t in enumerate(texts))
    write_records("p.jsonl", *reversed(list(found)))
    assert counts(scores("gold.jsonl", "p.jsonl")) == (20, 20, 190)
    assert "left out 10 text(s)" in ner("score", "gold.jsonl", "p.jsonl").stderr


def test_nested_spans_count_on_both_sides():
    record = {"text": "Bank of Japan", "label": [[0, 13, "ORG"], [8, 13, "LOC"]]}
    found = scores(write_records("a.jsonl", record), "a.jsonl")
    assert (counts(found), found["accuracy"], found["errors"]["worst"]) == ((2, 2, 2), 1, [])


def test_map(gold):
    write_corpus(Path("p.conll"), [each.replace("PER", "person") for each in GOLD])
    assert counts(scores(gold, "p.conll")) == (1, 2, 2)
    assert counts(scores(gold, "p.conll", "--map", "PER=person")) == (2, 2, 2)
    assert counts(scores(gold, "p.conll", "--map", "person=PER", "--map", "ORG=")) == (1, 1, 1)
    assert "nowhere: pre" in ner("score", gold, "p.conll", "--map", "PRE=person").stderr
    assert_refused(ner("score", gold, "p.conll", "--map", "PER"), "OLD=NEW")


def test_two_files_are_compared(sample_run):
    test, predictions = SAMPLE / "test.conll", sample_run / "predictions/test.conll"
    found = scores(test, predictions, test)
    assert 0.3 < found["first"]["f1"] < 1
    assert found["difference"]["f1"] == pytest.approx(1 - found["first"]["f1"])
    assert ner("score", test, predictions, test).stdout.splitlines()[3].endswith("better")
    assert scores(test, predictions, predictions)["difference"]["within_noise"]


def test_bad_files(gold):
    entity = {"start": 0, "end": 99, "label": "PER", "confidence": 0.5}
    write_records("p.jsonl", {"text": "a", "entities": []}, {"text": "b", "entities": [entity]})
    assert_refused(ner("score", gold, "p.jsonl"), "p.jsonl, line 2")
    Path("bare.txt").write_text("Ana\nRuiz\n")
    assert_refused(ner("score", gold, "bare.txt"), "bare.txt", "no predictions")
    assert_refused(ner("score", gold, "absent"), "absent")


def test_score_imports_nothing_slow(gold):
    command = [sys.executable, "-X", "importtime", COMMAND[1], "score", gold, gold]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "F1 100.00" in result.stdout
    assert not any(f" {name}\n" in result.stderr for name in ("torch", "onnxruntime", "scipy"))
