"""The settings of older runs and models, as they are written today.

A new setting needs one row in `ADDED_IN_FORMAT_3`, which serves runs' configs and models'
manifests alike. Everything here works on plain containers.
"""

import copy
from typing import Any

Stored = dict[str, Any]

# Each setting under its dotted name, with the value that gives what older runs did.
ADDED_IN_FORMAT_3: Stored = {
    "auto_span": {"nested": None, "sentences": 0},
    "teacher_map": None,
    "data.field": None,
    "data.rules": None,
}
_ADDED_IN_FORMAT_2: Stored = {
    "min_updates": 0,
    "keep_types": False,
    "teacher": None,
    "teacher_encoder": "FacebookAI/xlm-roberta-base",
    "data.split_version": 1,
    "data.unlabelled": None,
    "data.gazetteer": None,
    "data.fold": None,
    "data.folds": 5,
    "data.recase": {"lower": 0.0, "upper": 0.0, "title": 0.0},
    "data.language": "en",
    "data.offsets": "auto",
    "data.keep_unannotated": True,
    "data.skip_bad_records": False,
    "embedder.extra": {},
    "embedder.character_dropout": 0,
    "embedder.frozen_layers": 0,
    "embedder.frozen_size": 128,
    "embedder.gazetteer_size": 32,
    "encoder.skip": False,
    "loss.extra": {},
    "optimizer.momentum": 0.9,
    "optimizer.keeping_lr": 0.001,
    "callbacks": {},
    "logger": {
        "tensorboard": {
            "_target_": "lightning.pytorch.loggers.TensorBoardLogger",
            **{"save_dir": None, "name": "", "version": "", "default_hp_metric": False},
        }
    },
}


def upgrade_groups(stored: Stored, is_format_1: bool) -> None:
    """Give the groups of a run's config, or of a model's architecture, what they lack."""
    if is_format_1:  # which kept among its settings what a decoder now states itself
        stored["decoder"].pop("lattice", None)
        stored["decoder"].pop("best_search", None)
    for name, value in _added(is_format_1).items():
        group, _, key = name.partition(".")
        if key and group in stored:
            stored[group].setdefault(key, value)


def upgrade_run(config: Stored) -> Stored:
    """A run's `.hydra/config.yaml`."""
    is_format_1 = "min_updates" not in config
    config = {
        name: value for name, value in _added(is_format_1).items() if "." not in name
    } | config
    upgrade_groups(config, is_format_1)
    if is_format_1:  # which wrote checkpoints without Lightning, and kept columns as numbers
        config["trainer"]["enable_checkpointing"] = True
        for key in ("token_column", "tag_column"):
            config["data"][key] = None if config["data"][key] is None else str(config["data"][key])
    return config


def _added(is_format_1: bool) -> Stored:
    return copy.deepcopy(ADDED_IN_FORMAT_3 | (_ADDED_IN_FORMAT_2 if is_format_1 else {}))
