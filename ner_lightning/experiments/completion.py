"""From a composed config to complete settings.

This is the only place that asks which keys were typed. Below it, a run depends on its settings
alone, and `.hydra/config.yaml` records them as they were used.
"""

import copy
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ner_lightning.errors import NerError
from ner_lightning.experiments.overrides import HUB_NAMES, PATHS
from ner_lightning.settings.model import GROUPS
from ner_lightning.settings.parsing import flatten, parse
from ner_lightning.settings.run import FROM_PYTHON, Settings
from ner_lightning.storage.hub import is_hub_name
from ner_lightning.storage.model import model_folder, read_manifest

Config = dict[str, Any]  # as Hydra composes it, in plain containers

_OWN_DATA = ("teacher", *(name for name in PATHS if name.startswith("data.")))
# Tables of words and affixes would learn just the listed names, and case is a clue that it needs.
_FROM_NAMES = {
    "embedder.word": False,
    "embedder.affix_size": 0,
    **{f"data.recase.{case}": 0 for case in ("lower", "upper", "title")},
    "min_updates": 900,
    "trainer.max_epochs": 3,
}
_LANGUAGE_MODEL_WEIGHT = 0.05
_AFFIX_SIZE = 16
_DECODER_SHAPE = ("scheme", "hidden_layers", "hidden_size", "nonlinearity")
# What may differ from a trained model's setting, since no weight depends on it.
_ADJUSTABLE = ("dropout", "word_dropout", "character_dropout", "alpha", "method", "width")


def complete(config: Config, typed: Collection[str]) -> Settings:
    config = copy.deepcopy(config)
    data = config["data"]
    if isinstance(data["train"], dict):
        data["train"] = [data["train"]]
    _make_paths_absolute(config)
    # The sample never fills in beside the user's own files, unless it was asked for.
    has_own = any(value for name, value in flatten(config) if name in _OWN_DATA)
    if data["name"] == "sample" and (
        data["train"] or data["dir"] or (has_own and "data" not in typed)
    ):
        data["name"] = "custom"
    # What a preset chose for its own parts does not hold for those that replace them.
    if "decoder" in typed and not {"search", "search.method"}.intersection(typed):
        config["search"]["method"] = "auto"
    for_tags = ("decoder", "decoder.scheme", "search", "search.method", "variant")
    if config["init_from"] or not set(for_tags).isdisjoint(typed):
        config["auto_span"]["nested"] = None
    if "vectors.url" in typed and "vectors.sha256" not in typed:
        config["vectors"]["sha256"] = None
    if "trainer.max_epochs" in typed and "min_updates" not in typed:
        config["min_updates"] = 0
    if config["trainer"]["max_epochs"] is None:
        config["trainer"]["max_epochs"] = -1
    if config["embedder"]["affix_size"] == "auto":  # a character CNN sees the affixes already
        config["embedder"]["affix_size"] = 0 if config["embedder"]["characters"] else _AFFIX_SIZE
    if config["init_from"]:
        _keep_trained_parts(config, typed)
    if config["loss"]["language_model"] == "auto":
        config["loss"]["language_model"] = _LANGUAGE_MODEL_WEIGHT * _suits_language_model(config)
    if parse(Settings, config).from_names:
        own = {name: value for name, value in _FROM_NAMES.items() if name not in typed}
        if "trainer.max_epochs" in typed:
            own.pop("min_updates", None)
        for name, value in own.items():
            assign(config, name, value)
    return parse(Settings, config)


def assign(config: Config, name: str, value: Any) -> None:
    *groups, key = name.split(".")
    for group in groups:
        config = config[group]
    config[key] = value


def _make_paths_absolute(config: Config) -> None:
    """So that a run can be resumed from any folder."""
    for name, value in list(flatten(config)):
        if name in PATHS or (
            name in HUB_NAMES and value and Path(str(value)).expanduser().is_dir()
        ):
            assign(config, name, located(name, value))


def located(name: str, value: Any) -> Any:
    """A setting's absolute paths, unless it is a teacher that lies in no folder."""
    is_no_path = name == "teacher" and (value == FROM_PYTHON or is_hub_name(value))
    return value if is_no_path else absolute(value)


def absolute(paths: Any) -> Any:
    """A path, or the paths in a list of files."""
    if isinstance(paths, list):
        return list(map(absolute, paths))
    if isinstance(paths, dict):
        return {key: absolute(each) if key == "path" else each for key, each in paths.items()}
    return None if paths is None else str(Path(str(paths)).expanduser().absolute())


def _suits_language_model(config: Config) -> bool:
    """Each half of a state must have read one way only, or it would see the word to predict."""
    encoder = config["encoder"]
    one_layer = encoder.get("bidirectional") is True and encoder["layers"] == 1
    return (
        one_layer
        and not encoder["attention_heads"]
        and not (encoder["skip"] or config["embedder"]["transformer"])
    )


def _keep_trained_parts(config: Config, typed: Collection[str]) -> None:
    """With `init_from` the architecture is the trained model's, apart from dropout rates that
    were typed, and from the choice of decoder and search."""
    for name in (
        "embedder",
        "embedder/extra",
        "encoder",
        "vectors",
        "vectors.path",
        "data.gazetteer",
    ):
        if name in typed:
            raise NerError(
                f"init_from keeps the trained model's own {name}; leave that setting out"
            )
    trained = read_manifest(model_folder(config["init_from"]))["architecture"]
    groups = {group: dict(trained[group]) for group in GROUPS}
    is_prior = config["decoder"]["name"] == "prior"
    if "decoder" in typed or is_prior:
        shape = {key: trained["decoder"][key] for key in _DECODER_SHAPE}
        groups |= {"decoder": config["decoder"] | shape, "search": config["search"]}
    elif "search" in typed:
        groups["search"] = config["search"]
    for name in typed:
        group, _, key = name.partition(".")
        if group in groups and key:
            value = config[group].get(key)
            if key not in _ADJUSTABLE and trained[group].get(key, value) != value:
                raise NerError(
                    f"init_from keeps a trained model's parts and sizes; leave out {name}"
                )
            groups[group][key] = value
    config |= groups
    if is_prior and "trainer.max_epochs" not in typed:
        # Alpha is varied on a model that is trained already.
        config["trainer"]["max_epochs"] = config["min_updates"] = 0
