"""Redaction hides for recall, with any recognizer."""

import json
import re
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest

from ner_lightning import Entity, NerError, Recognizer, Redactor, Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.recognizers.renamed import renamed
from ner_lightning.search.recall import RecallData, choose_threshold
from ner_lightning.text.checksums import checksums
from tests.tiny import ROOT, SAMPLE, assert_refused, ner, train


class Cues(Recognizer):
    """Finds a person after `Dr`, a place after `near` and a firm after `by`. It has a doubt about
    the word `zib`."""

    types = ("LOC", "ORG", "PER")
    recall_data = replace(
        RecallData.empty(), ordinary_words=np.array(checksums(["dr", "will", "de", "the", "bank"]))
    )

    def annotate(self, documents):
        labels = {"Dr": "PER", "near": "LOC", "by": "ORG"}
        for document in documents:
            found = re.finditer(r"\b(Dr|near|by) ([^,;]+)", document.text)
            yield [Entity(m[2], labels[m[1]], *m.span(2), 0.9) for m in found]

    def marginals(self, documents):
        for document in documents:
            found = next(super().marginals([document]))
            for i, (start, end) in enumerate(found.offsets):
                if document.text[start:end].lower() == "zib":
                    found.in_entity[i] = max(found.in_entity[i], 0.005)
            yield found


def redact(text, **options):
    return Redactor(Cues(), **options).redact(text)


def test_a_doubtful_token_is_hidden_unless_the_aim_is_low():
    assert redact("see zib now") == "see [REDACTED] now"
    assert redact("see zib now", recall=0.9) == "see zib now"
    assert redact("see ZIB now", recall=0.9) == "see [REDACTED] now"  # its capital counts


def test_an_unknown_word_that_looks_like_a_name_is_hidden_whatever_the_model_says():
    assert redact("This is Colin at the Bank, OK") == "This is [REDACTED] at the Bank, OK"


class Unsure(Cues):
    """With a faint doubt about `Bank`, and a greater one about three short tokens."""

    def marginals(self, documents):
        doubts = {"Bank": 1e-4, "de": 0.005, "(": 0.005, "王": 0.005}
        for document in documents:
            found = next(super().marginals([document]))
            for i, (start, end) in enumerate(found.offsets):
                found.in_entity[i] += doubts.get(document.text[start:end], 0)
            yield found


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("at the Bank of the Colin", "at the [REDACTED]"),
        ("at the Bank of\nthe Colin", "at the Bank of\nthe [REDACTED]"),
        ("at the Bank, the Colin", "at the Bank, the [REDACTED]"),
        ("The man met Colin", "The man met [REDACTED]"),
        ("go de zib de zib now", "go de [REDACTED] now"),
        ("now ( see 王 now", "now ( see [REDACTED] now"),
    ],
)
def test_a_title_shares_its_doubt_and_a_short_word_is_hidden_only_as_a_link(text, wanted):
    assert Redactor(Unsure()).redact(text) == wanted


@pytest.mark.parametrize(
    ("name", "later", "wanted"),
    [
        ("Ana de Ruíz", "Ana de Ruíz", "[PER]"),
        ("Ana de Ruíz", "RUIZ's de ruíz_7 ruízo", "[PER]'s de [PER]_7 ruízo"),
        ("Ana de Ruíz", "Ru\u200bi\u0301z Ｒｕｉｚ 𝐀𝐧𝐚 Ru-\níz", "[PER] [PER] [PER] [PER]"),
        ("Ｓoﬁ\xada", "Sofia", "[PER]"),
        ("Will Li", "Will will, Li li", "[PER] will, [PER] li"),
        ("王伟", "他说王伟来了，王子", "他说[PER]来了，王子"),
        ("山田 太郎", "太郎さん", "[PER]さん"),
    ],
)
def test_a_name_and_its_distinctive_parts_are_hidden_throughout(name, later, wanted):
    assert redact(f"{later}; Dr {name}; {later}") == f"{wanted}; Dr [PER]; {wanted}"


