"""Batching a pipe's documents: as many at once as have come, and none held back."""

from collections.abc import Callable, Iterable

from ner_lightning.errors import NerError
from ner_lightning.text.document import Document

_MAX_CHARACTERS = 500_000
_LEAST_CHARACTERS = 5  # so that empty texts count too


class Backlog:
    """Documents that are read but not yet answered. Their reader calls `answer` before it waits."""

    def __init__(self, write: Callable[[list[list[Document]]], None]) -> None:
        self._write = write
        self._documents: list[list[Document]] = []
        self._characters = 0

    def work_through(self, documents: Iterable[list[Document]]) -> None:
        try:
            for document in documents:
                self._documents.append(document)
                self._characters += sum(len(item.text) + _LEAST_CHARACTERS for item in document)
                if self._characters >= _MAX_CHARACTERS:
                    self.answer()
        except NerError:  # what came before a bad line is still tagged
            self.answer()
            raise
        self.answer()

    def answer(self) -> None:
        documents, self._documents, self._characters = self._documents, [], 0
        if documents:
            self._write(documents)
