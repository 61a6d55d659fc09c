"""Files that are given in the place of a corpus, and what to do with each."""

import re
from pathlib import Path

from ner_lightning.errors import NerError
from ner_lightning.formats.lines import ending

_SPREADSHEET = "a spreadsheet; save it as CSV (UTF-8)"
_AS_TEXT = "which has no labels; to tag or annotate it, save it as plain text (UTF-8)"
_DOCUMENT = f"a word processor's document, {_AS_TEXT}"
_ARCHIVE = "an archive; unpack it, and name a file in it"

_OFFICE = rb"(?:PK\x03\x04|\xd0\xcf\x11\xe0)"  # today's are zip files; then the older container
_BY_START = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data; fetch that with git lfs pull",
    rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)": _SPREADSHEET,
    rb"PK\x03\x04.*(word/|opendocument\.text)|\{\\rtf": _DOCUMENT,
    rb"%PDF-": f"a PDF, {_AS_TEXT}",
    rb"\x80[\x02-\x05]": "a pickle, which could run code; save its records as JSON Lines",
    rb"\x1f\x8b": "packed with gzip; unpack it, or end its name in .gz",
    rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": _ARCHIVE,
    rb".{257}ustar(\x0000|  \x00)": _ARCHIVE,
    _OFFICE: "an Office file; save a spreadsheet as CSV, and a document as plain text",
}
_OFFICE_BY_ENDING = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"), _SPREADSHEET),
    **dict.fromkeys((".docx", ".doc", ".odt", ".pages"), _DOCUMENT),
}


def refuse_other_file(name: str, path: Path, start: bytes) -> None:
    """`start` is the file's first bytes. Its ending alone is not enough: CSV may be named .xls."""
    kinds = (kind for pattern, kind in _BY_START.items() if re.match(pattern, start, re.DOTALL))
    by_ending = _OFFICE_BY_ENDING.get(ending(path)) if re.match(_OFFICE, start) else None
    if kind := by_ending or next(kinds, None):
        raise NerError(f"{name} is {kind}")
