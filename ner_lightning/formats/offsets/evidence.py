"""Judging from a whole file how its offsets count.

Under the right convention, a span covers the text that it quotes, or else whole words. Each trait
is tried on the spans that it would move, so a few texts with emoji can decide for a large file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from ner_lightning.errors import NerError, advise, bad_line, quote
from ner_lightning.formats.offsets.conventions import (
    TRAITS,
    conventions_of,
    is_quote_of,
    spelled,
    to_code_points,
    traits_that_matter,
)
from ner_lightning.formats.offsets.examples import Convention, Example, WrittenSpan
from ner_lightning.text.phrases import INSIDE_WORD, UNSPACED

# Words are glued together as in "inOslo", and Arabic and Hebrew put particles before a name.
_GLUED = regex.compile(r"(?<=\p{Ll})\p{Lu}")
_TAKES_PREFIXES = regex.compile(r"[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Ethiopic}]")

_FEWEST_CUT = 3  # spans, before a file's offsets are called guesses
_FEWEST_MENDED = 2  # edges; one may be a slip of the mouse
_CLEAR = 5  # a trait holds if it mends this many edges for each that it breaks
_DOUBTFUL = 1 / 3  # and from here up the file is unclear
_SHORT_SHARE = 0.4  # of all spans; inclusive ends leave most spans short, case endings do not


class _Reading(NamedTuple):
    """One span under one convention."""

    phrase: str
    bad_edges: int


@dataclass
class _Evidence:
    """What a trait does to the spans that it moves."""

    moved: int = 0  # spans
    fitting: int = 0  # of those, the ones that then have no bad edge
    mended_spans: int = 0
    mended: int = 0  # edges
    broken: int = 0  # edges
    sample: tuple[int, str, str] = (0, "", "")  # a line; a phrase without the trait, and with it


def judge_offsets(source: str, examples: Sequence[Example], notes: list[str]) -> Convention:
    """The file's convention. `notes` is told what was chosen."""
    examples = [example for example in examples if example.spans]
    matter = [traits_that_matter(example.text) for example in examples]
    traits = [trait for trait in TRAITS if any(trait in own for own in matter)]
    spans = [span for example in examples for span in example.spans]
    as_written = [reading for example in examples for reading in _read(example, frozenset())]
    misfits = sum(reading.bad_edges > 0 for reading in as_written)
    if misfits < _SHORT_SHARE * len(spans):
        traits.remove("inclusive")  # most spans fit as they are
    if not traits:
        return frozenset()
    conventions = conventions_of(traits)  # the simpler wins a tie
    readings: dict[Convention, list[_Reading]] = {convention: [] for convention in conventions}
    for example, own in zip(examples, matter, strict=True):
        for convention in conventions:
            if convention <= own:
                readings[convention] += _read(example, convention)
            else:  # reads as a simpler one, which has had its turn
                readings[convention] += readings[convention & own][-len(example.spans) :]

    # Each trait is switched on and off in the convention that fits best. With inclusive ends,
    # for example, UTF-16 would fit no better than code points until the ends are mended too.
    likeliest = min(conventions, key=lambda c: sum(each.bad_edges for each in readings[c]))
    if misfits > len(spans) / 2:
        _refuse_guesses(source, examples, likeliest)
    chosen = set()
    for trait in traits:
        evidence = _weigh(spans, readings[likeliest - {trait}], readings[likeliest | {trait}])
        line, before, after = evidence.sample
        if trait == "inclusive" and evidence.mended_spans < _SHORT_SHARE * len(spans):
            continue
        if evidence.mended >= max(_FEWEST_MENDED, _CLEAR * evidence.broken):
            chosen.add(trait)
            notes.append(
                f"the offsets {TRAITS[trait]}, which moves {evidence.moved} span(s) "
                f"(line {line}: {quote(after)}, not {quote(before)})"
                + advise("; {} says otherwise", "offsets")
            )
        elif evidence.mended >= max(_FEWEST_MENDED, _DOUBTFUL * evidence.broken):
            raise _unclear(source, trait, likeliest, evidence)
        elif (
            trait != "inclusive" and 0 < evidence.moved == evidence.fitting and not evidence.broken
        ):
            # Nothing speaks against the trait. Without spaces between words, little ever could.
            if not UNSPACED.search(before + after):
                raise _unclear(source, trait, likeliest, evidence)
            notes.append(
                f"read the offsets as code points (line {line}: {quote(before)}); "
                f"if they {TRAITS[trait]} ({quote(after)}), "
                + (advise("set {}", "offsets", trait) or "convert them")
            )
    return frozenset(chosen)


