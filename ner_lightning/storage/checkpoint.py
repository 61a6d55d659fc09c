"""Reading the Lightning checkpoint of a stopped run, in any format, without running code."""

from pathlib import Path

import torch

from ner_lightning.errors import NerError
from ner_lightning.storage.format_1 import weight_name
from ner_lightning.storage.old_settings import Stored


def read_checkpoint(path: Path, early_stopping: int | None = None) -> Stored:
    try:
        checkpoint: Stored = torch.load(path, "cpu", weights_only=True)
        callbacks = checkpoint["callbacks"]
    except Exception as error:  # torch's errors for a bad archive share no narrower base
        raise NerError(f"{path} is damaged", "delete it to train this run afresh") from error
    if "Recorder" in callbacks:
        _upgrade_format_1(checkpoint, early_stopping)
    if "data" in (history := callbacks.get("History", {})):
        # Formats 1 and 2 have the splits' fingerprints, then a checksum of the model's tables.
        history["inputs"] = {"the data": history.pop("data").rpartition(" ")[0]}
    return checkpoint


def _upgrade_format_1(checkpoint: Stored, early_stopping: int | None) -> None:
    """The parameters keep their order, so the optimizer's state fits as it is."""
    state = {}
    for name, value in checkpoint["state_dict"].items():
        module, _, rest = name.partition(".")
        if module == "network":
            state[f"network.{weight_name(rest)}"] = value
        else:
            state[f"loss.objectives.{'tags' if module == 'loss' else module}.{rest}"] = value
    checkpoint["state_dict"] = state
    old = checkpoint["callbacks"].pop("Recorder")
    checkpoint["callbacks"] |= {
        "History": {"data": old["data"], "epochs": old["epochs"], "stopping": False},
        "KeepBestModel": {"best_f1": old["best_f1"], "epoch": old["best_epoch"], "step": 0},
    }
    if early_stopping:
        checkpoint["callbacks"]["StopEarly{'monitor': 'dev/f1', 'mode': 'max'}"] = {
            "patience": early_stopping,
            "wait_count": len(old["epochs"]) - old["best_epoch"],
            "best_score": torch.tensor(old["best_f1"], dtype=torch.float64),
            "stopped_epoch": 0,
        }
