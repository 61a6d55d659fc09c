"""Rules beside a model, and thresholds by type."""

import json
import pickle
from pathlib import Path

import pytest

from ner_lightning import NerError, Redactor, Tagger
from ner_lightning.formats.rules import read_rules
from ner_lightning.recognizers import rules as rule_recognizers
from ner_lightning.recognizers.rules import Merged, Rules
from tests.test_recognizers import Patterns
from tests.tiny import SAMPLE, assert_refused, ner, train, write_corpus

RULES = """[TICKET]
regex = 'TK-\\d{4}'

[PRODUCT]
phrases = ["zorvex pro", "Zorvex", "北京烤鸭"]
"""


def write(content=RULES, name="rules.toml"):
    Path(name).write_text(content, "utf-8")
    return name


def found(recognizer, text):
    return [each[:2] for each in recognizer.tag(text)]


def test_rules_match_whatever_the_typography():
    rules = Rules(read_rules(write("\ufeff" + RULES.replace("\n", "\r\n"))))
    tickets = ["TK-1234", "ＴＫ－１２３４", "T\u200bK\u20111234"]
    products = ["ZORVEX\n Pro", "Zor\xadvex", "Zor-\nvex\xa0pro", "北京烤鸭"]
    text = "吃，".join([*tickets, *products, "zorvexian TK-12"])
    assert found(rules, text) == [(t, "TICKET") for t in tickets] + [
        (p, "PRODUCT") for p in products
    ]
    assert found(Rules(read_rules(write("[A]\nregex = '（\\w）| ?x* ?'"))), "甲（乙） x ") == [
        ("（乙）", "A"),
        ("x", "A"),
    ]


def test_a_rule_wins_and_redaction_hides_the_loser_too():
    content = "[ORG]\nphrases = ['oslo steel']\n[A]\nregex = ['Steel Works', 'Works hired']"
    merged = Merged(Patterns(), read_rules(write(content)))
    assert merged.types == ["loc", "org", "A"]
    wanted = [("Oslo Steel", "org"), ("Works hired", "A"), ("Lima", "loc")]
    assert found(merged, "Oslo Steel Works hired in Lima") == wanted
    assert found(merged, "Oslo Steel Works") == wanted[:1]
    assert Redactor(merged).redact("the Oslo Steel Works shut") == "the [org] shut"


@pytest.mark.parametrize(
    ("content", "line", "mention"),
    [
        ("[A]\nregex = 'a'\n[B]\nregex = [\n 'b',\n 'TK-(\\d',\n]", 6, "missing )"),
        ('[A]\n\nregex = "TK-\\d"', 3, "single quotes"),
        ('[A]\nregex = "\\bTK"', 2, "backspace"),
        ("[A]\nregex = '((a{999}){999}){999}'", 2, "repeats too often"),
        ("[A]\nphrases = ['a']\npattern = 'a'", 3, "'pattern'"),
        ("[A]\nphrases = ['a', 1]", 2, "quotes"),
        ("[A]\nphrases = ['']", 2, "empty"),
        ("# a remark\nregex = 'a'", 2, "[TYPE]"),
        ("['A B']\nregex = 'a'", 1, "one word"),
    ],
)
def test_a_bad_rule_gets_its_file_and_line(sample_run, content, line, mention):
    result = ner("tag", sample_run, write("text", "a.txt"), "--rules", write(content))
    assert_refused(result, f"rules.toml, line {line}: ", mention)


def test_a_pattern_that_would_hang_stops_redaction(sample_run, monkeypatch):
    monkeypatch.setattr(rule_recognizers, "_SECONDS", 0.05)
    rules, text = write("\n[A]\nregex = '(a|aa)+$'"), write("a" * 200 + "!", "a.txt")
    result = ner("redact", sample_run, text, "--rules", rules, "--output", "b.txt")
    assert_refused(result, "rules.toml, line 3", "too long")
    assert not Path("b.txt").exists()


def test_stored_rules_count_in_the_scores_and_in_every_call(tmp_path, tiny):
    dev = write_corpus(tmp_path / "dev.conll", ["see/O TK-1234/B-TICKET now/O"])
    settings = [tiny[0], *tiny[2:], f"data.dev={dev}", "trainer.max_epochs=1"]
    assert_refused(ner("train", *settings, f"data.rules={write('[A]')}"), "rules.toml, line 1")
    metrics = train(tmp_path / "run", *settings, f"data.rules={write()}")
    assert metrics["dev"]["types"]["TICKET"]["f1"] == 1
    Path("rules.toml").unlink()
    train(tmp_path / "next", *settings[:1], "init_from=run", "trainer.max_epochs=1")
    more = write("[CODE]\nregex = 'X\\d'", "more.toml")
    tagger = pickle.loads(pickle.dumps(Tagger.load("next", rules=more)))
    assert {("TK-1234", "TICKET"), ("X1", "CODE")} <= set(found(tagger, "see TK-1234 and X1"))
    tags = tagger.tag_tokens([["zorvex", "pro"], [], ["#TK-1234"]], document=True)
    assert tags == [["B-PRODUCT", "I-PRODUCT"], [], ["B-TICKET"]]
    assert list(tagger.tag_documents([[["X1"]]])) == [[[(0, 1, "CODE", 1)]]]
    assert Redactor(tagger).redact("TK-1234") == "[TICKET]"
    assert not any(str(tmp_path).encode() in f.read_bytes() for f in Path("run/model").iterdir())


def test_rules_can_be_added_when_scoring(sample_run):
    gold = write_corpus(Path("a.conll"), ["see/O TK-1234/B-TICKET now/O"])
    scores = json.loads(ner("evaluate", sample_run, gold, "--rules", write(), "--json").stdout)
    assert scores["types"]["TICKET"]["f1"] == 1


def test_a_threshold_may_differ_by_type(sample_run, tagger):
    text = " ".join(line.split()[0] for line in (SAMPLE / "dev.conll").open() if line.strip())
    every = tagger.tag(text)
    wanted = [each for each in every if each.confidence >= {"PER": 0.99}.get(each.label, 0)]
    assert tagger.tag(text, {"per": 0.99}) == wanted != every
    with pytest.raises(NerError, match="choose from"):
        tagger.tag(text, {"PERSON": 0.5})
    flags = ["--threshold", 1, "--threshold", "LOC=0"]
    tagged = json.loads(ner("tag", sample_run, write(text, "a.txt"), *flags).stdout)
    assert {each["label"] for each in tagged["entities"]} == {"LOC"}
    scores = json.loads(ner("evaluate", sample_run, SAMPLE / "dev.conll", "--json", *flags).stdout)
    assert scores["predicted"] == scores["types"]["LOC"]["predicted"] > 0
    assert_refused(ner("tag", sample_run, "a.txt", "--threshold", "LOC=high"), "0 to 1")
