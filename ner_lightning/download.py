"""Files that are fetched once and kept in a cache."""

import gzip
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ner_lightning.cache import cache_folder
from ner_lightning.errors import NerError

_RETRIES = 2
_WORTH_RETRYING = (408, 429)  # among the statuses that blame the request
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|(html|head|body)\b[^>]*>\s*<)", re.I
)
_BLOCK = 1 << 20  # bytes


class _WrongReplyError(ValueError):
    """Pooch tries again after a ValueError."""


class _RefusedError(Exception):
    """Pooch does not try again after this."""


def fetch(url: str, sha256: str | None, name: str, remedy: str) -> Path:
    """The cached copy of `url`."""
    import pooch  # slow to import, and most runs download nothing

    target = cache_folder() / name
    # Checking a large archive takes seconds, so a receipt says that this copy has passed.
    receipt = target.with_name(f"{target.name}.checked")
    with suppress(OSError):
        if receipt.read_bytes() == _stamp(target, sha256):
            return target

    pooch.get_logger().setLevel("WARNING")
    files = pooch.Pooch(
        target.parent, "", {target.name: sha256}, {target.name: url}, retry_if_failed=_RETRIES
    )
    try:
        if sha256 is None and target.is_file() and _fault(target, name):
            target.unlink()  # with a checksum, pooch replaces a wrong copy by itself
        files.fetch(
            target.name, downloader=lambda _url, path, _files: _download(url, Path(path), name)
        )
    except (OSError, ValueError, _RefusedError) as error:
        raise NerError(
            f"cannot download {url} ({_cause(error)}); save it as {target}, or {remedy}"
        ) from error
    with suppress(OSError):  # a shared cache may be read-only
        receipt.write_bytes(_stamp(target, sha256))
    return target


def _stamp(path: Path, sha256: str | None) -> bytes:
    status = path.stat()
    return f"{sha256} {status.st_size} {status.st_mtime_ns}\n".encode()


def _download(url: str, temporary: Path, name: str) -> None:
    """One attempt. Pooch moves the file into the cache only if this raises nothing."""
    from pooch.downloaders import choose_downloader

    try:
        choose_downloader(url, progressbar=True)(url, str(temporary), None)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", 0)
        if 400 <= status < 500 and status not in _WORTH_RETRYING:
            raise _RefusedError(f"HTTP status {status}") from error
        raise
    if fault := _fault(temporary, name):
        raise _WrongReplyError(fault)


def _fault(path: Path, name: str) -> str | None:
    """What shows, without a checksum, that this is not the file called `name`."""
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
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error):
        return "the archive is cut off or damaged"
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, _WrongReplyError | _RefusedError):
        return str(error)
    if type(error) is ValueError:
        return "wrong checksum" if "hash" in str(error) else "not a usable address"
    return type(error).__name__
