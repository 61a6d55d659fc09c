"""OntoNotes in CoNLL-2012's columns, where brackets mark an entity: `(PERSON*`, `*`, `*)`."""

import re
from itertools import groupby

from ner_lightning.errors import bad_line, quote
from ner_lightning.formats.columns.cells import cutter
from ner_lightning.formats.source import BadRecordError, Lines, Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.spans import Span, in_order

_WORD, _ENTITY = 3, 10  # columns; more follow, one for each verb of the sentence
_BRACKETS = re.compile(r"((?:\([^\s()*]+)*)\*?(\)*)")
_cut = cutter(" ", False)


def recognises(source: Source) -> bool:
    cells = _cut(source.first_row)
    is_numbered = len(cells) > _ENTITY and cells[1].isdigit() and cells[2].isdigit()
    return is_numbered and bool(_BRACKETS.fullmatch(cells[_ENTITY]))


def read(source: Source) -> Corpus:
    documents: list[list[Sentence]] = [[]]
    for has_tokens, run in groupby(source.numbered_lines(), _is_token):
        if has_tokens:
            with source.record():
                documents[-1].append(_sentence(source, list(run)))
        elif any(line.startswith("#begin document") for _, line in run):
            documents.append([])
    scheme = "token spans" if source.reads_labels else None
    return Corpus(source.name, [Document(each) for each in documents if each], "OntoNotes", scheme)


def _is_token(row: tuple[int, str]) -> bool:
    return bool(row[1].strip()) and not row[1].startswith("#")


def _sentence(source: Source, rows: Lines) -> Sentence:
    tokens, spans = [], []
    opened: list[tuple[int, str]] = []  # the first token and the type of each unclosed entity
    for position, (number, line) in enumerate(rows):
        cells = _cut(line)
        match = _BRACKETS.fullmatch(cells[_ENTITY]) if len(cells) > _ENTITY else None
        if not match:
            problem = f"{quote(line)} has no brackets in column {_ENTITY + 1}"
            raise BadRecordError(problem, "write * outside entities", line=number)
        if cells[_WORD] == "[WORD]":
            problem = "a skeleton file, which holds no words"
            raise bad_line(source.name, number, problem, "fill them in with skeleton2conll")
        tokens.append(cells[_WORD])
        opened += [(position, label) for label in match[1].split("(")[1:]]
        for _ in match[2]:
            if not opened:
                raise BadRecordError("a bracket closes no entity", "delete it", line=number)
            start, label = opened.pop()
            spans.append(Span(start, position + 1, label))
    if opened:
        start, label = opened[0]
        raise BadRecordError(f"({label} is never closed", "end it with *)", line=rows[start][0])
    return Sentence(tokens, in_order(spans) if source.reads_labels else [], rows[0][0])
