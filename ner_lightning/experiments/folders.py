"""Finding, naming and claiming runs' folders."""

import contextlib
import itertools
import os
import re
import shlex
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import yaml

from ner_lightning.atomic import write_file
from ner_lightning.errors import NerError
from ner_lightning.experiments.overrides import PATHS
from ner_lightning.settings.parsing import as_plain
from ner_lightning.storage.run import RunFolder

_LONGEST_NAME = 100
# The beginnings of settings that a run's name leaves out.
_UNNAMED = ("model", "data", "resume", "teacher", "trainer.", "vectors.")


def find_runs(folders: Iterable[str | Path]) -> list[RunFolder]:
    found: dict[Path, RunFolder] = {}
    for folder in folders:
        if not Path(folder).expanduser().is_dir():
            raise NerError(f"{folder} is not a folder; give one that holds runs, such as logs")
        for parent, children, _ in os.walk(Path(folder).expanduser()):
            children.sort()
            if (run := RunFolder(Path(parent))).config_file.is_file():
                found.setdefault(run.path.resolve(), run)
                children[:] = [name for name in children if name != run.teacher.name]
    return list(found.values())


def claim(path: Path) -> RunFolder | None:
    """Take a folder for a new run, unless a run already has it."""
    run = RunFolder(path)
    if any(each.exists() for each in (run.model, run.metrics_file, run.checkpoint)):
        return None
    try:
        path.mkdir(parents=True, exist_ok=True)
        run.config_file.parent.mkdir()  # atomic: of two runs, only one gets here
    except FileExistsError:
        return None
    return run


def claim_near(path: Path) -> RunFolder:
    """Take `path`, or else the first free name after it."""
    names = (path.with_name(f"{path.name}-{n}") for n in itertools.count(2))
    return next(filter(None, map(claim, itertools.chain([path], names))))


def beside(path: Path, config: object) -> RunFolder:
    """For a sweep's job whose own folder holds a run with other settings."""
    return RunFolder(path.with_name(f"{path.name}-{_checksum(config)}"))


def record_settings(run: RunFolder, settings: object, overrides: Sequence[str]) -> None:
    for path, content in ((run.overrides_file, overrides), (run.config_file, settings)):
        write_file(path, yaml.safe_dump(as_plain(content), allow_unicode=True, sort_keys=False))


@contextlib.contextmanager
def training_in(run: RunFolder) -> Iterator[None]:
    """Keep other processes out. The system lets go of the lock if this one is killed."""
    try:
        lock = filelock.FileLock(run.config_file.with_name("lock")).acquire(blocking=False)
    except filelock.Timeout:
        raise NerError(f"{run.path} is being trained by another process; wait for it") from None
    with lock:
        run.failure_file.unlink(missing_ok=True)
        yield


def discard_if_unstarted(run: RunFolder) -> None:
    """A run that was refused before it trained leaves nothing behind."""
    if RunFolder(run.teacher).config_file.exists():
        discard_if_unstarted(RunFolder(run.teacher))
    if not any(each.exists() for each in (run.model, run.checkpoint, run.teacher, run.answers)):
        shutil.rmtree(run.config_file.parent)
        for path in [*run.path.glob("events.out.tfevents.*"), run.path / "hparams.yaml"]:
            path.unlink(missing_ok=True)
        remove_if_empty(run.path)


def resume_argument(run: RunFolder) -> str:
    return shlex.quote(f"resume={run.shown}")


def remove_if_empty(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.rmdir()


def folder_name(overrides: Sequence[str]) -> str:
    """A legible name, safe in a shell and on any file system, from `key=value` overrides."""
    parts = []
    for override in overrides:
        key, _, value = override.lstrip("+").partition("=")
        value = value.strip("'\"")
        parts.append(f"{key}={Path(value).name if key in PATHS else value}")
    name = re.sub(r"[^\w.=,+-]+", "_", ",".join(parts))
    if len(name.encode()) > _LONGEST_NAME:
        return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}-{_checksum(name)}"
    return name


def _checksum(value: object) -> str:
    return f"{zlib.crc32(repr(value).encode()):08x}"


def run_name(model: str, data: Mapping[str, Any], overrides: Sequence[str]) -> str:
    files = data["train"] if isinstance(data["train"], str | None) else "files"
    source = files or (data["dir"] if data["name"] == "sample" else None)
    if not source and data["name"] == "sample" and data["unlabelled"]:
        source = data["unlabelled"] if isinstance(data["unlabelled"], str) else "files"
    corpus = folder_name([f"={Path(str(source)).stem}"])[1:] if source else data["name"]
    own = [o for o in overrides if not o.lstrip("+").replace("=", ".").startswith(_UNNAMED)]
    return "_".join(filter(None, [model, corpus, folder_name(own)]))
