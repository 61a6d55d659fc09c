"""The sentences in which a new model makes mistakes that the old one did not."""

from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Any

from ner_lightning.evaluation.evaluation import Evaluation
from ner_lightning.text.spans import Offsets, Span


def broken_sentences(
    old: Evaluation, new: Evaluation, first: Collection[str] = ()
) -> list[dict[str, Any]]:
    """Those that miss most of the `first` types come first, and then those with most mistakes.
    Spans count in the new model's tokens."""
    before = {
        _placed(span, at)
        for spans, at in zip(old.predicted, _places(old), strict=True)
        for span in spans
    }
    broken = []
    for sentence, spans, at in zip(new.sentences, new.predicted, _places(new), strict=True):
        gold = sentence.gold
        missed = [s for s in sorted({*gold} - {*spans}) if _placed(s, at) in before]
        wrong = [s for s in sorted({*spans} - {*gold}) if _placed(s, at) not in before]
        if missed or wrong:
            shown = {"gold": gold, "predicted": spans, "newly_missed": missed, "newly_wrong": wrong}
            broken.append({"line": sentence.line, "tokens": list(sentence.tokens), **shown})

    def weight(each: dict[str, Any]) -> tuple[int, int, int]:
        urgent = sum(span.label in first for span in each["newly_missed"])
        return urgent, len(each["newly_missed"] + each["newly_wrong"]), -len(each["tokens"])

    return sorted(broken, key=weight, reverse=True)


def _places(result: Evaluation) -> Iterator[Offsets]:
    """Where each sentence's tokens start and end in the whole corpus, not counting white space.
    Two models may have other tokens and sentences, but they agree on these places."""
    place = [0]
    for document in result.corpus.documents:
        place = list(accumulate((not c.isspace() for c in document.text), initial=place[-1]))
        yield from ([(place[start], place[end]) for start, end in own] for own in document.offsets)


def _placed(span: Span, at: Offsets) -> Span:
    return Span(at[span.start][0], at[span.end - 1][1], span.label)