def count_bad_edges(example: Example) -> int:
    """With its offsets read as code points."""
    return sum(reading.bad_edges for reading in _read(example, frozenset()))


def _refuse_guesses(source: str, examples: Sequence[Example], convention: Convention) -> None:
    """A language model that is asked for offsets cuts words at both ends of most spans. Case
    endings and prefixes cut them at one end, and a quoted span is checked against its quote."""
    total = cut_starts = cut_ends = 0
    cut: list[tuple[int, str]] = []  # line and phrase
    for text, spans, *_ in examples:
        for span, (start, end) in zip(spans, to_code_points(text, spans, convention), strict=True):
            total += 1
            if span.quoted is None and 0 <= start < end <= len(text):
                at_start = _cuts_word(text, start) and not _TAKES_PREFIXES.match(text, start)
                at_end = _cuts_word(text, end)
                cut_starts, cut_ends = cut_starts + at_start, cut_ends + at_end
                cut += [(span.line, text[start:end])] * (at_start or at_end)
    if len(cut) >= _FEWEST_CUT and len(cut) > total / 2 and min(cut_starts, cut_ends) >= total / 3:
        line, phrase = cut[0]
        raise bad_line(
            source,
            line,
            f"{len(cut):,} of {total:,} spans cut a word, as {quote(phrase)} does, so the offsets "
            "seem to be guessed or to belong to another text; work them out from the phrases",
        )


def _cuts_word(text: str, offset: int) -> bool:
    return bool(INSIDE_WORD.match(text, offset)) and not _GLUED.match(text, offset)


def _read(example: Example, convention: Convention) -> list[_Reading]:
    text, readings = example.text, []
    offsets = to_code_points(text, example.spans, convention)
    for span, (start, end) in zip(example.spans, offsets, strict=True):
        phrase = text[start:end]
        if not 0 <= start < end <= len(text):
            bad_edges = 2
        elif span.quoted is not None:
            bad_edges = 0 if is_quote_of(span.quoted, phrase) else 2
        else:
            bad_start = phrase[0].isspace() or INSIDE_WORD.match(text, start)
            bad_end = phrase[-1].isspace() or INSIDE_WORD.match(text, end)
            bad_edges = bool(bad_start) + bool(bad_end)
        readings.append(_Reading(phrase.strip(), bad_edges))
    return readings


def _weigh(spans: list[WrittenSpan], without: list[_Reading], with_: list[_Reading]) -> _Evidence:
    # Where edges cannot tell, as in Chinese, a name that is labelled elsewhere in the file can.
    names = {old.phrase for old, new in zip(without, with_, strict=True) if old == new}
    names = {name for name in names if len(name) > 1}
    evidence = _Evidence()
    for span, old, new in zip(spans, without, with_, strict=True):
        if old == new:
            continue
        gain = old.bad_edges - new.bad_edges or (new.phrase in names) - (old.phrase in names)
        if not evidence.moved or (gain > 0 and not evidence.mended):
            evidence.sample = (span.line, old.phrase, new.phrase)
        evidence.moved += 1
        evidence.fitting += not new.bad_edges
        if gain > 0:
            evidence.mended_spans += 1
            evidence.mended += gain
        else:
            evidence.broken -= gain
    return evidence


def _unclear(source: str, trait: str, others: Convention, evidence: _Evidence) -> NerError:
    line, before, after = evidence.sample
    no, yes = (spelled(others - {trait}), spelled(others | {trait}))
    return bad_line(
        source,
        line,
        f"it is unclear whether the offsets {TRAITS[trait]} ({quote(after)}) or not "
        f"({quote(before)})",
        advise(f"set {{}} to {yes} or {no}, or ", "offsets")
        + "split the file if it joins two exports",
    )
