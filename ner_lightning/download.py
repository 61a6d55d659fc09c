"""Files that are fetched once and kept in a cache."""

import gzip
import re
import time
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ner_lightning.cache import cache_folder, sole_writer
from ner_lightning.errors import NerError

_ATTEMPTS = 3
_WORTH_RETRYING = (408, 429)  # among the statuses that blame the request
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|(html|head|body)\b[^>]*>\s*<)", re.I
)
_BLOCK = 1 << 20  # bytes


def fetch(url: str, sha256: str | None, name: str, remedy: str) -> Path:
    """The cached copy of `url`."""
    target = cache_folder() / name
    # Checking a large archive takes seconds, so a receipt says that this copy has passed.
    receipt = target.with_name(f"{target.name}.checked")
    with suppress(OSError):
        if receipt.read_bytes() == _stamp(target, sha256):
            return target

    try:
        if _fault(target, name, sha256):
            with sole_writer(target.parent):
                if _fault(target, name, sha256):  # another process may have fetched it by now
                    _download(url, target, sha256)
    except (OSError, ValueError) as error:
        cause = error if type(error) is ValueError else type(error).__name__
        raise NerError(
            f"cannot download {url} ({cause})", f"save it as {target}, or {remedy}"
        ) from error
    with suppress(OSError):  # a shared cache may be read-only
        receipt.write_bytes(_stamp(target, sha256))
    return target


def _stamp(path: Path, sha256: str | None) -> bytes:
    status = path.stat()
    return f"{sha256} {status.st_size} {status.st_mtime_ns}\n".encode()


def _download(url: str, target: Path, sha256: str | None) -> None:
    """A file takes the target's name only once it has passed."""
    from pooch.downloaders import choose_downloader  # slow to import, and seldom needed

    partial = target.with_name(f".{target.name}.partial")
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            choose_downloader(url, progressbar=True)(url, str(partial), None)
            if fault := _fault(partial, target.name, sha256):
                raise ValueError(fault)
            partial.replace(target)
            return
        except (OSError, ValueError) as error:
            status = getattr(getattr(error, "response", None), "status_code", 0)
            if 400 <= status < 500 and status not in _WORTH_RETRYING:
                raise ValueError(f"HTTP status {status}") from error
            if attempt == _ATTEMPTS:
                raise
            time.sleep(attempt)
        finally:
            partial.unlink(missing_ok=True)


def _fault(path: Path, name: str, sha256: str | None) -> str | None:
    """What shows that this is not the file called `name`."""
    from pooch.hashes import hash_matches

    if not path.is_file():
        return "there is no file"
    if sha256 and hash_matches(path, sha256):
        return None
    with path.open("rb") as stream:
        start = stream.read(1000)
    if not start:
        return "the reply is empty"
    if _WEB_PAGE.match(start):
        return "the reply is a web page"
    try:
        if name.lower().endswith(".zip"):
            zipfile.ZipFile(path).close()  # its table of contents comes last
        elif name.lower().endswith(".gz"):
            with gzip.open(path) as unpacked:
                while unpacked.read(_BLOCK):
                    pass
    except zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error:
        return "the archive is cut off or damaged"
    return "wrong checksum" if sha256 else None
