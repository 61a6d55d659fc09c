"""Telling a table of tokens from prose, which can be cut into columns too."""

import re

from ner_lightning.errors import NerError
from ner_lightning.formats.columns.cells import split_tags
from ner_lightning.formats.columns.layout import DOCUMENT_MARK, Layout, find_layout, plain_name
from ner_lightning.formats.lines import ending
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.source import Source
from ner_lightning.text.schemes import is_tag

XML = re.compile(r"\s*(<\?xml|<!DOCTYPE|<html)", re.IGNORECASE)
_ELEMENT = re.compile(r"\s*</?[A-Za-z][^<>]*>")
_SENTENCE_END = re.compile(r"[^\W\d]{2}[.!?。！？]$")
_NUMBER = re.compile(r"[\d.-]*")
_ENDINGS = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_LINES = 300  # that a file is judged on
_SURE_TAG = re.compile(r"[Oo]|[BSbs]-[^\W\d]\S*")
_TAG = re.compile(r"[OoBI0-]|(?i:[BIESMLU])[-_].+|.+-[BIES]|[A-Z_]{2,}")
_TOKEN = re.compile(r"\W+|\S{0,30}[^\s!?。！？，]")


def is_table(layout: Layout) -> bool:
    """Without a header or tags, the rows must look alike and not like sentences."""
    if layout.header or not all(map(_NUMBER.fullmatch, layout.seen_tags)):
        return True
    lines = layout.lines
    prose = sum(bool(_ELEMENT.match(line) or _SENTENCE_END.search(line[-3:])) for line in lines)
    is_one_row = len(lines) == 1 and layout.width > 2
    return layout.is_aligned and prose <= len(lines) / 2 and not is_one_row


def is_prose(layout: Layout) -> bool:
    """Lines of running words. Some may end in a number, or hold an O or an "e-mail" by chance."""
    lines = [line.strip() for line in layout.lines]
    if layout.header or layout.conllu or layout.sentence_rows or not lines:
        return False
    if layout.tag is not None:
        tags = [row[layout.tag] for row in layout.rows if len(row) == layout.width]
        tags = [tag for tag in tags if tag.isdigit() or is_tag(tag)]
        if layout.width < 4 or len(tags) > len(lines) / 2:
            return False
    if any("\t" in line or _ELEMENT.match(line) for line in lines):
        return False
    running = sum(map(_runs_on, lines))
    return running > len(lines) / 2 or (layout.separator == " " and not is_table(layout))


def _runs_on(line: str) -> bool:
    words = line.split()
    plain = sum(word.isalpha() and not word[0].isupper() for word in words[1:])
    return bool(_SENTENCE_END.search(line[-3:])) or (len(words) > 3 and plain > 1)


def has_token_rows(source: Source) -> bool:
    """Where any text will do, a file is prose unless it clearly has a token on each line."""
    options, head = source.options, source.head[:_LINES]
    if ending(source.path) in _ENDINGS or any(map(DOCUMENT_MARK.match, head[:3])):
        return True
    try:
        layout = find_layout(source.name, head, ReadOptions(separator=options.separator))
    except NerError:
        return False
    rows = [row for row in layout.rows if len(row) == layout.width and row != layout.header]
    if not (layout.lines and rows and (layout.is_aligned or layout.header)):
        return False
    if layout.conllu:
        return layout.separator == "\t"
    if layout.sentence_rows and layout.tag is not None:  # unless its "tags" are amounts: 1,50
        counts = [
            (len(row[layout.token].split()), len(split_tags(row[layout.tag]))) for row in rows
        ]
        return _most([words == tags for words, tags in counts], 0.5)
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
