"""Tagging words with a model that reads characters."""

from collections.abc import Sequence

from ner_lightning.tagging.results import ScoredSpan
from ner_lightning.text.document import Tokens
from ner_lightning.text.splitter import Splitter


def spell_out(tokens: Tokens, splitter: Splitter) -> tuple[Tokens, Sequence[int]]:
    """A sentence as the model reads it, and the given token that each character came from."""
    if len(tokens) and tokens[0].startswith(" "):  # the splitter's own tokens
        return tokens, range(len(tokens))
    pairs = [
        (character, number)
        for number, token in enumerate(tokens)
        for sentence in splitter.split(token)
        for character in sentence
    ]
    return [character for character, _ in pairs], [number for _, number in pairs]


def widen(spans: Sequence[ScoredSpan], owners: Sequence[int]) -> list[ScoredSpan]:
    """Spans over characters as spans over whole tokens. Of two spans that are apart, the first
    takes a token that they share."""
    widened: dict[tuple[int, int, str], ScoredSpan] = {}
    reached = taken = 0  # in characters and in tokens
    for span in spans:
        start, end = owners[span.start], owners[span.end - 1] + 1
        start = max(start, taken) if span.start >= reached else start
        if start < end:
            widened.setdefault((start, end, span.label), span._replace(start=start, end=end))
            reached, taken = max(reached, span.end), max(taken, end)
    return sorted(widened.values())
