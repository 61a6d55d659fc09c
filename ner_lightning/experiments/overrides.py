"""Overrides from the command line or from Python, written in Hydra's grammar."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from ner_lightning.errors import NerError

PATHS = (
    "data.train",
    "data.dev",
    "data.test",
    "data.dir",
    "data.unlabelled",
    "data.gazetteer",
    "data.rules",
    "vectors.path",
    "teacher",
    "init_from",
    "resume",
)
HUB_NAMES = ("embedder.transformer", "embedder.subwords", "teacher_encoder")  # or folders
_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")
_WITH_COMMAS = ("data.labels", "teacher_map")
_COLUMNS = ("data.field", "data.token_column", "data.tag_column")
_TEXTS = (*_WITH_COMMAS, *_COLUMNS, "data.encoding", "vectors.member")
_LISTS = ("data.train", "data.unlabelled")
# In a list of files, what needs quoting: a name, but neither a key nor what is quoted already.
_LIST_ITEM = re.compile(
    r"""('[^']*'|"[^"]*")|\s*\b(?:path|types):|[^\[\]{},\s](?:[^\[\]{},]*[^\[\]{},\s])?"""
)
_KEYWORDS = ("null", "true", "false", "inf", "nan")  # Hydra would not take these for text
_SWEEP = re.compile(r"[^\[{'\"]*,.*|(range|choice|glob|interval|tag|int|sort|shuffle)\(.*")


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """Quote what must be taken as typed, and let any Trainer argument be set without a +."""
    sweeping = bool({"-m", "--multirun"}.intersection(arguments))
    flags, overrides, fixed = [], [], []
    for argument in arguments:
        key, is_override, value = argument.partition("=")
        if argument.startswith("-") or not (is_override or argument.startswith("~")):
            flags.append(argument)
            continue
        name = key.lstrip("+")
        swept = bool(_SWEEP.fullmatch(value))
        if name in _LISTS and _is_list(value):
            value, swept = _LIST_ITEM.sub(_quoted_item, value), "],[" in value
        elif name in (*PATHS, *HUB_NAMES, *_FOLDERS, *_TEXTS) and not _is_hydra_syntax(name, value):
            may_list = sweeping and name not in (*_FOLDERS, *_WITH_COMMAS)
            values = (
                value.split(",") if may_list and not Path(value).expanduser().exists() else [value]
            )
            value, swept = ",".join(_quoted(name, each) for each in values), len(values) > 1
        if not swept:
            fixed.append(name)
        overrides.append(f"{'++' if key.startswith('trainer.') else ''}{key}{is_override}{value}")
    for previous, flag in zip(["", *flags], flags, strict=False):
        if not flag.startswith("-") and previous in ("", "-m", "--multirun"):
            raise NerError(f"{flag} is not a setting; write key=value, such as data.train={flag}")
    # A sweep's jobs are named by the settings that vary.
    excluded = ",".join(_quoted("", name) for name in fixed)
    return [*flags, "--"] * bool(flags) + [
        *overrides,
        f"hydra.job.config.override_dirname.exclude_keys=[{excluded}]",
    ]


def _quoted_item(item: re.Match[str]) -> str:
    is_key = item[0].strip() in ("path:", "types:")
    return item[0] if item[1] or is_key else _quoted("", item[0])


def _is_list(value: str) -> bool:
    return value.startswith("[") and value.endswith("]") and not Path(value).exists()


def _is_hydra_syntax(name: str, value: str) -> bool:
    if Path(value).exists() and value:
        return False
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return quoted or value == "null" or (name in _FOLDERS and "${" in value)


def _quoted(name: str, value: str) -> str:
    if name in _FOLDERS:
        value = str(Path(value).expanduser())
    return QuotedString(value.replace("${", r"\${"), Quote.single).with_quotes()


def as_overrides(overrides: Mapping[str, Any] | Sequence[str]) -> list[str]:
    """In Hydra's grammar, as the command line would have passed them on."""
    if isinstance(overrides, str):
        raise TypeError("overrides are a mapping, or a list of key=value strings")
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={_written(key, value)}" for key, value in overrides.items()]
    typed = for_hydra(overrides)[:-1]  # the last one only names a sweep's jobs
    if any(each.lstrip("+").startswith(("-", "hydra.", "hydra/")) for each in typed):
        raise NerError("train() makes one run, in the folder `path`; for sweeps, use the command")
    return typed


def _written(key: str, value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        text = str(value)
        is_plain = text.isascii() and text.isidentifier() and text.lower() not in _KEYWORDS
        return text if is_plain else _quoted(key, text)
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{k}:{_written(key, each)}" for k, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(_written(key, each) for each in value) + "]"
    return "null" if value is None else str(value)


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def typed_keys(overrides: Sequence[str]) -> set[str]:
    return set(map(key_of, overrides))
