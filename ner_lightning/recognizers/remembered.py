"""A slow or paid recognizer's answers, kept in a file so that it is asked nothing twice."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import tee
from pathlib import Path

from ner_lightning.errors import NerError, quote
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.recognizers.passages import by_passage
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Entity


class NoAnswerError(NerError):
    """A text is new, and there is nobody to ask."""


class Remembered(Recognizer):
    """The files have a line for each passage, in the form that `ner tag` writes."""

    def __init__(
        self, recognizer: Recognizer | None, file: Path | None, earlier: Sequence[Path] = ()
    ) -> None:
        """New answers go to `file`. Without a `recognizer`, the files must have all of them."""
        self.recognizer, self.file = recognizer, file
        self.types = recognizer.types if recognizer else ()
        self._answers: dict[str, list[Entity]] = {}
        for path in [*earlier, *([file] if file and file.exists() else [])]:
            self._read(path)

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        return by_passage(self._answer, documents, self.splitter)

    def _answer(self, passages: Iterable[Document]) -> Iterator[list[Entity]]:
        behind, ahead = tee(passages)
        found = self._ask(self._unanswered(ahead))
        for passage in behind:
            if passage.text not in self._answers:
                self._keep(passage.text, next(found))
            yield self._answers[passage.text]

    def _unanswered(self, passages: Iterable[Document]) -> Iterator[Document]:
        asked = set()
        for passage in passages:
            if passage.text not in self._answers and passage.text not in asked:
                asked.add(passage.text)
                yield passage

    def _ask(self, passages: Iterator[Document]) -> Iterator[list[Entity]]:
        if self.recognizer is None:
            raise NoAnswerError(
                f"the teacher's stored answers have none for {quote(next(passages).text)}",
                "call ner_lightning.train with these settings and teacher=FUNCTION",
            )
        yield from self.recognizer.annotate(passages)

    def _keep(self, text: str, entities: list[Entity]) -> None:
        self._answers[text] = entities
        if self.file:
            record = {"text": text, "entities": [each._asdict() for each in entities]}
            line = json.dumps(record, default=lambda number: number.item())  # NumPy's
            with self.file.open("ab+") as file:
                file.seek(max(file.tell() - 1, 0))
                if file.read(1) not in (b"", b"\n"):  # a killed run's last line is cut short
                    file.write(b"\n")
                file.write(line.encode() + b"\n")

    def _read(self, path: Path) -> None:
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError, LookupError, TypeError):  # cut short
                    record = json.loads(line)
                    self._answers[record["text"]] = [Entity(**each) for each in record["entities"]]
