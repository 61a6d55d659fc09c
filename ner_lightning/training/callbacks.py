"""The small callbacks that every run has."""

import time
from typing import Any

import numpy as np
import torch
from lightning import Callback, Trainer

from ner_lightning.model.saving import with_weights
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.module import COUNTS, NerModule


class SeedEachEpoch(Callback):
    """So that a resumed run draws the same dropout masks as an unbroken one."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        sequence = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank])
        torch.manual_seed(int(sequence.generate_state(1)[0]))


class History(Callback):
    """A record of each epoch, for `metrics.json` and the plots."""

    def __init__(self, inputs: dict[str, str]) -> None:
        self.inputs = inputs  # the fingerprints that resuming checks
        self.epochs: list[dict[str, Any]] = []
        self.stopping = False
        self._dev: dict[str, float] = {}

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        # Lightning forgets that a callback has asked it to stop.
        checkpoint["callbacks"][self.state_key]["stopping"] = bool(trainer.should_stop)

    def state_dict(self) -> dict[str, Any]:
        return {"inputs": self.inputs, "epochs": self.epochs}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs, self.stopping = state_dict["epochs"], state_dict["stopping"]

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        trainer.should_stop = self.stopping

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        self._started, self._validating, self._dev = time.perf_counter(), 0.0, {}

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        self._validation_started = time.perf_counter()

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking:
            return
        for name, value in trainer.callback_metrics.items():
            if name.startswith("dev/") and name != "dev/best_f1":
                is_count = name.removeprefix("dev/") in COUNTS
                self._dev[name.replace("/", "_")] = (
                    round(float(value)) if is_count else float(value)
                )
        if trainer.state.fn == "fit":
            self._validating += time.perf_counter() - self._validation_started
        else:  # the steps after the last scheduled validation
            self.epochs[-1] |= self._dev

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        seconds = time.perf_counter() - self._started
        tokens = float(module.train_loss.sums[1]) * trainer.world_size
        self.epochs.append(
            {
                "epoch": trainer.current_epoch + 1,
                "train_loss": float(module.train_loss.compute()),
                **self._dev,
                "seconds": round(seconds, 3),
                "tokens_per_second": round(tokens / (seconds - self._validating)),
            }
        )


class KeepBestModel(Callback):
    """Saves the model of the best validation so far, or of the latest epoch while the dev split
    cannot tell epochs apart. It saves before the checkpoint is written, so a run that is killed
    between the two repeats the epoch, to the same result."""

    def __init__(self, run: RunFolder, dev_chooses: bool) -> None:
        self.run, self.dev_chooses = run, dev_chooses
        self.first_choice = 1  # the first epoch that dev may prefer to a later one
        self.best_f1 = -1.0  # of the saved model
        self.epoch = 0  # of the saved model
        self.step = 0  # of the last validation
        self._has_saved = False

    @property
    def was_chosen(self) -> bool:
        return self.dev_chooses and self.epoch >= self.first_choice

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        # A small corpus has a small dev split, which often prefers an early epoch by luck.
        # Those score one or two points less on new text.
        epochs, settings = trainer.max_epochs or 0, module.settings
        is_small = settings.trainer.max_epochs * module.data.gold_batches < settings.min_updates
        if is_small and not trainer.early_stopping_callbacks:
            self.first_choice = epochs - epochs // 3

    def state_dict(self) -> dict[str, Any]:
        return {"best_f1": self.best_f1, "epoch": self.epoch, "step": self.step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking:
            return
        f1, self.step = float(trainer.callback_metrics["dev/f1"]), trainer.global_step
        if f1 >= self.best_f1 or not self.was_chosen:  # of equals, the later has learned more
            self.best_f1 = f1
            self.save(trainer, module, module.epoch_number)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if self.best_f1 < 0:  # nothing has been validated
            self.save(trainer, module, trainer.current_epoch + 1)
        else:  # TensorBoard's HParams tab shows a metric's last value, so it gets the running best
            module.log("dev/best_f1", self.best_f1, sync_dist=True)

    def save(self, trainer: Trainer, module: NerModule, epoch: int) -> None:
        self.epoch = epoch
        if trainer.is_global_zero:
            with_weights(module.data.model, module.network).save(self.run.model, self._has_saved)
            self._has_saved = True
