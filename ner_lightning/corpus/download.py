"""Files that are fetched once and kept in a cache."""

import os
from pathlib import Path

from ner_lightning.errors import NerError


def fetch(url: str, sha256: str | None, name: str, remedy: str) -> Path:
    """The cached copy of `url`. `NER_CACHE` moves the cache."""
    import pooch  # slow to import, and most runs download nothing

    cache = Path(os.environ.get("NER_CACHE") or pooch.os_cache("ner-lightning")).expanduser()
    target = cache / name
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, target.name, target.parent, progressbar=True)
    except (OSError, ValueError) as error:  # no connection; a wrong checksum
        cause = "wrong checksum" if type(error) is ValueError else type(error).__name__
        raise NerError(
            f"cannot download {url} ({cause}); save it as {target}, or {remedy}"
        ) from error
    return target
