"""Settings that were stored in format 1, as they are written today.

Each function takes plain containers. The values that it adds are what format 1 did.
"""

from typing import Any

Stored = dict[str, Any]


def upgrade_parts(stored: Stored) -> Stored:
    """The embedder, encoder and decoder groups, of a run or of a model."""
    decoder = {k: v for k, v in stored["decoder"].items() if k not in ("lattice", "best_search")}
    unused = {
        "extra": {},
        "character_dropout": 0,
        "frozen_layers": 0,
        "frozen_size": 128,
        "gazetteer_size": 32,
    }
    return stored | {
        "embedder": stored["embedder"] | unused,
        "encoder": stored["encoder"] | {"skip": False},
        "decoder": decoder,
    }


def is_format_1(config: Stored) -> bool:
    return "min_updates" not in config


def upgrade_run(config: Stored) -> Stored:
    """A run's `.hydra/config.yaml`."""
    data = {
        "split_version": 1,
        "unlabelled": None,
        "gazetteer": None,
        "fold": None,
        "folds": 5,
        "recase": {"lower": 0.0, "upper": 0.0, "title": 0.0},
        "language": "en",
        "offsets": "auto",
        "keep_unannotated": True,
        "skip_bad_records": False,
    }
    for key in ("token_column", "tag_column"):
        data[key] = None if config["data"][key] is None else str(config["data"][key])
    tensorboard = {
        "_target_": "lightning.pytorch.loggers.TensorBoardLogger",
        **{"save_dir": None, "name": "", "version": "", "default_hp_metric": False},
    }
    return upgrade_parts(config) | {
        "min_updates": 0,
        "teacher": None,
        "teacher_encoder": "FacebookAI/xlm-roberta-base",
        "keep_types": False,
        "data": config["data"] | data,
        "loss": config["loss"] | {"extra": {}},
        "optimizer": {"momentum": 0.9, "keeping_lr": 0.001} | config["optimizer"],
        "trainer": config["trainer"] | {"enable_checkpointing": True},
        "callbacks": {},
        "logger": {"tensorboard": tensorboard},
    }
