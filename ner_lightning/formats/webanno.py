"""WebAnno's and INCEpTION's TSV 3: each sentence's text, then a row for each token."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ner_lightning.errors import quote
from ner_lightning.formats.bad_records import BadRecordError
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.conventions import to_code_points
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example, WrittenSpan
from ner_lightning.formats.source import Source
from ner_lightning.formats.webanno_layers import Column, choose_column, read_values, unescape
from ner_lightning.text.corpus import Corpus

# Sentence and token, with .1 for a part of a token; then its offsets in UTF-16 units.
_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,18})-(\d{1,18})\t([^\t]+)")


class _Sentence(NamedTuple):
    text: str
    rows: list[tuple[int, str]]  # with their lines


def recognises(source: Source) -> bool:
    return any(line.startswith("#FORMAT=WebAnno TSV 3") for line in source.head[:5])


def read(source: Source) -> Corpus:
    lines = list(source.lines())
    column, notes = choose_column(source, lines)
    examples = []
    sentences_of: Counter[str] = Counter()  # for each span that has an id
    for sentence in _sentences(lines):
        try:
            examples.append(_example(source.name, sentence, column, sentences_of))
        except BadRecordError as error:
            source.bad_records.add(error)
    if crossing := sum(count > 1 for count in sentences_of.values()):
        notes.append(f"cut {crossing} span(s) that run across the end of a sentence")
    return corpus_of_examples(source, examples, "WebAnno TSV 3", notes, column is not None)


def _sentences(lines: Iterable[str]) -> Iterator[_Sentence]:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    texts: list[str] = []
    for is_comment, run in groupby(filled, key=lambda row: row[1].lstrip("\ufeff")[:1] == "#"):
        if is_comment:
            texts = [line.removeprefix("#Text=") for _, line in run if line.startswith("#Text=")]
        else:
            yield _Sentence(unescape("\n".join(texts)), list(run))


def _example(
    source: str, sentence: _Sentence, column: Column | None, sentences_of: Counter[str]
) -> Example:
    text, tokens = sentence.text, [(0, 0)]
    spans: dict[str | tuple[int, int], WrittenSpan] = {}
    token_offset = 0  # where the file says that the last whole token starts
    for number, line in sentence.rows:
        match, cells = _ROW.match(line), line.split("\t")
        if not match or (column and len(cells) <= column.position):
            problem = f"{quote(line)} is not a token's row; export the file again"
            raise BadRecordError(source, number, problem)
        if match[1]:
            first, after = tokens[-1]
            within = (int(match[2]) - token_offset, int(match[3]) - token_offset)
            [(start, end)] = to_code_points(text[first:after], [within], frozenset(["utf-16"]))
            start, end = first + start, first + end
        else:
            token, token_offset = unescape(match[4]), int(match[2])
            start = text.find(token, tokens[-1][1])
            end = start + len(token)
            if start < 0 or text[tokens[-1][1] : start].strip():
                problem = f"{quote(token)} is not what comes next in #Text; mend one of them"
                raise BadRecordError(source, number, problem)
            tokens.append((start, end))
        values = read_values(cells[column.position]) if column else []
        for rank, (label, span_id) in enumerate(values):
            label = label or (column.default_type if column else "")
            key = span_id or (number, rank)  # a span of one token needs no id
            span = spans.get(key, WrittenSpan(start, end, label, None, number))
            spans[key] = span._replace(start=min(start, span.start), end=max(end, span.end))
    sentences_of.update(key for key in spans if isinstance(key, str))
    typed = [span for span in spans.values() if span.label]
    return Example(
        text,
        typed,
        line=sentence.rows[0][0],
        tokens=tokens[1:],
        unknown=[(span.start, span.end) for span in spans.values() if not span.label],
        convention=CODE_POINTS,
    )
