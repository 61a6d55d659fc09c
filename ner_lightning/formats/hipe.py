"""HIPE's historical newspapers: several columns of tags, and sentence ends in the last column."""

import re
from collections.abc import Iterator

from ner_lightning.errors import NerError, advise, option, quote
from ner_lightning.formats.columns.tagged import TaggedSentence, assemble
from ner_lightning.formats.columns.unknown_tags import UNKNOWN_TAG
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus

_HEADER = re.compile(r"\ufeff?TOKEN\s*\t\s*NE-COARSE-LIT", re.IGNORECASE)
_NEW_DOCUMENT = re.compile(r"#\s*(\w+:)?document_id\b")
_SENTENCE_END = re.compile("EndOfSentence|PySBDSegment")  # in 2022, and in 2020
_NOT_ANNOTATED = "_"


def recognises(source: Source) -> bool:
    return bool(_HEADER.match(source.first_row))


def read(source: Source) -> Corpus:
    names = [name.strip() for name in source.first_row.upper().rstrip().split("\t")]
    chosen = (source.options.tag_column or "NE-COARSE-LIT").upper()
    choices = {name: i for i, name in enumerate(names)} | {str(i + 1): i for i in range(len(names))}
    if chosen != "NONE" and chosen not in choices:
        problem = f"no column {chosen} for {option('tag_column')}; it has {', '.join(names)}"
        raise NerError(f"{source.name}: {problem}")
    rows = list(_sentences(source, len(names), choices.get(chosen, 0)))
    if chosen == "NONE" or all(set(row.tags or ()) == {UNKNOWN_TAG} for row in rows):
        rows = [row._replace(tags=None) for row in rows]  # such as a masked test set
    corpus = assemble(source, "HIPE", rows)
    if corpus.tagged and not source.options.tag_column:
        source.notes.append(f"read only {chosen}" + advise("; {} chooses", "tag_column"))
    return corpus


def _sentences(source: Source, width: int, tag_at: int) -> Iterator[TaggedSentence]:
    tokens: list[str] = []
    tags: list[str] = []
    lines: list[int] = []
    ended = starts_document = is_bad = False
    new_document = False  # since the last token
    for number, line in enumerate(source.lines(), 1):
        cells = [cell.strip(" ") or cell for cell in line.rstrip("\t").split("\t")]
        if line.startswith("#") and len(cells) == 1:
            new_document |= bool(_NEW_DOCUMENT.match(line))
            continue
        if not line.strip() or _HEADER.match(line):
            ended = True
            continue
        tag = cells[tag_at] if tag_at < len(cells) else ""
        # The sentences were found by a program, which at times cut an entity in two.
        continues = bool(tags) and tag.startswith("I-") and tag[2:] == tags[-1][2:]
        if new_document or (ended and not continues):
            if tokens and not is_bad:
                yield TaggedSentence(tokens, tags, lines, starts_document)
                starts_document = False
            tokens, tags, lines, is_bad = [], [], [], False
        starts_document |= new_document
        if not tag or not cells[0] or len(cells) > width:
            problem = f"{quote(line)} is not a row of {width} cells"
            source.reject(BadRecordError(problem, "mend it", line=number))
            is_bad = True
        tokens.append(cells[0])
        tags.append(UNKNOWN_TAG if tag == _NOT_ANNOTATED else tag)
        lines.append(number)
        ended, new_document = bool(_SENTENCE_END.search(line, len(cells[0]))), False
    if tokens and not is_bad:
        yield TaggedSentence(tokens, tags, lines, starts_document)
