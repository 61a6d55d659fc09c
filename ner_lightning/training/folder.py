"""A run's folder: who owns it, what is in it, and how it is named."""

import contextlib
import itertools
import re
import shlex
import shutil
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock
import yaml

from ner_lightning.atomic import write_file
from ner_lightning.errors import NerError
from ner_lightning.reports.runs import Run
from ner_lightning.training.settings import PATHS, Settings

_LONGEST_NAME = 100


class RunFolder(Run):
    """A run that this process writes."""

    @classmethod
    def create(cls, path: Path, settings: Settings, overrides: Sequence[str]) -> "RunFolder | None":
        """Take a folder for a new run, unless a run already has it."""
        folder = cls(path)
        if any(each.exists() for each in (folder.model, folder.metrics_file, folder.checkpoint)):
            return None
        try:
            path.mkdir(parents=True, exist_ok=True)
            folder.config_file.parent.mkdir()  # atomic: of two runs, only one gets here
        except FileExistsError:
            return None
        folder.describe(settings, overrides)
        return folder

    @classmethod
    def create_near(cls, path: Path, settings: Settings, overrides: Sequence[str]) -> "RunFolder":
        """Take `path`, or else the first free name after it."""
        names = (path.with_name(f"{path.name}-{n}") for n in itertools.count(2))
        made = (cls.create(each, settings, overrides) for each in itertools.chain([path], names))
        return next(filter(None, made))

    def describe(self, settings: Settings, overrides: Sequence[str]) -> None:
        for path, content in ((self.overrides_file, list(overrides)), (self.config_file, settings)):
            write_file(path, yaml.safe_dump(content, allow_unicode=True, sort_keys=False))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system lets go of the lock if this one is killed."""
        try:
            lock = filelock.FileLock(self.config_file.with_name("lock")).acquire(blocking=False)
        except filelock.Timeout:
            raise NerError(
                f"{self.path} is being trained by another process; wait for it"
            ) from None
        with lock:
            yield

    def discard_if_unstarted(self) -> None:
        """A run that was refused before it trained leaves nothing behind."""
        if not (self.model.exists() or self.checkpoint.exists()):
            shutil.rmtree(self.config_file.parent)
            self.remove_curves()
            remove_if_empty(self.path)

    def remove_curves(self) -> None:
        for path in [*self.path.glob("events.out.tfevents.*"), self.path / "hparams.yaml"]:
            path.unlink(missing_ok=True)

    def resume_argument(self) -> str:
        return shlex.quote(f"resume={self.shown}")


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
        return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}-{checksum(name)}"
    return name


def checksum(value: object) -> str:
    return f"{zlib.crc32(repr(value).encode()):08x}"
