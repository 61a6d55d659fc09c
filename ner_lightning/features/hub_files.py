"""A hub model's files, and what is derived from them once."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import safetensors.numpy

from ner_lightning.atomic import write_file
from ner_lightning.cache import cache_folder
from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array


def hub_file(model: str, name: str, setting: str) -> Path:
    """A file of a hub model or of a local folder. `setting` is where the user named the model."""
    from huggingface_hub import hf_hub_download

    try:
        if Path(model).is_dir():
            return (Path(model) / name).resolve(strict=True)
        return Path(hf_hub_download(model, name))
    except Exception as error:  # the hub client's errors share no narrower base
        raise NerError(
            f"cannot get {name} of {model} ({type(error).__name__}); check the name and the "
            f"connection, or set {setting} to a folder that holds it"
        ) from error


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
        raise


def derived(
    model: str, setting: str, recipe: str, make: Callable[[], dict[str, Array]]
) -> dict[str, Array]:
    """What `make` returns, kept in the cache for as long as the model and the `recipe` stay."""
    if Path(model).is_dir():
        files = sorted(Path(model).iterdir())
        version = repr(
            [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        )
    else:  # the hub's client names a model's folder by its commit
        version = hub_file(model, "config.json", setting).parent.name
    key = hashlib.sha256(f"{model} {version} {recipe}".encode()).hexdigest()[:16]
    path = cache_folder() / "derived" / f"{Path(model).name}-{key}.safetensors"
    with suppress(OSError, safetensors.SafetensorError):  # missing, or cut short
        return safetensors.numpy.load_file(path)
    arrays = make()
    with suppress(NerError):  # a shared cache may be read-only
        write_file(path, safetensors.numpy.save(arrays), shared=True)
    return arrays
