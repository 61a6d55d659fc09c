"""Telling a file with a token on each line from prose, which can be cut into columns too."""

import re

from ner_lightning.errors import NerError
from ner_lightning.formats.columns.cells import trimmed
from ner_lightning.formats.columns.layout import DOCUMENT_MARK, Layout, find_layout, plain_name
from ner_lightning.formats.lines import ending
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.source import Source

_ENDINGS = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_LINES = 300  # that a file is judged on
_SURE_TAG = re.compile(r"[Oo]|[BSbs]-[^\W\d]\S*")
_TAG = re.compile(r"[OoBI0-]|(?i:[BIESMLU])[-_].+|.+-[BIES]|[A-Z_]{2,}")
_TOKEN = re.compile(r"\W+|\S{0,30}[^\s!?。！？，]")


def recognises(source: Source) -> bool:
    options, head = source.options, source.head[:_LINES]
    if ending(source.path) in _ENDINGS or any(map(DOCUMENT_MARK.match, head[:3])):
        return True
    lines = [line for line in head if line.strip(" \t,;") and not line.startswith("#")]
    try:
        layout = find_layout(source.name, head, ReadOptions(separator=options.separator))
    except NerError:
        return False
    rows = [trimmed(layout.cut, line) for line in lines]
    rows = [row for row in rows if len(row) == layout.width and row != layout.header]
    if not rows or (len(rows) < 0.8 * len(lines) and not layout.header):
        return False
    if layout.conllu:
        return layout.separator == "\t"
    if layout.sentence_rows:
        return True
    has_words = _most([bool(_TOKEN.fullmatch(row[layout.token])) for row in rows], 0.5)
    if has_words and _have_tags(rows, layout):
        return True
    if layout.header and layout.separator != " ":
        return has_words and (
            layout.sentence is not None or plain_name(layout.header[layout.token]) != "text"
        )
    return layout.width == 1 and _are_sentences(head)


def _have_tags(rows: list[list[str]], layout: Layout) -> bool:
    tags = [row[-1 if layout.tag is None else layout.tag] for row in rows]
    are_tags = layout.width > 1 and _most([bool(_TAG.fullmatch(tag)) for tag in tags], 0.8)
    if are_tags and layout.separator == "\t" and layout.width == 2 and not layout.header:
        return True
    # Elsewhere "Plan B" or "an E-mail" would pass, so some tag must be beyond doubt.
    is_sure = are_tags and any(map(_SURE_TAG.fullmatch, tags))
    return len(rows) > 1 and layout.tag is not None and (is_sure or tags.count("O") > len(tags) / 2)


def _are_sentences(lines: list[str]) -> bool:
    """A list of words is prose. Sentences have empty lines between them, and either a line for a
    full stop or, as `ner convert` writes them, an empty line after the last too."""
    words = [line for line in lines if line]
    ends = len(lines) - len(words)
    if not 0 < ends <= len(words) / 2 or not _most([bool(_TOKEN.fullmatch(w)) for w in words], 0.9):
        return False
    return not {*".!?。।"}.isdisjoint(words) or (ends > 1 and not lines[-1])


def _most(flags: list[bool], share: float) -> bool:
    return sum(flags) >= share * len(flags)
