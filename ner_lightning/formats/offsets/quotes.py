"""Spans whose offsets miss the phrase that they quote, as a language model's often do."""

from collections.abc import Sequence

from ner_lightning.errors import bad_line, quote
from ner_lightning.formats.offsets.conventions import is_quote_of, to_code_points
from ner_lightning.formats.offsets.examples import CODE_POINTS, Convention, Example, WrittenSpan
from ner_lightning.formats.source import Source
from ner_lightning.text.phrases import PhraseFinder

_SLIPS = 0.01  # of a file's spans; more that miss their text are not a person's work
_MOSTLY_MISSING = 3  # phrases, and as many for each that is found


def moved_to_quotes(example: Example, convention: Convention) -> Example:
    """Each span that misses its phrase goes to the nearest occurrence that has no span yet."""
    text, spans, missing = example.text, [], []
    misfits: dict[str, list[WrittenSpan]] = {}
    offsets = to_code_points(text, example.spans, convention)
    for span, (start, end) in zip(example.spans, offsets, strict=True):
        if 0 <= start < end <= len(text) and is_quote_of(span.quoted or "", text[start:end]):
            spans.append(span._replace(start=start, end=end))
        else:
            misfits.setdefault((span.quoted or "").strip(), []).append(span)
    finder, taken, fitting = PhraseFinder(text), {span[:2] for span in spans}, len(spans)
    for phrase, own in misfits.items():
        if not (places := finder.find(phrase)):
            missing += [phrase] * len(own)
            continue
        free = [place for place in places if place not in taken]
        for rank, span in enumerate(sorted(own)):
            # With a span for each occurrence, their order says more than their offsets do.
            choices = free[:1] if len(free) == len(own) - rank else free or places
            start, end = min(choices, key=lambda place: abs(place[0] - span.start))
            free = [place for place in free if place != (start, end)]
            spans.append(span._replace(start=start, end=end, quoted=None))
    moved = len(spans) - fitting
    return example._replace(spans=spans, missing=missing, moved=moved, convention=CODE_POINTS)


def judge_phrases(source: Source, examples: Sequence[Example]) -> bool:
    """Notes what was moved or left out. Returns whether the file shows a language model's work."""
    spans = sum(len(example.spans) for example in examples)
    missing = [(example.line, phrase) for example in examples for phrase in example.missing]
    if moved := sum(example.moved for example in examples):
        source.notes.append(f"moved {moved} span(s) to the phrase that they quote")
    if missing:
        line, phrase = missing[0]
        if len(missing) >= _MOSTLY_MISSING * max(spans, 1):
            problem = f"{len(missing):,} phrases such as {quote(phrase)} are not in their texts"
            raise bad_line(source.name, line, problem, "quote each entity as its text spells it")
        source.notes.append(
            f"left out {len(missing)} phrase(s) not in their text (line {line}: {quote(phrase)})"
        )
    return moved + len(missing) > _SLIPS * spans or any(each.answered for each in examples)
