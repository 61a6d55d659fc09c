"""The labelled files that a run was trained and scored on."""

from dataclasses import replace
from pathlib import Path

from ner_lightning.data.splits import find_files, read_once, read_options
from ner_lightning.errors import NerError
from ner_lightning.settings.data import DataSettings
from ner_lightning.settings.parsing import parse
from ner_lightning.storage.run import RunFolder
from ner_lightning.text.corpus import Corpus


def data_settings(run: RunFolder) -> DataSettings:
    return parse(DataSettings, run.config.get("data"), "data")


def training_files(data: DataSettings) -> list[Path]:
    return [Path(file.path) for file in data.train_files] or [find_files(data)["train"]]


def labelled_corpora(path: str | Path) -> tuple[list[Corpus], list[str]]:
    """Of a run's folder or its model folder: the splits that can still be read, and why the
    others cannot."""
    folder = Path(path).expanduser()
    run = RunFolder(folder.absolute().parent if (folder / "model.json").is_file() else folder)
    if not run.config_file.is_file():
        return [], [f"{path} does not say which files it was trained on"]
    try:
        data = replace(data_settings(run), download=None)
        files = dict.fromkeys(find_files(data).values(), read_options(data))
        if data.has_train:
            files |= dict.fromkeys(training_files(data), read_options(data, training=True))
    except NerError as error:
        return [], [error.fault]
    corpora, problems = [], []
    for file, options in files.items():
        try:
            corpora.append(read_once(file, options))
        except NerError as error:
            problems.append(error.fault)  # its remedy is meant for training
    return [corpus for corpus in corpora if corpus.tagged], problems
