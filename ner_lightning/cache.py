"""The folder for what is downloaded or derived once, and the keys of what is cached."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ner_lightning.errors import NerError

_BLOCK = 2**20  # bytes


def cache_folder() -> Path:
    """The user's cache, unless `NER_CACHE` names another folder."""
    import pooch  # slow to import, and tagging does without it

    return Path(os.environ.get("NER_CACHE") or pooch.os_cache("ner-lightning")).expanduser()


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Wait for other processes to finish writing in a folder of the cache. Their locks end when
    they do, so any partial file that is left was a killed one's, and is deleted."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        for abandoned in folder.glob(".*.partial"):
            abandoned.unlink()
        yield


def content_key(*paths: Path) -> str:
    """A checksum of some files, and of all the files in some folders. Times and sizes would not
    do: an edit can keep a file's size, a copy its time, and neither changes its folder's."""
    checksum = 0
    try:
        for path in paths:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                name = file.relative_to(path)
                if file.is_dir() or any(part.startswith(".") for part in name.parts):  # as .git
                    continue
                checksum = zlib.crc32(bytes(name), checksum)
                with file.open("rb") as stream:
                    while block := stream.read(_BLOCK):
                        checksum = zlib.crc32(block, checksum)
    except OSError as error:
        raise NerError(f"cannot read {error.filename}: {error.strerror}; check the path") from error
    return f"{checksum:08x}"
