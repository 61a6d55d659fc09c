"""Lightning's Trainer, from the `trainer`, `callbacks` and `logger` groups."""

import inspect
import math
from collections.abc import Sequence
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import Callback, Trainer
from lightning.fabric.plugins.environments.cluster_environment import ClusterEnvironment
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.strategies import DDPStrategy

from ner_lightning.errors import NerError
from ner_lightning.model.cpu import best_precision
from ner_lightning.settings.parsing import as_list, as_plain, unknown_setting
from ner_lightning.settings.run import Settings, TrainerSettings
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.checkpoints import CheckpointIO, LastCheckpoint, StopEarly
from ner_lightning.training.cluster import launched_by_slurm
from ner_lightning.training.datamodule import NerDataModule
from ner_lightning.training.loggers import build_loggers

_MOST_ADDED_EPOCHS = 200  # by then a corpus of a few sentences is known by heart
_STRATEGIES = ("auto", "ddp", "ddp_find_unused_parameters_true")
_PRECISIONS = ("auto", 32, "32", "32-true", "bf16-mixed", "16-mixed")
_REFUSED = {
    "barebones": "it switches off the logged scores, by which a run chooses its model",
    "limit_test_batches": "the saved model scores the whole test split, outside the Trainer",
    "limit_predict_batches": "the saved model tags the whole test split, outside the Trainer",
}


def build_trainer(
    settings: Settings, data: NerDataModule, run: RunFolder, callbacks: Sequence[Callback]
) -> Trainer:
    _refuse_what_cannot_work(settings, data)
    try:
        arguments = instantiate(as_plain(settings.trainer), _convert_="all")
        arguments["max_epochs"] = _epochs(settings, data.batches_per_epoch)
        arguments["enable_progress_bar"] = False  # the Progress callback has one
        arguments.setdefault("default_root_dir", run.path)
        arguments["callbacks"] = [
            *callbacks,
            *(instantiate(target, _convert_="all") for target in settings.callbacks.values()),
            *as_list(arguments.get("callbacks")),
            *([StopEarly(settings.early_stopping)] if settings.early_stopping else []),
            *([LastCheckpoint(run.checkpoint)] if settings.trainer.enable_checkpointing else []),
        ]
        if arguments["logger"] is True:
            arguments["logger"] = build_loggers(settings, run.path) or False
        arguments["plugins"] = [
            CheckpointIO(settings.early_stopping),
            *as_list(arguments.get("plugins")),
        ]
        trainer = Trainer(**arguments | _hardware(settings.trainer, arguments["plugins"]))
    except (MisconfigurationException, InstantiationException, ValueError, TypeError) as error:
        raise NerError(f"the trainer settings are not valid: {error}") from error
    except (ImportError, RuntimeError) as error:  # a missing library; callbacks that clash
        raise NerError(f"the trainer cannot be set up: {error}") from error
    _check_validation_interval(trainer, data.batches_per_epoch // trainer.world_size)
    return trainer


def _epochs(settings: Settings, batches_per_epoch: int) -> int:
    if settings.trainer.max_epochs < 0:
        return -1
    for_enough_updates = min(
        math.ceil(settings.min_updates / batches_per_epoch), _MOST_ADDED_EPOCHS
    )
    return max(settings.trainer.max_epochs, for_enough_updates)


def _hardware(settings: TrainerSettings, plugins: list[Any]) -> dict[str, Any]:
    accelerator = settings.accelerator
    if accelerator == "auto":  # never Apple's GPU, on which nothing is tested
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    arguments: dict[str, Any] = {"accelerator": accelerator}
    if settings.precision == "auto":
        arguments["precision"] = best_precision() if accelerator == "cpu" else "32-true"
    if settings.distributed or settings.strategy != "auto":
        # Buffers never change, and sending them would make validation wait for every rank.
        unused = "find_unused" in settings.strategy
        arguments["strategy"] = DDPStrategy(broadcast_buffers=False, find_unused_parameters=unused)
    devices = settings.devices
    count = len(devices) if isinstance(devices, list) else devices
    if not isinstance(count, int) or count < 1:  # all that there are
        count = torch.cuda.device_count() if accelerator != "cpu" else 1
    chosen = TorchElasticEnvironment.detect() or any(
        isinstance(p, ClusterEnvironment) for p in plugins
    )
    if not chosen and not launched_by_slurm(count, settings.num_nodes):
        arguments["plugins"] = [*plugins, LightningEnvironment()]
    return arguments


def _refuse_what_cannot_work(settings: Settings, data: NerDataModule) -> None:
    trainer, valid = settings.trainer, inspect.signature(Trainer).parameters
    for name, value in trainer.options.items():
        if name not in valid:
            raise unknown_setting(f"trainer.{name}", valid)
        if name in _REFUSED and value not in (None, False):
            raise NerError(f"trainer.{name} cannot be used: {_REFUSED[name]}")
    if trainer.strategy not in _STRATEGIES:
        raise NerError(
            f"trainer.strategy={trainer.strategy} cannot be used: the process that starts a run "
            f"must hold the whole model, to save it; choose from {', '.join(_STRATEGIES)}"
        )
    if trainer.precision not in _PRECISIONS:
        raise NerError(
            f"trainer.precision={trainer.precision} cannot be used: a saved model has 32-bit "
            "weights; choose from auto, 32-true, bf16-mixed, 16-mixed"
        )
    wants_gpu = trainer.accelerator in ("cuda", "gpu")
    if wants_gpu and torch.cuda.device_count() and not torch.cuda.is_available():
        raise NerError(
            "torch cannot use this machine's GPU with its NVIDIA driver; update the driver, "
            "or set trainer.accelerator=cpu"
        )
    if settings.early_stopping and not data.dev_entities:
        raise NerError("early_stopping needs a dev split with entities; give one, or leave it out")


def _check_validation_interval(trainer: Trainer, batches: int) -> None:
    limit, interval = trainer.limit_train_batches, trainer.val_check_interval
    batches = min(batches, limit) if isinstance(limit, int) else int(batches * limit)
    if isinstance(limit, float) and limit and not batches:
        raise NerError(f"trainer.limit_train_batches={limit} is less than one batch; raise it")
    if isinstance(interval, int) and interval > batches and trainer.check_val_every_n_epoch:
        raise NerError(
            f"trainer.val_check_interval={interval} is more than the {batches} batches of an "
            "epoch; lower it, or count across epochs with trainer.check_val_every_n_epoch=null"
        )
