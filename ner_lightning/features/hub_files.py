"""A hub model's files, and what is derived from them once."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import safetensors.numpy

from ner_lightning.atomic import write_file
from ner_lightning.cache import cache_folder, content_key, sole_writer
from ner_lightning.errors import NerError, first_line
from ner_lightning.features.arrays import Array


def hub_file(model: str, name: str, setting: str) -> Path:
    """A file of a hub model or of a local folder. `setting` is where the user named the model."""
    from huggingface_hub import hf_hub_download

    if Path(model).is_file():
        raise NerError(f"{setting}={model} is a file; give the folder that holds it")
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise NerError(f"{model} has no {name}; add it, or choose another {setting}")
        return Path(model) / name
    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # the hub client's errors share no narrower base
        raise NerError(f"cannot get {name} of {setting}={model}: {explain(error)}") from error


def explain(error: Exception) -> str:
    """Why a model could not be fetched or loaded, and the remedy. Libraries wrap the real cause
    in errors of their own, which blame the connection for nearly anything."""
    from huggingface_hub import errors

    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    for cause in reversed(causes):
        match cause:
            case errors.GatedRepoError():
                return "it is gated; accept its terms on the hub, and run hf auth login"
            case errors.RepositoryNotFoundError() | errors.HFValidationError():
                return "there is no such folder, and no such public hub model; check the name"
            case errors.RemoteEntryNotFoundError():
                return "the model has no such file; choose another model"
            case errors.HfHubHTTPError():
                status = cause.response.status_code
                return f"the hub answered with HTTP status {status}; give a local folder instead"
            case errors.OfflineModeIsEnabled():
                return "it is not in the hub's cache, and HF_HUB_OFFLINE is set; unset that"
            case errors.LocalEntryNotFoundError():
                return "the hub cannot be reached; check the connection, or give a local folder"
    return f"{first_line(error)}; mend the model's files, or choose another model"


def weights_file(model: str, endings: tuple[str, ...], setting: str) -> Path:
    """The model's weights; if they are sharded, the shard with a tensor whose name ends so."""
    try:
        return hub_file(model, "model.safetensors", setting)
    except NerError:
        with suppress(NerError, StopIteration):
            index = hub_file(model, "model.safetensors.index.json", setting)
            shards = json.loads(index.read_bytes())["weight_map"]
            shard = next(file for name, file in shards.items() if name.endswith(endings))
            return hub_file(model, Path(shard).name, setting)
        with suppress(NerError):
            return hub_file(model, "pytorch_model.bin", setting)
        raise


def model_version(model: str, setting: str) -> str:
    """A hub model's commit, or a checksum of a folder's files."""
    if not Path(model).is_dir():  # the hub's client names a model's folder by its commit
        return hub_file(model, "config.json", setting).parent.name
    # Not of its subfolders, which are never read and may hold many large checkpoints.
    files = (file for file in sorted(Path(model).glob("[!.]*")) if file.is_file())
    return " ".join(f"{file.name}:{content_key(file)}" for file in files if file.suffix != ".md")


def derived(
    model: str, version: str, recipe: str, make: Callable[[], dict[str, Array]]
) -> dict[str, Array]:
    """What `make` returns, kept in the cache for this `model_version` and this `recipe`."""
    key = hashlib.sha256(f"{model} {version} {recipe}".encode()).hexdigest()[:16]
    path = cache_folder() / "derived" / f"{Path(model).name}-{key}.safetensors"
    # A shared cache may be read-only.
    with suppress(OSError), sole_writer(path.parent):
        pass  # which clears up after killed writers, also when there is nothing to write
    with suppress(OSError, safetensors.SafetensorError):  # missing, or cut short
        return safetensors.numpy.load_file(path)
    arrays = make()
    with suppress(NerError, OSError), sole_writer(path.parent):
        write_file(path, safetensors.numpy.save(arrays))
    return arrays