def test_a_record_is_one_document_and_the_next_is_another():
    records = [["Ruiz rang", "", "Dr Ana Ruiz"], [], ["Ruiz rang"]]
    wanted = [["[PER-1] rang", "", "Dr [PER-1]"], [], ["Ruiz rang"]]
    assert list(Redactor(Cues(), replace="numbered").redact_many(records)) == wanted
    endless = Redactor(Cues()).redact_many([f"Dr Bo, {n}"] for n in count())
    assert list(islice(endless, 2)) == [["Dr [PER], 0"], ["Dr [PER], 1"]]


IDENTIFIERS = {
    "EMAIL": ["o'neil.b+x@mail.example.org", "ünal@example.de", "a\u200bb＠exam\xadple．org"],
    "IP": ["192.0.2.17", "2001:db8::8a2e:370:7334", "::ffff:192.0.2.1", "192.000.002.017"],
    "PHONE": [
        *("+44 (0)20 7946 0958", "(415) 555-2671", "1-415-555-2671 x12", "020 7946 0958"),
        *("+33 6 12 34 56 78", "＋８１ ３ １２３４ ５６７８", "415\u2011555\u20112671"),
        *("415\xa0555\xa02671", "٤١٥٥٥٥٢٦٧١"),
    ],
    "CARD": ["4111 1111 1111 1111", "3782-822463-10005", "41111\u206011111111111"],
    "IBAN": ["GB82 WEST 1234 5698 7654 32", "de89370400440532013000", "NL91 ABNA 0417 1643 00"],
    "NUMBER": ["4111 1111 1111 1112", "078-05-1120", "555-0123", "X1234567L", "31926819"],
}


@pytest.mark.parametrize("label", IDENTIFIERS)
def test_identifiers_are_hidden_without_the_model(label):
    for each in IDENTIFIERS[label]:
        for frame in ("use {} now", "use: {}.", "请用{}，谢谢", "(or {})"):
            assert redact(frame.format(each)) == frame.format(f"[{label}]")


def test_other_numbers_stay():
    text = (
        "On 2020-01-15 12:30:45 or 15.01.2020 - 16.01.2020 or (1990-2000), 3.14159265 of "
        "1,234,567 or 2.500.000 won 3 2 1 0 5 2 7 at @home, std::add"
    )
    assert redact(text) == text


def test_endless_near_misses_are_got_through():
    for piece in ("1 ", "a.", "a@", "AB12 ", "1:", "\u200b", "e\u0301", " "):
        assert redact("Dr Bo, " + piece * 5000).startswith("Dr [PER],")


def test_a_number_stays_with_its_person_and_a_mask_keeps_offsets():
    text = "Dr Ana Ruiz, Dr Bo Lund, near Lima, LUND, Dr Ruiz, Dr Eva Lund, Bo; "
    text += "a@x.org b@x.org A@x.org"
    assert redact(text, replace="numbered") == (
        "Dr [PER-1], Dr [PER-2], near [LOC-1], [PER-3], Dr [PER-1], Dr [PER-4], [PER-2]; "
        "[EMAIL-1] [EMAIL-2] [EMAIL-1]"
    )
    assert redact("Dr Ana Ru\u200biz, zib!", replace="mask") == "Dr █████████, ███!"


def test_kept_types_stay_but_hide_nothing_else_inside_them():
    text = "near Zib, by Ruiz Bank 415-555-2671, Dr Ruiz, Dr a@x.org"
    assert redact(text, keep=["loc", "ORG", "EMAIL"]) == (
        "near Zib, by [PER] Bank [PHONE], Dr [PER], Dr a@x.org"
    )
    for options in ({"keep": ["PERSON"]}, {"recall": 99}, {"replace": "stars"}):
        with pytest.raises(NerError):
            Redactor(Cues(), **options)


