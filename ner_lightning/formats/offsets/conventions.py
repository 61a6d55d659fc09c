"""The ways in which tools count characters, and offsets turned into code points."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from itertools import combinations

from ner_lightning.errors import quote
from ner_lightning.formats.offsets.examples import Convention, Example, WrittenSpan
from ner_lightning.formats.source import BadRecordError
from ner_lightning.text.normalisation import plain_word, without_invisibles
from ner_lightning.text.spans import Offsets, Span, Unknown, in_order

TRAITS = {
    "utf-16": "count UTF-16 units",
    "crlf": "count CR LF as one character",
    "inclusive": "have inclusive ends",
}

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")  # emoji and rare letters
_MISCOUNTED = re.compile(f"{_TWO_UNITS.pattern}|\r\n")


def spelled(convention: Convention) -> str:
    """As the setting `offsets` takes it."""
    return "+".join(sorted(convention)) or "code-points"


def conventions_of(traits: Collection[str]) -> list[Convention]:
    """Every choice among the traits, the simpler first."""
    return [frozenset(c) for size in range(len(traits) + 1) for c in combinations(traits, size)]


def traits_that_matter(text: str) -> Convention:
    """The traits that would move an offset in this text."""
    traits = ["inclusive"]
    if not text.isascii() and _TWO_UNITS.search(text):
        traits.append("utf-16")
    if "\r\n" in text:
        traits.append("crlf")
    return frozenset(traits)


def to_code_points(
    text: str, offsets: Sequence[tuple[int, int] | WrittenSpan], convention: Convention
) -> Offsets:
    past_end = "inclusive" in convention
    if convention <= {"inclusive"}:
        return [(each[0], each[1] + past_end) for each in offsets]
    # From the written offset steps[i] on, shifts[i + 1] must be added.
    steps, shifts = [], [0]
    for match in _MISCOUNTED.finditer(text):
        trait, change = ("crlf", 1) if match[0] == "\r\n" else ("utf-16", -1)
        if trait in convention:
            shifts.append(shifts[-1] + change)
            steps.append(match.end() - shifts[-1])

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(steps, offset)]

    return [(moved(each[0]), moved(each[1] + past_end)) for each in offsets]


def to_utf16(text: str, spans: Sequence[Span]) -> list[Span]:
    """The spans as JavaScript counts, and so Doccano."""
    wide = [match.start() for match in _TWO_UNITS.finditer(text)]
    return [
        Span(start + bisect_left(wide, start), end + bisect_left(wide, end), label)
        for start, end, label in spans
    ]


def is_quote_of(quoted: str, covered: str) -> bool:
    """Label Studio quotes a line break as a backslash and an n."""
    return quoted == covered or quoted.replace("\\n", " ").split() == covered.split()


def place(example: Example, convention: Convention) -> tuple[list[Span], Offsets, list[Unknown]]:
    """The example's spans, tokens and unknown stretches, in code points and inside the text."""
    text = example.text
    if example.convention is not None:
        convention = example.convention
    offsets = to_code_points(text, example.spans, convention)
    spans = [
        _checked(text, span, start, end)
        for span, (start, end) in zip(example.spans, offsets, strict=True)
    ]
    tokens = to_code_points(text, example.tokens, convention) if example.tokens else []
    if tokens and not _cover(text, tokens):
        tokens = list(example.tokens)  # a tokeniser need not count as the annotation tool does
        if not _cover(text, tokens):
            problem = "the tokens do not cover the text in order"
            raise BadRecordError(problem, "remove 'tokens' to split it anew", line=example.line)
    unknowns = _unknowns(example, spans) if example.partial or example.unknown else []
    return in_order(spans), tokens, unknowns


def _unknowns(example: Example, spans: list[Span]) -> list[Unknown]:
    """What is unknown, in order and outside the spans."""
    is_unknown = bytearray([example.partial]) * len(example.text)  # a flag for each character
    for start, end in example.unknown:
        is_unknown[start:end] = b"\x01" * (end - start)
    for start, end, _ in spans:
        is_unknown[start:end] = bytes(end - start)
    return [Unknown(*run.span()) for run in re.finditer(b"\x01+", is_unknown)]


def _checked(text: str, span: WrittenSpan, start: int, end: int) -> Span:
    """The span without white space or invisible characters at its edges."""
    covered = text[start:end]
    if not 0 <= start < end <= len(text):
        problem = f"is empty or not within the {len(text)} characters of {quote(text)}"
    elif span.quoted is not None and not is_quote_of(span.quoted, covered):
        problem = f"covers {quote(covered)}, not {quote(span.quoted)}"
    elif covered[0].isalnum() and covered[-1].isalnum():
        return Span(start, end, span.label)
    elif _is_blank(covered):
        problem = "holds only white space or invisible characters"
    else:
        while _is_blank(text[start]):
            start += 1
        # A joiner after a letter of Persian or Malayalam is spelling, and stays in its token.
        while _is_blank(text[end - 1]) and not _ends_in_joiner(text[end - 2 : end]):
            end -= 1
        return Span(start, end, span.label)
    raise BadRecordError(f"span {quote(list(span[:3]))} {problem}", "mend it", line=span.line)


def _is_blank(text: str) -> bool:
    return not without_invisibles(text).strip()


def _ends_in_joiner(pair: str) -> bool:
    return pair.endswith(("\u200c", "\u200d")) and not _is_blank(pair) and plain_word(pair) == pair


def _cover(text: str, tokens: Offsets) -> bool:
    reached = 0
    for start, end in tokens:
        if not reached <= start < end <= len(text) or not _is_blank(text[reached:start]):
            return False
        reached = end
    return _is_blank(text[reached:])
