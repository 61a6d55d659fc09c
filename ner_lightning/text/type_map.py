"""Renaming and dropping entity types, as `--map` and `teacher_map` do."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ner_lightning.errors import NerError, quote
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import Entity


@dataclass(frozen=True)
class TypeMap:
    """From a type in any letter case to its new name. An empty name drops the type."""

    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, flags: Iterable[str], setting: str = "--map") -> TypeMap:
        """From flags such as `PER=person` and `GPE=LOC,MISC=`."""
        names: dict[str, str] = {}
        spellings: dict[str, str] = {}  # so that `LOC` and `loc` do not become two types
        for pair in (pair for flag in flags for pair in flag.split(",")):
            old, equals, new = (part.strip() for part in pair.partition("="))
            if not (old and equals) or "=" in new:
                remedy = "write OLD=NEW to rename a type, or OLD= to drop it"
                raise NerError(f"{setting} {quote(pair)} is not valid; {remedy}")
            new = "" if new == "O" else spellings.setdefault(new.casefold(), new)
            if names.setdefault(old.casefold(), new) != new:
                raise NerError(f"{setting} gives {quote(old)} two new names; keep one")
        return cls(names)

    def __call__(self, name: str) -> str:
        if name.casefold() in self.names:
            return self.names[name.casefold()]
        return next((new for new in self.names.values() if new.casefold() == name.casefold()), name)

    def unused(self, types: Iterable[str]) -> list[str]:
        """The map's old names that are none of these types, and so may be mistyped."""
        return sorted(self.names.keys() - set(map(str.casefold, types)))

    def types(self, types: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self, types))))

    def entities(self, entities: list[Entity]) -> list[Entity]:
        """Two spans that differed only in types that are now one become one span."""
        renamed = (each._replace(label=self(each.label)) for each in entities)
        return list({each[1:4]: each for each in renamed if each.label}.values())

    def corpus(self, corpus: Corpus) -> Corpus:
        return corpus.renamed(self) if self.names else corpus
