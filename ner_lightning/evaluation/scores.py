"""Token accuracy, and entity precision, recall and F1 as conlleval defines them."""

import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ner_lightning.text.document import Sentence
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Span, outermost


def entity_scores(correct: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "f1": 2 * correct / max(predicted + gold, 1),
        "precision": correct / max(predicted, 1),
        "recall": correct / max(gold, 1),
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }


@dataclass
class Tally:
    """Counts of tokens, and of entities by type."""

    tokens: int = 0
    correct_tokens: int = 0
    correct: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    gold: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, sentences: Iterable[Sentence], predicted: Iterable[Sequence[Span]]) -> "Tally":
        tally = cls()
        for sentence, spans in zip(sentences, predicted, strict=True):
            tally.add(sentence, spans)
        return tally

    def add(self, sentence: Sentence, predicted: Sequence[Span]) -> None:
        gold, length = sentence.gold, len(sentence.tokens)
        predicted = list(filter(sentence.can_judge, predicted))
        for span in gold:
            self.gold[span.label] += 1
        wanted = set(gold)
        for span in predicted:
            self.predicted[span.label] += 1
            self.correct[span.label] += span in wanted
        self.tokens += length
        if predicted == gold:
            self.correct_tokens += length
        else:
            tags = (
                to_tags(outermost([s for s in gold if s.start < s.end]), length),
                to_tags(outermost(predicted), length),
            )
            self.correct_tokens += sum(map(operator.eq, *tags))

    def totals(self) -> tuple[int, int, int]:
        return self.correct.total(), self.predicted.total(), self.gold.total()

    def scores(self) -> dict[str, Any]:
        return {
            **entity_scores(*self.totals()),
            "accuracy": self.correct_tokens / max(self.tokens, 1),
            "tokens": self.tokens,
            "types": {
                name: entity_scores(self.correct[name], self.predicted[name], self.gold[name])
                for name in sorted(self.gold | self.predicted)
            },
        }
