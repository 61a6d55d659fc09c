"""Error analysis: what kinds of mistake a tagger makes, and where."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ner_lightning.features.words import canonical
from ner_lightning.text.checksums import checksum
from ner_lightning.text.document import Sentence
from ner_lightning.text.spans import Span

KINDS = ("wrong_type", "wrong_boundary", "missed", "spurious")
NO_ENTITY = "(none)"
WORST = 10  # sentences


def phrase_checksum(phrase: str) -> int:
    """How a model remembers which entities it trained on, without keeping their text."""
    return checksum(canonical(phrase))


def align(gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[tuple[str, str, str]]:
    """(outcome, gold type, predicted type) for each gold span and each spurious prediction.

    A gold span that a prediction overlaps without the same edges has a wrong boundary,
    whatever the type. A prediction is spurious only if it overlaps no gold span.
    """
    covering = {token: span for span in predicted for token in range(span.start, span.end)}
    wanted, found = set(gold), set(predicted)
    touched: set[Span] = set()
    for span in gold:
        if span in found:
            touched.add(span)
            yield "correct", span.label, span.label
            continue
        overlaps = Counter(covering[t] for t in range(span.start, span.end) if t in covering)
        touched.update(overlaps)
        # A nested span is missed, not misplaced, when the span around it was found.
        if wanted.issuperset(overlaps):
            yield "missed", span.label, NO_ENTITY
            continue
        match = overlaps.most_common(1)[0][0]
        kind = "wrong_type" if match[:2] == span[:2] else "wrong_boundary"
        yield kind, span.label, match.label
    yield from (("spurious", NO_ENTITY, span.label) for span in predicted if span not in touched)


def analyse(
    sentences: Sequence[Sentence], predicted: Sequence[Sequence[Span]], worst: int = WORST
) -> dict[str, Any]:
    outcomes: Counter[tuple[str, str, str]] = Counter()
    faults = []
    for sentence, spans in zip(sentences, predicted, strict=True):
        found = list(align(sentence.gold, spans)) if spans or sentence.spans else []
        outcomes.update(found)
        if mistakes := sum(kind != "correct" for kind, *_ in found):
            faults.append((mistakes, sentence, spans))
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, gold_type, predicted_type), count in sorted(outcomes.items()):
        confusion[gold_type][predicted_type] += count
    most_faulty = heapq.nlargest(worst, faults, key=lambda f: (f[0], -len(f[1].tokens)))
    return {
        **{kind: sum(n for key, n in outcomes.items() if key[0] == kind) for kind in KINDS},
        "confusion": {name: dict(row) for name, row in confusion.items()},
        "worst": [
            {
                "line": sentence.line,
                "mistakes": count,
                "tokens": list(sentence.tokens),
                "gold": [list(span) for span in sentence.spans],
                "predicted": [list(span) for span in spans],
            }
            for count, sentence, spans in most_faulty
        ],
    }
