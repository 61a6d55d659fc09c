"""One training run, from top to bottom."""

from collections.abc import Sequence
from pathlib import Path

from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException

from ner_lightning.data.prepare import prepare
from ner_lightning.data.splits import Splits
from ner_lightning.errors import NerError
from ner_lightning.model.cpu import auto_threads, training_threads
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.settings.run import Settings
from ner_lightning.storage.model import SavedModel
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.callbacks import History, KeepBestModel, SeedEachEpoch
from ner_lightning.training.checkpoints import input_fingerprints, require_same_inputs
from ner_lightning.training.datamodule import NerDataModule
from ner_lightning.training.export import export_and_score
from ner_lightning.training.loggers import DescribeRun
from ner_lightning.training.module import NerModule
from ner_lightning.training.process import leave_process_group, restoring_global_state
from ner_lightning.training.progress import Progress, introduce
from ner_lightning.training.trainer import build_trainer


@restoring_global_state()
def train(
    settings: Settings,
    run: RunFolder,
    callbacks: Sequence[Callback] = (),
    splits: Splits | None = None,
    teacher: Recognizer | None = None,
) -> None:
    """Fill the run's folder. If it holds a checkpoint, training goes on from there."""
    # 1. Read the splits, and build the vocabularies and the network.
    stored = SavedModel.load(run.model) if run.checkpoint.exists() else None
    prepared = prepare(settings, stored.splitter if stored else None, splits, teacher, run.answers)
    data = NerDataModule(settings, prepared, stored)
    fingerprints = input_fingerprints(settings, data)
    if stored:
        require_same_inputs(run, fingerprints, stored, data.model)
    module = NerModule(settings, data)

    # 2. Set up Lightning: our callbacks, then the caller's, then those in the settings.
    history = History(fingerprints)
    best = KeepBestModel(run, dev_chooses=data.dev_tells_epochs_apart)
    ours = [
        SeedEachEpoch(settings.seed),
        history,
        best,
        DescribeRun(history, run.path),
        Progress(history, best, bar=settings.trainer.enable_progress_bar),
    ]
    trainer = build_trainer(settings, data, run, [*ours, *callbacks])
    if trainer.is_global_zero:
        introduce(module, run)

    # 3. Train. `best` saves the model as it improves.
    if trainer.max_epochs:
        with training_threads(_threads(settings, module)):
            _fit(trainer, module, run.checkpoint if stored else None)
            # A limit on steps or time can end a run between validations. Those steps count too.
            if data.dev and history.epochs and best.step < trainer.global_step:
                trainer.validate(module, datamodule=data, verbose=False)
    if not history.epochs:  # nothing was trained, as with trainer.max_epochs=0
        best.save(trainer, module, epoch=0)
    leave_process_group()

    # 4. Export and calibrate the saved model, and score it as a user's own call would.
    if trainer.is_global_zero:
        summary = {
            "epochs": history.epochs,
            "best_epoch": best.epoch,
            "parameters": module.network.trained_parameters,
            "train_sentences": len(data.splits.train.sentences),
            **{f"{name}_data": each.fingerprint for name, each in data.splits.named().items()},
            "training_seconds": round(sum(epoch["seconds"] for epoch in history.epochs), 3),
            **prepared.not_gold,
        }
        device = str(trainer.strategy.root_device) if module.network.pretrained_parts else "cpu"
        export_and_score(run, data, summary, device)


def _fit(trainer: Trainer, module: NerModule, checkpoint: Path | None) -> None:
    try:
        trainer.fit(module, datamodule=module.data, ckpt_path=checkpoint, weights_only=True)
    except (MisconfigurationException, RuntimeError) as error:
        # EarlyStopping raises a plain RuntimeError for a metric that is not logged.
        if isinstance(error, RuntimeError) and "Early stopping conditioned" not in str(error):
            raise
        raise NerError(f"the trainer settings are not valid: {error}") from error


def _threads(settings: Settings, module: NerModule) -> int:
    if isinstance(settings.threads, int):
        return settings.threads
    return auto_threads(module.data.tokens_per_batch, bool(module.network.pretrained_parts))
