"""Long documents in short passages, for models that cut their input off or are paid by the call."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee

from ner_lightning.text.document import Document
from ner_lightning.text.spans import Entity
from ner_lightning.text.splitter import Splitter

_MOST_TOKENS = 200  # as pieces, they fit the 384 or 512 that most models read

Annotate = Callable[[Iterable[Document]], Iterator[list[Entity]]]


def by_passage(
    annotate: Annotate, documents: Iterable[Document], splitter: Splitter
) -> Iterator[list[Entity]]:
    """Each document's entities, from what `annotate` finds in its passages."""
    behind, ahead = tee(list(_passages(document, splitter)) for document in documents)
    found = annotate(passage for _, passage in chain.from_iterable(ahead))
    for passages in behind:
        yield [
            entity._replace(start=entity.start + at, end=entity.end + at)
            for (at, _), entities in zip(passages, islice(found, len(passages)), strict=True)
            for entity in entities
        ]


def _passages(document: Document, splitter: Splitter) -> Iterator[tuple[int, Document]]:
    """Whole sentences, and where they start in the document's text."""
    sentences, first, tokens = list(document.token_offsets(splitter)), 0, 0
    for after, sentence in enumerate(sentences, 1):
        tokens += len(sentence)
        if after == len(sentences) or tokens + len(sentences[after]) > _MOST_TOKENS:
            start, end = sentences[first][0][0], sentence[-1][1]
            if document.raw is None:
                yield start, document.part(first, after)
            else:
                yield start, Document(raw=document.raw[start:end])
            first, tokens = after, 0
