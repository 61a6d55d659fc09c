"""Simulate labelling in rounds: `ner suggest` against random choice, at equal numbers of tokens.

python -m benchmarks.suggest TRAIN HELD_OUT model=fast trainer.max_epochs=10

TRAIN is the pool, whose labels stand in for the annotator. Both ways start from the same random
sentences. Each model is trained from scratch, holds nothing out, and is scored on HELD_OUT.
"""

import argparse
import contextlib
import io
import random
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import ner_lightning
from ner_lightning.evaluation.counts import count_totals, overall_scores
from ner_lightning.formats.read import read_corpus
from ner_lightning.labelling.known_texts import KnownTexts
from ner_lightning.labelling.suggest import suggest
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.schemes import from_tags, to_tags


def up_to(budget: int, labelled: list[Sentence], offered: Iterable[Sentence]) -> list[Sentence]:
    """Label the offered sentences in order, until `budget` tokens are labelled in all."""
    labelled, tokens = list(labelled), sum(len(each.tokens) for each in labelled)
    for sentence in offered:
        if tokens >= budget:
            break
        labelled.append(sentence)
        tokens += len(sentence.tokens)
    return labelled


def train(labelled: list[Sentence], overrides: list[str]) -> ner_lightning.Tagger:
    records = [{"tokens": s.tokens, "ner_tags": to_tags(s.spans, len(s.tokens))} for s in labelled]
    quiet = io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
    ):
        settings = ["data.dev_fraction=0", "logger=none", *overrides]
        return ner_lightning.train(settings, train=records, path=Path(folder, "run")).tagger


def f1(tagger: ner_lightning.Tagger, held_out: Corpus) -> float:
    tags = tagger.tag_tokens(sentence.tokens for sentence in held_out.sentences)
    return 100 * overall_scores(count_totals(held_out.sentences, map(from_tags, tags)))["f1"]


def simulate(
    pool: list[Sentence], held_out: Corpus, budgets: list[int], overrides: list[str]
) -> tuple[list[float], list[float]]:
    """F1 at each budget: by random choice, which is the pool's order, and by suggestion."""
    items = [Document([each]) for each in pool]
    labelled = up_to(budgets[0], [], pool)
    tagger = train(labelled, overrides)
    by_chance, by_suggestion = [f1(tagger, held_out)], [f1(tagger, held_out)]
    for budget in budgets[1:]:
        by_chance.append(f1(train(up_to(budget, [], pool), overrides), held_out))
        known = KnownTexts([Corpus("labelled", [Document(labelled)])])
        offered = (item.sentences[0] for item in suggest(tagger, items, known))
        labelled = up_to(budget, labelled, offered)
        tagger = train(labelled, overrides)
        by_suggestion.append(f1(tagger, held_out))
    return by_chance, by_suggestion


def tokens_to_reach(target: float, budgets: list[int], curve: Iterable[float]) -> float | None:
    """Where the curve first gets there, along straight lines between its points."""
    before = None
    for budget, score in zip(budgets, curve, strict=True):
        if score >= target:
            return np.interp(target, [before[1], score], [before[0], budget]) if before else budget
        before = budget, score
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", metavar="TRAIN")
    parser.add_argument("held_out", metavar="HELD_OUT")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--budgets", type=int, nargs="+", default=[3000, 6000, 9000, 12000])
    flags = parser.parse_args()

    sentences, held_out = read_corpus(flags.train).sentences, read_corpus(flags.held_out)
    curves = []
    print("tokens", *flags.budgets)
    for seed in flags.seeds:
        pool = random.Random(seed).sample(sentences, len(sentences))
        curves.append(simulate(pool, held_out, flags.budgets, [*flags.overrides, f"seed={seed}"]))
        print(f"seed {seed}: random, suggested", *np.round(curves[-1], 2), flush=True)
    by_chance, by_suggestion = np.mean(curves, axis=0)
    print("mean: random, suggested", by_chance.round(2), by_suggestion.round(2))
    needed = tokens_to_reach(by_chance[-1], flags.budgets, by_suggestion)
    if needed is None:
        print("suggestions do not reach the last F1 of random choice")
    else:
        saved = 1 - needed / flags.budgets[-1]
        print(
            f"suggestions reach F1 {by_chance[-1]:.2f} with {needed:,.0f} tokens: {saved:.0%} fewer"
        )
