"""Composing the config: what Hydra is told first, and its complaints as one line each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException, ValidationError

from ner_lightning.bundled import bundled
from ner_lightning.errors import NerError
from ner_lightning.experiments.completion import Config
from ner_lightning.plugins import installed_classes
from ner_lightning.settings.data import DataSettings, VectorSettings
from ner_lightning.settings.model import SearchSettings
from ner_lightning.settings.parsing import unknown_setting
from ner_lightning.settings.run import OptimizerSettings

# The groups that choose a class stay open to Hydra, since their keys depend on the class.
# `settings.parsing` and `Part.build` check those.
_SCHEMAS = {
    "data": DataSettings,
    "vectors": VectorSettings,
    "search": SearchSettings,
    "optimizer": OptimizerSettings,
}
_WANTED = {"Integer": "a whole number", "Float": "a number", "bool": "true or false"}


@contextmanager
def composing() -> Iterator[None]:
    """Around a call of Hydra, from the command line or from Python."""
    store = ConfigStore.instance()
    store.store("schema", _SCHEMAS)
    for name, part in installed_classes().items():
        _register_part(store, name, part)
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise _explained(error) from error


def compose(overrides: Sequence[str]) -> Config:
    """Without a command line."""
    shared = GlobalHydra.instance()
    callers, shared.hydra = shared.hydra, None  # the caller may be a Hydra application itself
    try:
        with composing(), hydra.initialize_config_dir(str(bundled("conf")), version_base="1.3"):
            return as_config(hydra.compose("config", list(overrides)))
    finally:
        GlobalHydra.instance().hydra = callers


def as_config(composed: DictConfig) -> Config:
    return cast(Config, OmegaConf.to_container(composed, resolve=True))


def _explained(error: HydraException | OmegaConfBaseException) -> NerError:
    """One line, with the valid choices, for an override that Hydra has refused."""
    message = str(error).strip().splitlines()[0]
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options:
        group, _, name = error.missing_cfg_file.rpartition("/")
        extra = " (others need an extra, such as pip install '.[sweeps]')" * ("/" in group)
        return NerError(
            f"{group}={name} is not valid; choose from {', '.join(error.options)}{extra}"
        )
    if isinstance(error, OverrideParseException):
        return NerError(f"cannot read {error.override}; write key=value, with odd values in quotes")
    if "Ambiguous value" in message:
        return NerError(f"{message}; add -m to sweep over several values")
    cause = error.__cause__
    if isinstance(cause, OmegaConfBaseException) and "Could not override" in message:
        group, _, name = str(cause.full_key).rpartition(".")
        valid = list(cause.parent_node or ())
        if not group:
            valid += [folder.name for folder in bundled("conf").iterdir() if folder.is_dir()]
        return unknown_setting(str(cause.full_key), valid)
    if isinstance(cause, ValidationError):  # against one of the schemas
        wanted = next(
            (text for word, text in _WANTED.items() if word in str(cause).splitlines()[0]),
            "another kind of value",
        )
        return NerError(
            f"{message.removeprefix('Error merging override ')} is not valid; give {wanted}"
        )
    return NerError(message)


def _register_part(store: ConfigStore, name: str, part: type) -> None:
    """Make it a choice of its config group, with its constructor's defaults as its settings."""
    from ner_lightning.model.decoders import Decoder
    from ner_lightning.model.embedders.base import EmbedderPart
    from ner_lightning.model.encoders import Encoder
    from ner_lightning.model.objectives import Objective

    if not issubclass(part, Encoder | Decoder | EmbedderPart | Objective):
        return  # an input, listed so that tagging can find it without torch
    node = {"name": name, "class": part.__name__}
    for key, parameter in part.parameters_wanted().items():
        if parameter.default is not parameter.empty:
            node[key] = parameter.default
    if issubclass(part, EmbedderPart):
        store.store(name, node, group="embedder/extra", package=f"embedder.extra.{name}")
    elif issubclass(part, Objective):
        store.store(name, node, group="loss")
        store.store(name, {"weight": 1.0} | node, group="loss/extra", package=f"loss.extra.{name}")
    else:
        store.store(name, node, group="encoder" if issubclass(part, Encoder) else "decoder")
