"""The checkpoint that a stopped run resumes from."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from ner_lightning.atomic import write_file
from ner_lightning.cache import content_key
from ner_lightning.errors import NerError
from ner_lightning.features.frozen import FrozenEncoder
from ner_lightning.features.hub_files import model_version
from ner_lightning.features.pieces import SubwordTable
from ner_lightning.features.vectors import WordVectors
from ner_lightning.settings.run import Settings
from ner_lightning.storage.checkpoint import read_checkpoint
from ner_lightning.storage.model import SavedModel
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.datamodule import NerDataModule

_PRETRAINED_TABLES = (WordVectors, SubwordTable, FrozenEncoder)


class LastCheckpoint(ModelCheckpoint):
    """Replaces one file after each epoch. As a class of its own, it can stand beside any
    `ModelCheckpoint` of the user's."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            path.parent, path.stem, save_on_train_epoch_end=True, enable_version_counter=False
        )

    def state_dict(self) -> dict[str, Any]:
        return {}  # its own would be absolute paths, which are wrong once the folder has moved


class StopEarly(EarlyStopping):
    """`early_stopping=N`: N validations without a better dev F1 end the run."""

    def __init__(self, patience: int) -> None:
        super().__init__("dev/f1", patience=patience, mode="max", check_on_train_epoch_end=False)


class CheckpointIO(TorchCheckpointIO):
    """Writes atomically, and reads without running code."""

    def __init__(self, early_stopping: int | None) -> None:
        super().__init__()
        self.early_stopping = early_stopping

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        # Through memory, since torch reports a full disk as an opaque RuntimeError.
        buffer = io.BytesIO()
        torch.save(checkpoint, buffer)
        write_file(Path(path), buffer.getbuffer())

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return read_checkpoint(path, self.early_stopping)


def input_fingerprints(settings: Settings, data: NerDataModule) -> dict[str, str]:
    """Of everything that a run reads, by its name in a message. The checkpoint keeps them."""
    found = {"the data": " ".join(each.fingerprint for each in data.splits.named().values())}
    if data.prepared.taught:
        found["the taught data"] = data.prepared.train.fingerprint
    if settings.init_from:  # the trained model holds its own copies of the rest
        return found
    embedder = settings.embedder
    models = {"embedder.transformer": embedder.transformer, "embedder.subwords": embedder.subwords}
    files = {"vectors.path": settings.vectors.path, "data.gazetteer": settings.data.gazetteer}
    versions = {key: model_version(name, key) for key, name in models.items() if name}
    versions |= {key: content_key(Path(name)) for key, name in files.items() if name}
    return found | {f"the files of {key}": version for key, version in versions.items()}


def require_same_inputs(
    run: RunFolder, fingerprints: dict[str, str], stored: SavedModel, model: SavedModel
) -> None:
    """Before Lightning restores the weights, which would not fit changed data or tables."""
    before = read_checkpoint(run.checkpoint)["callbacks"]["History"]["inputs"]
    changed = [name for name in before if fingerprints.get(name) != before[name]]
    for name, old in stored.featurizer.inputs.items():
        new = getattr(model.featurizer.inputs.get(name), "table", ())
        if isinstance(old, _PRETRAINED_TABLES) and not np.array_equal(old.table, new):
            changed.append(f"the embeddings of embedder.{name}")
    if changed:
        raise NerError(
            f"{changed[0]} have changed since {run.shown} began",
            "restore them, or go on from its model with init_from=RUN",
        )
