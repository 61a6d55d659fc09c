"""The checkpoint that a stopped run resumes from."""

import io
import zlib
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
from ner_lightning.features.gazetteer import Gazetteer
from ner_lightning.features.hub_files import model_version
from ner_lightning.features.pieces import SubwordTable
from ner_lightning.features.vectors import WordVectors
from ner_lightning.settings.run import Settings
from ner_lightning.storage.format_1 import weight_name
from ner_lightning.storage.model import SavedModel
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.datamodule import NerDataModule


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

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict({"patience": self.patience} | state_dict)  # format 1 lacks it


class CheckpointIO(TorchCheckpointIO):
    """Writes atomically, and reads without running code."""

    def __init__(self, stops_early: bool = False) -> None:
        super().__init__()
        self.stops_early = stops_early

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        # Through memory, since torch reports a full disk as an opaque RuntimeError.
        buffer = io.BytesIO()
        torch.save(checkpoint, buffer)
        write_file(Path(path), buffer.getbuffer())

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            checkpoint = torch.load(path, "cpu", weights_only=True)
            is_format_1 = "Recorder" in checkpoint["callbacks"]
        except Exception as error:  # torch's errors for a bad archive share no narrower base
            raise NerError(f"{path} is damaged; delete it to train this run afresh") from error
        return _from_format_1(checkpoint, self.stops_early) if is_format_1 else checkpoint


def source_versions(settings: Settings) -> dict[str, str]:
    """A key to the content of each pretrained model or list that a run reads, by its setting."""
    if settings.init_from:  # the trained model holds its own copies
        return {}
    embedder = settings.embedder
    models = {"embedder.transformer": embedder.transformer, "embedder.subwords": embedder.subwords}
    files = {"vectors.path": settings.vectors.path, "data.gazetteer": settings.data.gazetteer}
    versions = {key: model_version(name, key) for key, name in models.items() if name}
    return versions | {key: content_key(Path(name)) for key, name in files.items() if name}


def require_same_sources(run: RunFolder, versions: dict[str, str]) -> None:
    """Checkpoints of formats 1 and 2 have no versions, and rely on `require_same_inputs`."""
    for setting, version in _history(run).get("sources", {}).items():
        if versions.get(setting) != version:
            raise _changed(run, f"the files of {setting}")


def data_fingerprint(settings: Settings, data: NerDataModule) -> str:
    """Of everything that a run reads, so that resuming can tell if it has changed."""
    vectors, names = map(data.model.featurizer.inputs.get, ("vectors", "gazetteer"))
    checksum = str(zlib.crc32(vectors.table.data)) if isinstance(vectors, WordVectors) else ""
    checksum += str(zlib.crc32(names.entries.data)) if isinstance(names, Gazetteer) else ""
    if data.prepared.teacher and settings.data.split_version > 2:  # older ones split otherwise
        checksum += data.prepared.train.fingerprint
    return " ".join([*(each.fingerprint for each in data.splits.named().values()), checksum])


def require_same_inputs(
    run: RunFolder, stored: SavedModel, data: NerDataModule, fingerprint: str
) -> None:
    """Before Lightning restores the weights, which would not fit changed data or tables."""
    if not _history(run)["data"].startswith(fingerprint):
        raise _changed(run, "the data or vectors")
    for name, old in stored.featurizer.inputs.items():
        new = data.model.featurizer.inputs.get(name)
        if isinstance(old, SubwordTable | FrozenEncoder) and not (
            isinstance(new, SubwordTable | FrozenEncoder) and np.array_equal(old.table, new.table)
        ):
            raise _changed(run, f"the embeddings of embedder.{name}")


def _history(run: RunFolder) -> dict[str, Any]:
    return CheckpointIO().load_checkpoint(run.checkpoint)["callbacks"]["History"]


def _changed(run: RunFolder, what: str) -> NerError:
    return NerError(
        f"{what} have changed since {run.shown} began; restore them, "
        "or go on from its model with init_from=RUN"
    )


def _from_format_1(checkpoint: dict[str, Any], stops_early: bool) -> dict[str, Any]:
    """The parameters keep their order, so the optimizer's state fits as it is."""
    state = {}
    for name, value in checkpoint["state_dict"].items():
        module, _, rest = name.partition(".")
        if module == "network":
            state[f"network.{weight_name(rest)}"] = value
        else:
            state[f"loss.objectives.{'tags' if module == 'loss' else module}.{rest}"] = value
    old = checkpoint["callbacks"].pop("Recorder")
    checkpoint["callbacks"] |= {
        "History": {"data": old["data"], "epochs": old["epochs"], "stopping": False},
        "KeepBestModel": {"best_f1": old["best_f1"], "epoch": old["best_epoch"], "step": 0},
    }
    if stops_early:
        checkpoint["callbacks"][StopEarly(1).state_key] = {
            "wait_count": len(old["epochs"]) - old["best_epoch"],
            "best_score": torch.tensor(old["best_f1"], dtype=torch.float64),
            "stopped_epoch": 0,
        }
    return checkpoint | {"state_dict": state}
