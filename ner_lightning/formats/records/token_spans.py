"""Spans that count tokens, as GLiNER, SpERT and most nested corpora write them."""

from collections.abc import Sequence
from typing import NamedTuple

from ner_lightning.errors import advise, bad_line, quote
from ner_lightning.formats.offsets.examples import WrittenSpan
from ner_lightning.formats.options import parse_offsets
from ner_lightning.formats.records.fields import Fields
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.spans import Span, in_order


class SpannedTokens(NamedTuple):
    tokens: list[str]
    spans: list[WrittenSpan]
    line: int
    fields: Fields


def documents_of(source: Source, rows: list[SpannedTokens], usual: bool | None) -> list[Document]:
    """`usual` is whether the ends of this dialect are inclusive, if that is known."""
    is_inclusive, documents = _has_inclusive_ends(source, rows, usual), []
    for tokens, written, line, fields in rows:
        with source.record(line):
            for span in written:
                if not fits(span, tokens, is_inclusive):
                    what = f"{quote(span.quoted)} among" if span.quoted else "within"
                    problem = f"span {list(span[:2])} is not {what} the {len(tokens)} tokens"
                    last = "last token" if is_inclusive else "the one after its last token"
                    raise BadRecordError(problem, f"give its first and {last}, from 0")
            spans = in_order(Span(a, b + is_inclusive, label) for a, b, label, *_ in written)
            documents += [Document([Sentence(tokens, spans, line)], fields=fields)] * bool(tokens)
    return documents


def fits(span: WrittenSpan, tokens: Sequence[str], is_inclusive: bool) -> bool:
    start, end = span.start, span.end + is_inclusive
    if not 0 <= start < end <= len(tokens):
        return False
    return span.quoted is None or _unspaced(span.quoted) == _unspaced("".join(tokens[start:end]))


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _has_inclusive_ends(source: Source, rows: list[SpannedTokens], usual: bool | None) -> bool:
    """Quotes tell, and so do spans that would be empty or run past their sentence's end."""
    if (chosen := parse_offsets(source.options.offsets)) is not None:
        return "inclusive" in chosen
    if usual:
        return True
    spans = [(span, row.tokens) for row in rows for span in row.spans]
    lead = sum(fits(*each, True) - fits(*each, False) for each in spans)
    if usual is None and not lead and spans:
        problem = "it is unclear whether a span's end is its last token or the one after"
        remedy = advise("set {} to inclusive or code-points, or ", "offsets")
        raise bad_line(source.name, spans[0][0].line, problem, f"{remedy}give each its 'text'")
    return lead > 0
