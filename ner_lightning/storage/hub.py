"""Saved models that are shared as repositories of the Hugging Face hub."""

import re
from pathlib import Path

from ner_lightning.errors import NerError
from ner_lightning.features.hub_files import hub_file

_NAME = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]*)/[A-Za-z0-9][A-Za-z0-9_.-]*")
_FOLDERS_OF_RUNS = ("logs", "runs", "models", "outputs", "multirun")
# A repository may hold a whole run, or another library's weights. Only a model's files are fetched.
_FILES = [
    "model.json",
    "model/model.json",
    *(f"*-{'[0-9a-f]' * 8}.{ending}" for ending in ("json", "safetensors", "onnx")),
]


def is_hub_name(path: str | Path) -> bool:
    """`owner/name`, unless it may well be a path: a mistyped one should not leave the machine."""
    match = _NAME.fullmatch(path) if isinstance(path, str) else None
    return match is not None and match[1] not in _FOLDERS_OF_RUNS and not Path(match[1]).exists()


def is_other_model(path: str | Path) -> bool:
    """Whether a folder or a repository holds a model of the transformers library, not ours."""

    def has(file: str) -> bool:
        if not is_hub_name(path):
            return (Path(path).expanduser() / file).is_file()
        try:
            return hub_file(str(path), file, "model").is_file()
        except NerError:  # if the hub is at fault, `download` says so
            return False

    return has("config.json") and not (has("model.json") or has("model/model.json"))


def download(name: str) -> Path:
    """The repository's folder in the hub's cache, which also serves without a connection."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # the hub client's errors share no narrower base
        raise NerError(
            f"{name} is no folder here, and the hub did not give it ({type(error).__name__}); "
            "check the path, or the repository's name, your login and the connection"
        ) from error
