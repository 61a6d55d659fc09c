"""What a run prints: an introduction, a progress bar, and one line for each epoch."""

import sys
from typing import Any

from lightning import Callback, Trainer
from tqdm import tqdm

from ner_lightning.evaluation.checks import findings_that_affect_scores, list_counts
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.callbacks import History, KeepBestModel
from ner_lightning.training.module import NerModule

_HEADER = "epoch  train loss  dev loss  accuracy  dev F1  seconds  tokens/s"


def introduce(module: NerModule, run: RunFolder) -> None:
    data, architecture = module.data, module.data.model.architecture
    prepared = data.prepared
    splits = data.splits.named() | {"train": prepared.labelled}
    notes = [
        *data.splits.notes,
        *findings_that_affect_scores(splits, data.model.types),
    ]
    nested, has_spans = prepared.labelled.nested, "classes" in architecture.decoder.options
    if nested and not has_spans:
        notes.append(
            f"Training leaves out {nested:,} nested entities, which scores count as missed; "
            "decoder=span learns them."
        )
    elif nested and architecture.decoder.name != module.settings.decoder.name:
        notes.append(f"{nested:,} entities lie in or across another, so this run has decoder=span.")
    if prepared.not_gold and not data.splits.dev:
        notes.append(
            "Without data.dev, the last epoch is kept and confidences are not calibrated. "
            "Only gold labels, in data.dev or data.test, give an F1."
        )
    elif data.is_fold:
        notes.append("The last epoch is kept, so that the fold's score is not flattered.")
    elif data.splits.dev and not data.dev_tells_epochs_apart:
        notes.append(
            f"Dev has {data.dev_entities} entities of the trained types, too few to choose an "
            "epoch or to calibrate confidences: the last epoch is kept."
        )
    for note in notes:
        if note not in data.splits.printed:
            print(note, file=sys.stderr)
    data.splits.printed.update(notes)
    counts = {name: len(corpus.sentences) for name, corpus in data.splits.named().items()}
    sizes = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    language = data.model.splitter.language
    print(f"Run: {run.shown}")
    print(f"Data: {sizes} sentences; {len(data.model.types)} entity types; language {language}")
    for part in prepared.not_gold.values():
        print(
            f"Labelled by {part['by']}: {part['sentences']:,} sentences to train on, "
            f"with {list_counts(part['entities']) or 'no entity'}"
        )
    print(
        f"Model: {architecture.encoder.name} + {architecture.decoder.name}, "
        f"{architecture.search.method} search, {module.network.trained_parameters:,} parameters"
    )


class Progress(Callback):
    def __init__(self, history: History, best: KeepBestModel, bar: bool) -> None:
        self.history, self.best, self.wants_bar = history, best, bar
        self._line = ""

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if trainer.is_global_zero:
            print(_HEADER, flush=True)

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        self.bar = tqdm(
            desc=f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}",
            total=trainer.num_training_batches,
            unit="batch",
            leave=False,
            disable=None if self.wants_bar and trainer.is_global_zero else True,
        )

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        if self._line:
            self.bar.clear()
            self._print_line(trainer)

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        self.bar.close()
        epoch = self.history.epochs[-1]
        dev = " " * 26
        if "dev_f1" in epoch:
            accuracy, f1 = 100 * epoch["dev_accuracy"], 100 * epoch["dev_f1"]
            dev = f"{epoch['dev_loss']:8.4f}  {accuracy:8.2f}  {f1:6.2f}"
        best = "  best" * (
            epoch["epoch"] == self.best.epoch and self.best.was_chosen and "dev_f1" in epoch
        )
        self._line = (
            f"{epoch['epoch']:5}  {epoch['train_loss']:10.4f}  {dev}  {epoch['seconds']:7.1f}  "
            f"{epoch['tokens_per_second']:8,}{best}"
        )

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self._print_line(trainer)

    def _print_line(self, trainer: Trainer) -> None:
        """Only once the epoch's checkpoint is written, so that no epoch that shows is lost."""
        if self._line and trainer.is_global_zero:
            print(self._line, flush=True)
        self._line = ""
