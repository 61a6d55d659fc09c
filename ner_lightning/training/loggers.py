"""Lightning's loggers, from the `logger` group, and what they are told besides the metrics."""

from pathlib import Path
from typing import Any

from hydra.utils import instantiate
from lightning import Callback, Trainer
from lightning.pytorch.loggers import Logger, TensorBoardLogger

from ner_lightning.settings.parsing import as_plain, flatten
from ner_lightning.settings.run import Settings
from ner_lightning.training.callbacks import History

_CURVES = ("train_loss", "dev_loss", "dev_accuracy", "dev_precision", "dev_recall", "dev_f1")
# TensorBoard's HParams tab needs the same keys in every run.
_HYPERPARAMETERS = (
    *("model", "data.name", "seed", "embedder.name", "encoder.name", "decoder.name"),
    *("loss.name", "optimizer.name", "optimizer.lr", "optimizer.schedule"),
    *("encoder.hidden_size", "encoder.layers", "encoder.dropout", "decoder.hidden_layers"),
    *("decoder.scheme", "loss.l2"),
)


def build_loggers(settings: Settings, folder: Path) -> list[Logger]:
    """A `save_dir` that is null becomes the run's folder."""
    loggers = []
    for target in settings.logger.values():
        place = {"save_dir": str(folder)} if target.get("save_dir", "") is None else {}
        loggers.append(instantiate({**target, **place}, _convert_="all"))
    return loggers


class DescribeRun(Callback):
    """Gives the loggers the hyper-parameters. After resuming it draws the earlier epochs anew,
    in place of the stopped process's files, so that a curve has each epoch exactly once."""

    def __init__(self, history: History, folder: Path) -> None:
        self.history = history
        self.stale_files = list(folder.glob("events.out.tfevents.*"))

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if not trainer.is_global_zero:
            return
        flat = dict(flatten(as_plain(module.settings)))
        chosen = {name: flat[name] for name in _HYPERPARAMETERS} | {
            "decoder.name": module.data.model.architecture.decoder.name,
            "search.method": module.data.model.architecture.search.method,
            "data.batch_size": module.data.batch_size,
            "trainer.max_epochs": trainer.max_epochs,
        }
        for path in self.stale_files:
            path.unlink(missing_ok=True)
        for logger in trainer.loggers:
            if isinstance(logger, TensorBoardLogger):
                _declare_hyperparameters(logger, chosen)
            else:
                logger.log_hyperparams(chosen)
            best_f1 = 0.0
            for epoch in self.history.epochs:
                values = {name.replace("_", "/"): epoch[name] for name in _CURVES if name in epoch}
                best_f1 = max(best_f1, epoch.get("dev_f1", 0.0))
                logger.log_metrics(values | {"dev/best_f1": best_f1}, step=epoch["epoch"])

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        for logger in trainer.loggers:  # or TensorBoard would lag by up to two minutes
            if isinstance(logger, TensorBoardLogger):
                logger.experiment.flush()


def _declare_hyperparameters(logger: TensorBoardLogger, values: dict[str, Any]) -> None:
    """Lightning's own call would also put a made-up point on the metric's curve."""
    from torch.utils.tensorboard.summary import hparams

    logger.hparams = values
    for summary in hparams(values, {"dev/best_f1": 0}):
        logger.experiment.file_writer.add_summary(summary)
