"""What `ner tag` writes."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, tee

from ner_lightning.corpus.preannotations import TOOLS, Task, write_preannotations
from ner_lightning.corpus.write import column_rows, json_line
from ner_lightning.tagging.entities import Entity, ScoredSpan, find_entities
from ner_lightning.tagging.inputs import Item, LongText
from ner_lightning.tagging.long_texts import passages
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.text.display import printable, stretches
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import AnnotatedText, Span
from ner_lightning.text.splitter import locate, unmarked

_COLOURS = (43, 46, 42, 45, 41, 44)  # ANSI backgrounds


def write_items(
    tagger: Tagger,
    documents: Iterable[list[Item]],
    form: str,
    into: str,
    threshold: float,
    n_best: int | None,
) -> Iterator[str]:
    tagged = _tagged(tagger, documents, threshold)
    if form == "conll":
        for item, found in tagged:
            for tokens, spans in zip(item.sentences, found, strict=True):
                tags = to_tags([Span(*span[:3]) for span in spans], len(tokens))
                yield column_rows(list(map(unmarked, tokens)), tags)
        return
    texts = ((item, find_entities(item.text, item.sentences, found)) for item, found in tagged)
    if form == "jsonl":
        for item, entities in texts:
            record = item.fields | {into: list(map(Entity._asdict, entities))}
            if n_best:
                record["n_best"] = [
                    [
                        {"probability": p, "entities": list(map(Entity._asdict, own))}
                        for own, p in taggings
                    ]
                    for taggings in tagger.n_best(item.text, n_best, list(item.sentences))
                ]
            yield json_line(record)
        return
    if form in TOOLS:
        yield from write_preannotations((_preannotated(*each) for each in texts), form)
        return
    marked = ((i.text, [(e.start, e.end, e.label, e.confidence) for e in es]) for i, es in texts)
    if form == "html":
        from ner_lightning.pages import render

        yield from render("entities.html", tagger.types, texts=marked)
        return
    if form == "redacted":
        for text, places in marked:
            parts = (f"[{place[2]}]" if place else part for part, place in stretches(text, places))
            yield "".join(parts) + ("" if text.endswith("\n") else "\n")
        return
    colours = {name: _COLOURS[i % len(_COLOURS)] for i, name in enumerate(tagger.types)}
    for text, places in marked:
        for part, place in stretches(text.replace("\r", " "), places):
            shown = printable(f"{part} {place[2]}" if place else part)
            yield f"\x1b[30;{colours[place[2]]}m{shown}\x1b[0m" if place else shown
        yield "\n"


def _preannotated(item: Item, entities: list[Entity]) -> Task:
    entities = [each for each in entities if each.text.strip()]  # no tool can show a blank one
    spans = [Span(each.start, each.end, each.label) for each in entities]
    offsets = chain.from_iterable(locate(item.text, item.sentences))
    tokens = [(start, end) for start, end in offsets if item.text[start:end].strip()]
    fields = {key: value for key, value in item.fields.items() if value != item.text}
    if "tokens" in fields and item.sentences == [fields["tokens"]]:  # the text is made of them
        del fields["tokens"]
    confidences = [each.confidence for each in entities]
    return AnnotatedText(item.text, spans, tokens=tokens), confidences, fields


def _tagged(
    tagger: Tagger, documents: Iterable[list[Item]], threshold: float
) -> Iterator[tuple[Item, Iterable[list[ScoredSpan]]]]:
    """Each item with the spans of its sentences."""
    for is_long, run in groupby(documents, _is_long):
        if not is_long:
            yield from _tagged_together(tagger, run, threshold)
            continue
        for (item,) in run:
            by_passage = tagger.tag_documents(passages(item.sentences), threshold)
            yield item, chain.from_iterable(by_passage)


def _is_long(document: list[Item]) -> bool:
    return isinstance(document[0].sentences, LongText)


def _tagged_together(
    tagger: Tagger, documents: Iterable[list[Item]], threshold: float
) -> Iterator[tuple[Item, list[list[ScoredSpan]]]]:
    behind, ahead = tee(documents)
    sentences = ([tokens for item in document for tokens in item.sentences] for document in ahead)
    for found, document in zip(tagger.tag_documents(sentences, threshold), behind, strict=True):
        remaining = iter(found)
        for item in document:
            yield item, list(islice(remaining, sum(1 for _ in item.sentences)))
