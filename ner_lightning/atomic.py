"""Writes that either replace a file whole or leave it as it was."""

import contextlib
import os
from pathlib import Path

from ner_lightning.errors import NerError


def write_file(path: Path, content: bytes | memoryview | str) -> None:
    scratch = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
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