def test_the_threshold_holds_its_recall_where_entities_fail_together():
    """Each document's entities have nearly one score, and a threshold t misses the share t."""
    random, documents = np.random.default_rng(0), np.arange(400).repeat(20)
    draws = [random.random(400)[documents] + 1e-6 * random.random(8000) for _ in range(200)]
    found = [choose_threshold(scores, documents, 0.95) for scores in draws]
    assert all(each.is_measured for each in found)
    thresholds = np.array([each.threshold for each in found])
    assert (thresholds > 0.05).mean() < 0.05
    assert thresholds.mean() > 0.025
    apart = [choose_threshold(scores, np.arange(8000), 0.95).threshold for scores in draws]
    assert (np.array(apart) > 0.05).mean() > 0.2


def test_a_small_dev_can_lower_the_cautious_threshold_but_never_raise_it():
    cautious = choose_threshold(np.zeros(0), np.zeros(0), 0.99)
    assert not cautious.is_measured
    assert choose_threshold(np.ones(100), np.arange(100), 0.99) == cautious
    assert choose_threshold(np.ones(9000), np.arange(9000) % 3, 0.99) == cautious
    hard = np.array([1e-5] * 20 + [1] * 80)
    assert choose_threshold(hard, np.arange(100), 0.99) == (1e-5, False)
    assert choose_threshold(np.ones(9000), np.arange(9000), 0.99) == (pytest.approx(0.05), True)


def test_the_stored_figures_are_what_redaction_does_on_dev(sample_run, tagger):
    redactor, dev = Redactor(tagger, 0.8, "mask"), read_corpus(SAMPLE / "dev.conll")
    assert redactor.is_measured
    result = ner("evaluate", sample_run, dev.source, "--redaction", "--recall", 0.8, "--json")
    found = json.loads(result.stdout)
    assert redactor.notes[0] in result.stderr
    assert found["hidden"] >= 0.8
    assert found["entities"] == dev.type_counts.total()
    hidden = re.search(r"hides (\d+) of (\d+) ", result.stderr)
    assert int(hidden[1]) / int(hidden[2]) == pytest.approx(found["hidden"], abs=0.02)


def test_evaluate_lists_the_leaks_that_every_way_of_redacting_leaves(sample_run, tagger):
    text = "they paid the bill to a.b@example.org and left"
    spans = [[0, 9, "PER"], [22, 37, "MAIL"], [22, 46, "LOC"]]
    Path("a.jsonl").write_text(json.dumps({"text": text, "label": spans}))
    Path("a.txt").write_text(text + "\n")
    flags = ["--recall", 0.5, "--keep", "PER"]
    wanted = "they paid the bill to [EMAIL] and left"
    assert tagger.redact(text, 0.5, keep=["PER"]) == wanted
    assert ner("redact", sample_run, "a.txt", *flags).stdout == wanted + "\n"
    assert ner("tag", sample_run, "a.txt", "--to", "redacted", *flags).stdout == wanted + "\n"
    report = ner("evaluate", sample_run, "a.jsonl", "--redaction", *flags).stdout
    assert re.search(r"all +50.00 +1 +2\n", report)
    assert "█" * 15 + " and left" in report
    assert "Other tokens hidden: 0.00% of 3" in report
    assert_refused(
        ner("tag", sample_run, "a.txt", "--to", "redacted", "--threshold", 0.5), "recall"
    )


def test_what_was_not_measured_is_said(tmp_path, tiny):
    train(tmp_path / "run", *tiny, "trainer.max_epochs=1")  # its dev is its train
    for run in ("run", ROOT / "tests/tagging/saved/format-2"):
        with pytest.warns(UserWarning, match="no measured recall"):
            assert "@" not in Tagger.load(run).redact("write to bo@example.org")


def test_a_kept_or_dropped_type_does_not_count_towards_the_recall():
    recognizer = Cues()
    types = np.array([0] * 9500 + [2] * 500)
    scores = np.where(np.arange(10_000) < 9980, 1, 1e-4)
    recognizer.recall_data = replace(
        RecallData.empty(), scores=scores, documents=np.arange(10_000), types=types
    )
    assert Redactor(recognizer).threshold > 0.01
    assert Redactor(recognizer, keep=["LOC"]).threshold == 1e-4
    assert Redactor(renamed(recognizer, ["LOC="], "--map")).threshold == 1e-4
