"""Training from Python. The command line reaches the same `jobs.single_run`."""

from __future__ import annotations  # or inspect.signature would need the lazy imports

import json
import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ner_lightning.errors import NerError, needs_full_install

if TYPE_CHECKING:
    from lightning import Callback

    from ner_lightning.experiments.run import Run
    from ner_lightning.recognizers.base import Recognizer
    from ner_lightning.settings.run import Settings

Overrides = Mapping[str, Any] | Sequence[str]
Data = str | os.PathLike[str] | Iterable[Any]


def train(
    overrides: Overrides = (),
    *,
    train: Data | None = None,
    dev: Data | None = None,
    test: Data | None = None,
    teacher: Recognizer | Callable[[str], Any] | None = None,
    callbacks: Sequence[Callback] = (),
    path: str | os.PathLike[str] | None = None,
) -> Run:
    """Train one tagger, as `ner train` would, and return its run.

    `overrides` are the command's settings, as a mapping or as `key=value` strings. A split is a
    path, or records such as `{"tokens": ..., "ner_tags": ...}` or `{"text": ..., "label": ...}`,
    or a Hugging Face `Dataset`. Records are kept in the run's folder, so that it can be resumed.
    So are the answers of `teacher`, a recognizer or a function from a text to its entities, which
    labels `data.unlabelled`. `path` is that folder.
    """
    # Libraries add warning filters as they are imported.
    with warnings.catch_warnings(), needs_full_install("training"):
        from ner_lightning.experiments import folders, jobs
        from ner_lightning.experiments.advice import suggest_pretrained
        from ner_lightning.experiments.composition import compose
        from ner_lightning.experiments.overrides import as_overrides
        from ner_lightning.experiments.run import Run
        from ner_lightning.recognizers.base import Recognizer
        from ner_lightning.recognizers.functions import FunctionRecognizer

        if not (teacher is None or isinstance(teacher, Recognizer)):
            if not callable(teacher):
                raise NerError("teacher is no function", "a model's name goes among the settings")
            teacher = FunctionRecognizer(teacher)
        splits = {"train": train, "dev": dev, "test": test}
        files = {name: each for name, each in splits.items() if _are_paths(each)}
        records = {
            name: _as_json(name, cast(Iterable[Any], each))
            for name, each in splits.items()
            if each is not None and name not in files
        }
        typed = as_overrides(overrides) + as_overrides({f"data.{k}": v for k, v in files.items()})
        config = compose(typed)
        if config["trainer"]["devices"] != 1 and records:
            raise NerError("several devices need the splits as files; save the records first")
        if config["trainer"]["devices"] != 1 and teacher:
            raise NerError("a teacher from Python needs one device", "set trainer.devices=1")
        if path is None:
            data = config["data"] | ({"train": "records"} if "train" in records else {})
            name = folders.run_name(config["model"], data, typed)
            folder = Path("logs", f"{name}_{time.strftime('%m-%d_%H%M%S')}")
        else:
            folder = Path(path).expanduser()
        exact = path is not None
        run = jobs.single_run(config, typed, folder.absolute(), exact, callbacks, records, teacher)
        suggest_pretrained(run, "ner_lightning.train({!r})".format)
        return Run(run.path)


def load_settings(overrides: Overrides = ()) -> Settings:
    """The complete settings that these overrides give, for a Trainer of your own."""
    with needs_full_install("training"):
        from ner_lightning.experiments.completion import complete
        from ner_lightning.experiments.composition import compose
        from ner_lightning.experiments.overrides import as_overrides, typed_keys

    typed = as_overrides(overrides)
    return complete(compose(typed), typed_keys(typed))


def _are_paths(split: Data | None) -> bool:
    items = split if isinstance(split, list | tuple) and split else [split]
    return all(isinstance(each, str | os.PathLike) for each in items)


def _as_json(split: str, records: Iterable[Any]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # NumPy's numbers and arrays
            return value.tolist()
        raise NerError(f"{split} holds a {type(value).__name__}, which JSON cannot; convert it")

    if hasattr(records, "with_format"):  # Hugging Face's data sets
        records = _with_label_names(split, records)
    if hasattr(records, "to_dict") and hasattr(records, "columns"):  # a DataFrame yields its keys
        records = records.to_dict("records")
    if isinstance(records, Mapping):  # a data set by columns, which the reader knows
        records = [records]
    # A record on each line, so that a line's number in a message is the record's.
    return "[" + ",\n".join(json.dumps(record, default=plain) for record in records) + "]\n"


def _with_label_names(split: str, dataset: Any) -> Iterable[Any]:
    from ner_lightning.formats.arrow import with_label_names

    if isinstance(dataset, Mapping):
        raise NerError(f"{split} holds the splits {', '.join(dataset)}; give one of them")
    features = dataset.features.to_dict() if dataset.features else None
    return (with_label_names(record, features) for record in dataset.with_format(None))
