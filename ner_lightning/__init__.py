"""Named-entity taggers: train them with `ner train`, use them through `Tagger`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ner_lightning.errors import NerError

if TYPE_CHECKING:
    from ner_lightning.tagging.entities import Entity, Tagging
    from ner_lightning.tagging.tagger import Tagger

__all__ = ["Entity", "NerError", "Tagger", "Tagging"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `ner --help` does not wait for NumPy.
    if name in __all__:
        return getattr(import_module("ner_lightning.tagging.tagger"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
