"""From a file's texts to the documents of sentences that are tagged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ner_lightning.corpus.texts import Text, by_document
from ner_lightning.features.text import Tokens
from ner_lightning.text.splitter import SECTION, Splitter


@dataclass(frozen=True)
class LongText:
    """Its sentences are found anew for each pass over them, so they are never all in memory."""

    text: str
    splitter: Splitter

    def __iter__(self) -> Iterator[Tokens]:
        return self.splitter.sentences(self.text)


class Item(NamedTuple):
    """A text, and the fields of its output record."""

    text: str
    sentences: Sequence[Tokens] | LongText
    fields: dict[str, Any]


def as_documents(texts: Iterable[Text], splitter: Splitter) -> Iterator[list[Item]]:
    """Each list is one document: a single text, or the sentences that a file keeps together."""
    for document in by_document(texts):
        yield [Item(each.text, _sentences(each, splitter), each.fields) for each in document]


def _sentences(text: Text, splitter: Splitter) -> Sequence[Tokens] | LongText:
    if text.tokens is not None:
        return [text.tokens] if text.tokens else []
    return LongText(text.text, splitter) if len(text.text) > SECTION else splitter.split(text.text)
