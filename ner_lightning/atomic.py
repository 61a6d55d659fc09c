"""Writes that either replace a file whole or leave it as it was."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ner_lightning.errors import NerError


def write_file(path: Path, content: bytes | memoryview | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write to, which becomes `path` only if the block ends without an error."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise NerError(
            f"cannot write {path}: {error.strerror}; free some disk space or choose a writable "
            "folder (what was saved before is intact)"
        ) from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
