"""What a user can say about a file when the file itself leaves it open."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ner_lightning.errors import bad_choice
from ner_lightning.formats.lines import read_lines
from ner_lightning.text.splitter import Splitter

SEPARATORS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
OFFSETS = ("auto", "code-points", "utf-16", "crlf", "inclusive")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    labels: Sequence[str] | None = None  # the names of integer tags, from 0 up
    format: str = "auto"  # or a name in detection.py
    separator: str | None = None
    token_column: str | None = None  # a number from 1, a header's name or a JSON key
    tag_column: str | None = None  # the same, or "none"
    keep_unannotated: bool = False  # read texts that nobody has annotated as having no entities
    offsets: str = "auto"  # how character spans count; traits join as in utf-16+crlf
    skip_bad_records: bool = False
    # Also leave out long runs of texts without spans. Only for training: a score that lost
    # them would not count its false positives there.
    guess_unannotated: bool = False
    splitter: type[Splitter] = Splitter  # for raw texts; a stored run may need an older one
    keep_fields: bool = False  # whether to fill `Document.fields`
    field: str | None = None  # the column or key with the text, where only texts are read

    def __post_init__(self) -> None:
        if self.separator is not None and self.separator not in SEPARATORS:
            raise bad_choice("separator", self.separator, SEPARATORS)
        parse_offsets(self.offsets)


def parse_offsets(offsets: str) -> frozenset[str] | None:
    """How offsets differ from code points with exclusive ends; None leaves it to the file."""
    if offsets == "auto":
        return None
    traits = frozenset(offsets.split("+"))
    if not traits <= set(OFFSETS[1:]) or {"code-points", "utf-16"} <= traits:
        raise bad_choice("offsets", offsets, [*OFFSETS, "or several as in utf-16+crlf"])
    return traits - {"code-points"}


def parse_labels(labels: str | Sequence[str] | None) -> tuple[str, ...] | None:
    """Names of integer tags, from a list, a comma-separated string or a file of them."""
    if not isinstance(labels, str):
        return None if labels is None else tuple(map(str, labels))
    if "," not in labels and Path(labels).expanduser().is_file():
        labels = ",".join(read_lines(labels))
    return tuple(name for part in labels.split(",") if (name := part.strip(" []'\"")))
