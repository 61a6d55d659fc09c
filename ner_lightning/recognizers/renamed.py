"""A recognizer whose types have other names, or are dropped."""

from collections.abc import Iterable, Iterator, Sequence

from ner_lightning.errors import NerError, quote
from ner_lightning.recognizers.base import Marginals, Recognizer, tokens_within
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Entity
from ner_lightning.text.type_map import TypeMap


def renamed(recognizer: Recognizer, pairs: Sequence[str], setting: str) -> Recognizer:
    """`pairs` are such as `PER=person` and `GPE=LOC,MISC=`, as the user gave them in `setting`."""
    names = TypeMap.parse(pairs, setting)
    if recognizer.types and (unknown := names.unused(recognizer.types)):
        remedy = f"choose from {', '.join(recognizer.types)}"
        raise NerError(f"{setting} names {quote(unknown[0])}, a type that the model lacks", remedy)
    return Renamed(recognizer, names) if pairs else recognizer


class Renamed(Recognizer):
    def __init__(self, recognizer: Recognizer, names: TypeMap) -> None:
        self.recognizer, self.names = recognizer, names
        self.splitter, self.seen_entities = recognizer.splitter, recognizer.seen_entities
        self.recall_data = recognizer.recall_data.renamed(list(map(names, recognizer.types)))

    @property
    def types(self) -> Sequence[str]:  # type: ignore[override]
        return self.names.types(self.recognizer.types)

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        return map(self.names.entities, self.recognizer.annotate(documents))

    def marginals(self, documents: Iterable[Document]) -> Iterator[Marginals]:
        """A token that lies only in dropped entities is in none."""
        for found in self.recognizer.marginals(documents):
            kept, in_entity = self.names.entities(found.entities), found.in_entity.copy()
            for entity in found.entities:
                in_entity[tokens_within(found.offsets, entity.start, entity.end)] = 0
            for entity in kept:
                own = tokens_within(found.offsets, entity.start, entity.end)
                in_entity[own] = found.in_entity[own]
            yield found._replace(entities=kept, in_entity=in_entity)
