import random
import re

import numpy as np
import pytest
from nervaluate import Evaluator
from seqeval import metrics

from ner_lightning.evaluation.evaluation import Evaluation
from ner_lightning.evaluation.mistakes import phrase_checksum
from ner_lightning.evaluation.score_tables import tables
from ner_lightning.evaluation.significance import paired_difference
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.schemes import from_tags
from ner_lightning.text.spans import Span
from tests.tiny import real_corpus


def scores_of(sentences, predicted, seen=None):
    corpus = Corpus("gold", [Document(sentences)])
    confidences = np.full(sum(map(len, predicted)), np.nan)
    return Evaluation(corpus, corpus, predicted, confidences, seen).scores()


def scores_of_tags(gold, predicted):
    sentences = [Sentence(tags, from_tags(tags)) for tags in gold]
    return scores_of(sentences, list(map(from_tags, predicted)))


def test_scores_reproduce_conllevals_report():
    folder = real_corpus("conlleval")
    blocks = (folder / "output.txt").read_text().strip().split("\n\n")
    sentences = [[row.split() for row in block.splitlines()] for block in blocks]
    scores = scores_of_tags(*([[row[i] for row in rows] for rows in sentences] for i in (2, 3)))

    def rates(own):
        return [f"{100 * own[key]:.2f}" for key in ("precision", "recall", "f1")]

    ours = [scores[key] for key in ("tokens", "gold", "predicted", "correct")]
    ours += rates(scores)
    for name, own in scores["types"].items():
        ours += [name, *rates(own), own["predicted"]]
    theirs = re.findall(r"(?<!FB)\d+(?:\.\d+)?|[A-Z]{2,}(?=:)", (folder / "report.txt").read_text())
    del theirs[4]  # its accuracy compares ill-formed tags as written; ours are well-formed
    assert list(map(str, ours)) == theirs


def test_scores_agree_with_seqeval_on_random_sequences():
    chance, tags = random.Random(0), ["O", "O", "B-A", "I-A", "B-b-c", "I-b-c"]
    for _ in range(50):
        gold = [chance.choices(tags, k=chance.randint(1, 8)) for _ in range(8)]
        predicted = [[t if chance.random() < 0.7 else chance.choice(tags) for t in s] for s in gold]
        scores = scores_of_tags(gold, predicted)
        for name in ("precision", "recall", "f1"):
            assert scores[name] == pytest.approx(getattr(metrics, f"{name}_score")(gold, predicted))


def test_looser_measures_agree_with_nervaluate_on_random_sequences():
    chance, tags = random.Random(0), ["O", "B-A", "I-A", "I-A", "B-B", "I-B"]

    def draw():
        return [from_tags(chance.choices(tags, k=12)) for _ in range(5)]

    def as_dicts(sentences):
        return [[{"start": a, "end": b - 1, "label": t} for a, b, t in s] for s in sentences]

    for _ in range(100):
        gold, predicted = draw(), draw()
        ours = scores_of([Sentence(["a"] * 12, spans) for spans in gold], predicted)
        theirs = Evaluator(as_dicts(gold), as_dicts(predicted), ["A", "B"], "dict").evaluate()
        for our_name, their_name in {"boundaries": "exact", "overlap": "ent_type"}.items():
            found = theirs["overall"][their_name]
            assert [ours[our_name][key] for key in ("correct", "predicted", "gold")] == [
                found.correct,
                found.actual,
                found.possible,
            ]


def test_each_kind_of_mistake():
    gold = [Span(0, 1, "A"), Span(1, 2, "A"), Span(2, 4, "B"), Span(5, 6, "B")]
    predicted = [Span(0, 1, "A"), Span(1, 2, "B"), Span(3, 5, "B"), Span(6, 7, "A")]
    seen = np.array([phrase_checksum("a")])
    found = scores_of([Sentence(list("abcdefg"), gold, 7)], [predicted], seen)["errors"]
    assert [found[k] for k in ("wrong_type", "wrong_boundary", "missed", "spurious")] == [1] * 4
    assert found["confusion"] == {
        "A": {"A": 1, "B": 1},
        "B": {"B": 1, "(none)": 1},
        "(none)": {"A": 1},
    }
    assert (found["seen"]["f1"], found["unseen"]["f1"], found["unseen"]["gold"]) == (1, 0, 3)
    assert (found["worst"][0]["line"], found["worst"][0]["mistakes"]) == (7, 4)


def simulate(random, seeds, seed_spread, gap=0.0, sentences=200):
    """Two systems' runs. Sentences differ in difficulty, for each system in its own way too."""
    gold, difficulty = random.poisson(2, sentences), random.normal(0, 1, sentences)
    for advantage in (gap, 0):
        skill = 1.5 + advantage - difficulty + random.normal(0, 0.5, sentences)
        skill = skill + random.normal(0, seed_spread, (seeds, 1))
        correct = random.binomial(gold, 1 / (1 + np.exp(-skill)))
        predicted = correct + random.binomial(gold - correct, 0.7)
        yield np.stack(np.broadcast_arrays(correct, predicted, gold), axis=2)


@pytest.mark.parametrize(("seeds", "seed_spread"), [(1, 0), (3, 0), (3, 0.15), (3, 0.5), (5, 0.3)])
def test_equal_systems_are_called_different_about_one_time_in_twenty(seeds, seed_spread):
    random = np.random.default_rng(0)
    trials = [paired_difference(*simulate(random, seeds, seed_spread), 200) for _ in range(600)]
    assert 0.025 <= np.mean([not each.is_noise for each in trials]) <= 0.08


def test_a_real_gap_is_found():
    random = np.random.default_rng(0)
    assert all(paired_difference(*simulate(random, 3, 0.05, 1), 200).low > 0 for _ in range(20))


def test_inner_entities_are_scored_apart_where_there_are_any():
    outer, first, last, flat = Span(0, 3, "A"), Span(0, 1, "B"), Span(2, 3, "B"), Span(4, 6, "B")
    crossing, same_edges = Span(5, 7, "A"), Span(4, 6, "A")
    gold = [first, outer, last, flat, same_edges, crossing]
    predicted = [outer, Span(1, 2, "B"), last, Span(2, 4, "B"), flat]
    found = scores_of([Sentence(list("abcdefg"), gold)], [predicted])
    assert [found["inner"][key] for key in ("correct", "predicted", "gold")] == [1, 2, 2]
    assert [found["outer"][key] for key in ("correct", "predicted", "gold")] == [2, 3, 4]
    assert tables(found)["Entities"][-1][:3] == ["all inner", "50.00", "50.00"]

    found = scores_of([Sentence(list("abcdefg"), [outer, flat, crossing])], [predicted])
    assert not found.keys() & {"inner", "outer"}
    assert tables(found)["Entities"][-1][0] == "all"
