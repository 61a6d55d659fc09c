"""A run with unlabelled text and no teacher trains one first, in a folder inside its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lightning import Callback

from ner_lightning.data.earlier_models import EarlierModels
from ner_lightning.data.unlabelled import read_unlabelled
from ner_lightning.errors import NerError
from ner_lightning.experiments.completion import complete
from ner_lightning.experiments.composition import compose
from ner_lightning.experiments.folders import record_settings
from ner_lightning.settings.run import Settings
from ner_lightning.storage.run import RunFolder
from ner_lightning.training.train import train


def train_with_teacher(student: Settings, run: RunFolder, callbacks: Sequence[Callback]) -> None:
    """The teacher is a `model=pretrained`, and has the same splits. Given a list of names,
    it learns from their matches in the text too."""
    if student.trainer.distributed:
        raise NerError("several devices need a trained teacher", "train one, and set teacher=RUN")
    for file in student.data.unlabelled_files:  # a fault in it should not wait for the teacher
        read_unlabelled(Path(file), student.data.encoding, student.data.field)
    splits = EarlierModels.of(student.init_from).splits(student.data, bool(student.init_from))
    overrides = ["model=pretrained", f"seed={student.seed}"]
    config, data = compose(overrides), student.data
    if not data.gazetteer:
        data = replace(data, unlabelled=None)
    elif not data.has_train:  # so that it gets the settings of a run from names
        config["data"] |= {"gazetteer": data.gazetteer, "unlabelled": data.unlabelled}
    preset = complete(config, ())
    batches = {"batch_size": preset.data.batch_size, "auto_batch": preset.data.auto_batch}
    if preset.from_names:
        data = replace(data, recase=preset.data.recase)
    settings = replace(
        preset,
        threads=student.threads,
        data=replace(data, **batches),  # type: ignore[arg-type]
        embedder=replace(preset.embedder, transformer=student.teacher_encoder),
        trainer=replace(preset.trainer, accelerator=student.trainer.accelerator),
    )
    if (teacher := RunFolder(run.teacher)).finished:
        print(f"{teacher.shown} has finished already.")
    else:
        record_settings(teacher, settings, overrides)
        train(settings, teacher, splits=splits)
    train(replace(student, teacher=str(teacher.path)), run, callbacks, splits)
