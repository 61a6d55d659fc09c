"""What a `Tagger` returns besides entities."""

from dataclasses import dataclass
from typing import NamedTuple

from ner_lightning.text.spans import Entity


class ScoredSpan(NamedTuple):
    """An entity over `tokens[start:end]`."""

    start: int
    end: int
    label: str
    confidence: float


class Tagging(NamedTuple):
    """One way to tag a sentence."""

    entities: list[Entity]
    probability: float


@dataclass(frozen=True)
class Highlighted:
    """A text with its entities. Jupyter displays it as HTML."""

    text: str
    entities: list[Entity]
    types: list[str]

    def _repr_html_(self) -> str:
        from ner_lightning.pages import render

        spans = [(each.start, each.end, each.label, each.confidence) for each in self.entities]
        return "".join(render("highlighted.html", self.types, text=self.text, spans=spans))
