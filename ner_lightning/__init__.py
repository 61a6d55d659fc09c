"""Named-entity taggers: make one with `train` or `ner train`, and use it through `Tagger`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ner_lightning.errors import NerError, needs_full_install

if TYPE_CHECKING:
    from ner_lightning.experiments.api import load_settings, train
    from ner_lightning.experiments.run import Run as Run
    from ner_lightning.recognizers.base import Recognizer
    from ner_lightning.recognizers.functions import FunctionRecognizer
    from ner_lightning.recognizers.redaction import Redactor
    from ner_lightning.tagging.loading import load_recognizer
    from ner_lightning.tagging.results import Tagging
    from ner_lightning.tagging.tagger import Tagger
    from ner_lightning.text.document import Document
    from ner_lightning.text.spans import Entity
    from ner_lightning.training.datamodule import NerDataModule as NerDataModule
    from ner_lightning.training.module import NerModule as NerModule

# The other names need more than the runtime, so `import *` leaves them out.
__all__ = [
    "Document",
    "Entity",
    "FunctionRecognizer",
    "NerError",
    "Recognizer",
    "Redactor",
    "Tagger",
    "Tagging",
    "load_recognizer",
    "load_settings",
    "train",
]

_MODULES = {
    "Document": "text.document",
    "Entity": "text.spans",
    "FunctionRecognizer": "recognizers.functions",
    "NerDataModule": "training.datamodule",
    "NerModule": "training.module",
    "Recognizer": "recognizers.base",
    "Redactor": "recognizers.redaction",
    "Run": "experiments.run",
    "Tagger": "tagging.tagger",
    "Tagging": "tagging.results",
    "load_recognizer": "tagging.loading",
    "load_settings": "experiments.api",
    "train": "experiments.api",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `ner --help` does not wait for NumPy, nor tagging for torch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_full_install(name):
        return getattr(import_module(f"ner_lightning.{_MODULES[name]}"), name)
