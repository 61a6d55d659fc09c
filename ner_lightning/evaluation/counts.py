"""Counting hits. Every score is made of three counts: correct, predicted and gold entities."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.text.document import Sentence
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Span, outermost


def count_entities(
    sentences: Sequence[Sentence],
    predicted: Sequence[Sequence[Span]],
    group: Callable[[Sentence, Span], str] = lambda _, span: span.label,
) -> dict[str, Array]:
    """For each group of entities, by default each type, the counts (sentences, 3)."""
    counts: dict[str, Array] = defaultdict(lambda: np.zeros((len(sentences), 3), np.int32))
    for number, (sentence, found) in enumerate(zip(sentences, predicted, strict=True)):
        gold = sentence.gold
        for column, spans in enumerate((set(gold).intersection(found), found, gold)):
            for span in spans:
                counts[group(sentence, span)][number, column] += 1
    return counts


def inner_spans(sentence: Sentence, spans: Iterable[Span]) -> list[Span]:
    """Those that lie inside a longer gold span."""
    ends = [0] * (len(sentence.tokens) + 1)
    for start, end, _ in sentence.gold:
        ends[start + 1] = max(ends[start + 1], end)
    reach = list(accumulate(ends, max))  # the last end of the gold that starts before each token
    return [s for s in spans if reach[s.start] >= s.end or reach[s.start + 1] > s.end]


def count_totals(sentences: Sequence[Sentence], predicted: Iterable[Sequence[Span]]) -> list[int]:
    """Tokens, correctly tagged tokens, and the three counts: what adds up across batches."""
    judged, tokens, wrong = [], 0, 0
    for sentence, spans in zip(sentences, predicted, strict=True):
        judged.append(found := list(filter(sentence.can_judge, spans)))
        tokens += (length := len(sentence.tokens))
        if found != sentence.gold:
            tags = (to_tags(outermost(each), length) for each in (sentence.gold, found))
            wrong += sum(map(operator.ne, *tags, strict=True))
    entities = count_entities(sentences, judged, lambda *_: "all")["all"]
    return [tokens, tokens - wrong, *entities.sum(0).tolist()]


def overall_scores(totals: Sequence[int]) -> dict[str, float]:
    tokens, correct_tokens, *entities = totals
    accuracy = correct_tokens / max(tokens, 1)
    return entity_scores(*entities) | {"accuracy": accuracy, "tokens": tokens}


def entity_scores(correct: int, predicted: int, gold: int) -> dict[str, float]:
    """As conlleval defines them."""
    return {
        "f1": 2 * correct / max(predicted + gold, 1),
        "precision": correct / max(predicted, 1),
        "recall": correct / max(gold, 1),
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }


def same_boundaries(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    """How many predictions have the edges of a gold span, whatever their type."""
    wanted, found = (Counter(span[:2] for span in spans) for spans in (gold, predicted))
    return (wanted & found).total()


def overlapping(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    """How many predictions overlap a gold span of their type.

    From left to right, each prediction uses up one gold span that it overlaps: the nearest of
    its own type, or else the first. So an entity that is found in two halves counts once.
    """
    exact = set(gold).intersection(predicted)
    correct, unused = len(exact), sorted(set(gold) - exact)
    for start, end, label in sorted(set(predicted) - exact):
        touched = [span for span in unused if span.start < end and start < span.end]
        if right_type := [span for span in touched if span.label == label]:
            distances = [abs(span.start - start) + abs(span.end - end) for span in right_type]
            unused.remove(right_type[distances.index(min(distances))])
            correct += 1
        elif touched:
            unused.remove(touched[0])
    return correct


# "exact" and "type" of SemEval 2013, task 9.1. They differ from F1 only in what is correct.
LOOSER = {"boundaries": same_boundaries, "overlap": overlapping}
