"""After the default model has trained on few sentences: the settings that would do better."""

import math
import sys
from collections.abc import Callable

from ner_lightning.experiments.overrides import PATHS, as_overrides, key_of
from ner_lightning.settings.parsing import flatten
from ner_lightning.storage.run import RunFolder, as_typed
from ner_lightning.training.cluster import is_first_rank

_FEW_SENTENCES = 2000
_READING = ("data", "experiment")  # the groups that may say which data to read, and how


def suggest_pretrained(run: RunFolder, command: Callable[[list[str]], str]) -> None:
    """`command` writes overrides in the syntax that the user ran."""
    config = run.config
    if not (run.finished and is_first_rank(config["trainer"]["devices"] != 1)):
        return
    data, few = config["data"], run.metrics.get("train_sentences", math.inf) < _FEW_SENTENCES
    pretrained = config["embedder"]["transformer"] or config["init_from"] or data["unlabelled"]
    if config["model"] != "bilstm_crf" or data["name"] == "sample" or pretrained or not few:
        return
    # Files come from the config: a run may be resumed elsewhere, or have its splits from memory.
    overrides = ["model=pretrained"]
    for key, value in flatten(config):
        if key in PATHS and key.startswith("data.") and value:
            is_one = isinstance(value, str)
            overrides += [f"{key}={as_typed(value)}"] if is_one else as_overrides({key: value})
    for override in run.overrides:
        if (key := key_of(override)).partition(".")[0] in _READING and key not in PATHS:
            overrides.append(override)
    print(
        "\nWith this few labels, a pretrained encoder (a 1.1 GB download) would probably score "
        f"higher:\n  {command(overrides)}",
        file=sys.stderr,
    )
