"""OntoNotes in CoNLL-2012's columns, where brackets mark an entity: `(PERSON*`, `*`, `*)`."""

import re
from collections.abc import Iterator
from itertools import chain

from ner_lightning.errors import bad_line, quote
from ner_lightning.formats.bad_records import BadRecordError
from ner_lightning.formats.columns.cells import cutter
from ner_lightning.formats.columns.tagged import corpus_of_documents
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Sentence
from ner_lightning.text.spans import Span

_WORD, _ENTITY = 3, 10  # columns; more follow, one for each verb of the sentence
_BRACKETS = re.compile(r"((?:\([^\s()*]+)*)\*?(\)*)")
_cut = cutter(" ", False)


def recognises(source: Source) -> bool:
    cells = _cut(source.first_row)
    is_numbered = len(cells) > _ENTITY and cells[1].isdigit() and cells[2].isdigit()
    return is_numbered and bool(_BRACKETS.fullmatch(cells[_ENTITY]))


def read(source: Source) -> Corpus:
    return corpus_of_documents(source, "OntoNotes", _documents(source))


def _documents(source: Source) -> Iterator[list[Sentence]]:
    document: list[Sentence] = []
    rows: list[tuple[int, str]] = []
    for number, line in enumerate(chain(source.lines(), [""]), 1):
        line = line.removeprefix("\ufeff")  # where files were joined
        if line.strip() and not line.startswith("#"):
            rows.append((number, line))
            continue
        try:
            document += [_sentence(source.name, rows)] if rows else []
        except BadRecordError as error:
            source.bad_records.add(error)
        rows = []
        if line.startswith("#begin document"):
            yield document
            document = []
    yield document


def _sentence(source: str, rows: list[tuple[int, str]]) -> Sentence:
    tokens, spans = [], []
    opened: list[tuple[int, str]] = []  # the first token and the type of each unclosed entity
    for position, (number, line) in enumerate(rows):
        cells = _cut(line)
        match = _BRACKETS.fullmatch(cells[_ENTITY]) if len(cells) > _ENTITY else None
        if not match:
            problem = f"{quote(line)} has no brackets in column {_ENTITY + 1}"
            raise BadRecordError(source, number, f"{problem}; write * outside entities")
        if cells[_WORD] == "[WORD]":
            problem = "a skeleton file, which holds no words"
            raise bad_line(source, number, f"{problem}; fill them in with skeleton2conll")
        tokens.append(cells[_WORD])
        opened += [(position, label) for label in match[1].split("(")[1:]]
        for _ in match[2]:
            if not opened:
                raise BadRecordError(source, number, "a bracket closes no entity; delete it")
            start, label = opened.pop()
            spans.append(Span(start, position + 1, label))
    if opened:
        start, label = opened[0]
        raise BadRecordError(source, rows[start][0], f"({label} is never closed; end it with *)")
    return Sentence(tokens, spans, rows[0][0])
