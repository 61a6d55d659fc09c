"""What `ner tag` writes, for any recognizer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee
from typing import TYPE_CHECKING, Any

from ner_lightning.formats.preannotations import TOOLS, Task, write_preannotations
from ner_lightning.formats.write import column_rows, json_line
from ner_lightning.recognizers.base import Recognizer, Threshold, sure
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.text.alignment import cut_at, over_tokens
from ner_lightning.text.display import pieces, printable
from ner_lightning.text.document import Document
from ner_lightning.text.normalisation import dehyphenated
from ner_lightning.text.schemes import to_stacked_tags
from ner_lightning.text.spans import Entity, Span
from ner_lightning.text.splitter import SECTION

if TYPE_CHECKING:
    from ner_lightning.recognizers.redaction import Redactor

_COLOURS = (43, 46, 42, 45, 41, 44)  # ANSI backgrounds

Tagged = Iterable[tuple[Document, list[Entity]]]


def tag_records(
    recognizer: Recognizer, groups: Iterable[list[Document]], threshold: Threshold = 0.0
) -> Iterator[tuple[Document, list[Entity]]]:
    """Each record with its entities. A group of several is the sentences of one document, which
    are tagged together."""
    behind, ahead = tee(groups)
    whole = (
        group[0] if len(group) == 1 else Document([s for each in group for s in each.sentences])
        for group in ahead
    )
    for found, group in zip(recognizer.annotate(whole), behind, strict=True):
        if len(group) == 1:
            yield group[0], sure(found, threshold)
            continue
        waiting, start = sure(found, threshold)[::-1], 0
        for record in group:
            own, end = [], start + len(record.text)
            while waiting and waiting[-1].start < end:
                _, label, first, after, confidence = waiting.pop()
                first, after = first - start, min(after, end) - start
                own.append(Entity(record.text[first:after], label, first, after, confidence))
            yield record, own
            start = end + len("\n\n") * len(record.sentences)


def as_record(document: Document, entities: list[Entity], into: str) -> dict[str, object]:
    return {**(document.fields or {"text": document.text}), into: [e._asdict() for e in entities]}


def write_tagged(
    recognizer: Recognizer, tagged: Tagged, form: str, into: str = "entities"
) -> Iterator[str]:
    """The pieces of a file. `form` is a choice of `--to`, other than redacted."""
    if form == "jsonl":
        return (json_line(as_record(*each, into)) for each in tagged)
    if form == "conll":
        return _columns(recognizer, tagged)
    if form in TOOLS:
        return write_preannotations((_task(recognizer, *each) for each in tagged), form)
    texts = ((d.text, [(e.start, e.end, e.label, e.confidence) for e in es]) for d, es in tagged)
    if form == "html":
        from ner_lightning.pages import render

        return render("entities.html", recognizer.types, texts=texts)
    colours = {name: _COLOURS[i % len(_COLOURS)] for i, name in enumerate(recognizer.types)}
    return (_in_colour(text, spans, colours) for text, spans in texts)


def write_redacted(redactor: Redactor, groups: Iterable[list[Document]]) -> Iterator[str]:
    for texts in redactor.redact_many([each.text for each in group] for group in groups):
        yield from (text + "\n" * (not text.endswith("\n")) for text in texts)


def _in_colour(text: str, spans: Sequence[Sequence[Any]], colours: dict[str, int]) -> str:
    """Each entity is followed by its type. Where they nest, the inner one's colour shows."""

    def coloured(part: str, span: Sequence[Any] | None) -> str:
        return f"\x1b[30;{colours[span[2]]}m{printable(part)}\x1b[0m" if span else printable(part)

    parts = []
    for part, _, closes, innermost in pieces(text.replace("\r", " "), spans):
        parts.append(coloured(part + (f" {innermost[2]}" if closes else ""), innermost))
        parts += [coloured(f" {span[2]}", span) for span in closes[1:]]
    return "".join(parts) + "\n"


def write_columns(
    recognizer: Recognizer, groups: Iterable[list[Document]], threshold: Threshold = 0.0
) -> Iterator[str]:
    """A network's spans are over tokens already. The way through characters and back takes a
    quarter longer, and is only for other recognizers, and for texts too long to hold as tokens."""
    is_network = isinstance(recognizer, Tagger) and not (
        recognizer.model.rules or recognizer.splitter.marks_spaces
    )
    for is_short, run in groupby(groups, lambda group: len(group[0].raw or "") <= SECTION):
        if not (is_network and is_short):
            yield from _columns(recognizer, tag_records(recognizer, run, threshold))
            continue
        assert isinstance(recognizer, Tagger)
        behind, ahead = tee(
            [tokens for each in group for tokens in each.tokens(recognizer.splitter)]
            for group in run
        )
        for found, sentences in zip(
            recognizer.tag_documents(ahead, threshold), behind, strict=True
        ):
            for tokens, spans in zip(sentences, found, strict=True):
                tags = to_stacked_tags([Span(*span[:3]) for span in spans], len(tokens))
                yield column_rows(list(map(dehyphenated, tokens)), tags)


def _columns(recognizer: Recognizer, tagged: Tagged) -> Iterator[str]:
    for document, entities in tagged:
        sentences = cut_at(entities, document.token_offsets(recognizer.splitter))
        for offsets, spans in over_tokens(entities, sentences):
            tokens = [dehyphenated(document.text[start:end]) for start, end in offsets]
            yield column_rows(tokens, to_stacked_tags(spans, len(tokens)))


def _task(recognizer: Recognizer, document: Document, entities: list[Entity]) -> Task:
    text, entities = document.text, [each for each in entities if each.text.strip()]
    spans = [Span(each.start, each.end, each.label) for each in entities]
    read = ("tokens",) if document.raw is None else ()
    fields = {k: v for k, v in document.fields.items() if v != text and k not in read}
    offsets = document.token_offsets(recognizer.splitter)
    return Task(text, spans, offsets, [each.confidence for each in entities], fields)
