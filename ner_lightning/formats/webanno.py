"""WebAnno's and INCEpTION's TSV 3: each sentence's text, then a row for each token.

There is a column for each feature of each layer. One of them holds the types.
"""

import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from ner_lightning.errors import NerError, advise, bad_line, option, quote
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.conventions import to_code_points
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example, WrittenSpan
from ner_lightning.formats.source import BadRecordError, Lines, Source
from ner_lightning.text.corpus import Corpus

# Sentence and token, with .1 for a part of a token; then its offsets in UTF-16 units.
_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,18})-(\d{1,18})\t([^\t]+)")
_FIRST_FEATURE = 3  # after the token's number, its offsets and its text
_STACKED = re.compile(r"(?:\\.|[^\\|])+")  # PER[1]|ORG[2]
_SPAN_ID = re.compile(r"(?<!\\)\[(\d+)\]$")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnr]|->)")
_ENTITY_LAYER = re.compile(r"Entit|NER|(?i:\.ner\b)")
_BUILT_IN = re.compile(r"(de\.tudarmstadt\.ukp|org)\.dkpro\.")  # lemmas, parts of speech and so on


class Column(NamedTuple):
    position: int
    layer: str
    feature: str
    default_type: str = ""  # for spans whose feature has no value

    @property
    def short_layer(self) -> str:
        return self.layer.rpartition(".")[2]

    @property
    def name(self) -> str:
        return f"{self.short_layer}.{self.feature}".rstrip(".")


def recognises(source: Source) -> bool:
    return any(line.startswith("#FORMAT=WebAnno TSV 3") for line in source.head[:5])


def read(source: Source) -> Corpus:
    lines = [(number, line) for number, line in source.numbered_lines() if line.strip()]
    column = choose_column(source, lines) if source.reads_labels else None
    examples, text = [], ""
    sentences_of: Counter[str] = Counter()  # for each span that has an id
    for is_comment, run in groupby(lines, key=lambda row: row[1].startswith("#")):
        if is_comment:
            texts = [line.removeprefix("#Text=") for _, line in run if line.startswith("#Text=")]
            text = unescape("\n".join(texts))
        else:
            with source.record():
                examples.append(_example(text, list(run), column, sentences_of))
    if crossing := sum(count > 1 for count in sentences_of.values()):
        source.notes.append(f"cut {crossing} span(s) that run across the end of a sentence")
    return corpus_of_examples(source, examples, "WebAnno TSV 3", column is not None)


def _example(text: str, rows: Lines, column: Column | None, sentences_of: Counter[str]) -> Example:
    tokens = [(0, 0)]
    spans: dict[str | tuple[int, int], WrittenSpan] = {}
    token_offset = 0  # where the file says that the last whole token starts
    for number, line in rows:
        match, cells = _ROW.match(line), line.split("\t")
        if not match or (column and len(cells) <= column.position):
            problem = f"{quote(line)} is not a token's row"
            raise BadRecordError(problem, "export the file again", line=number)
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
                problem = f"{quote(token)} is not what comes next in #Text"
                raise BadRecordError(problem, "mend one of them", line=number)
            tokens.append((start, end))
        values = read_values(cells[column.position]) if column else []
        for rank, (label, span_id) in enumerate(values):
            label = label or (column.default_type if column else "")
            key = span_id or (number, rank)  # a span of one token needs no id
            span = spans.get(key, WrittenSpan(start, end, label, None, number))
            spans[key] = span._replace(start=min(start, span.start), end=max(end, span.end))
    sentences_of.update(key for key in spans if isinstance(key, str))
    typed = [span for span in spans.values() if span.label]
    unknown = [(span.start, span.end) for span in spans.values() if not span.label]
    return Example(text, typed, rows[0][0], tokens[1:], unknown=unknown, convention=CODE_POINTS)


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda m: {"t": "\t", "n": "\n", "r": "\r"}.get(m[1], m[1]), text)


def read_values(cell: str) -> list[tuple[str, str]]:
    """The value and the id of each span on a token. Either may be empty."""
    values = []
    for written in _STACKED.findall(cell.strip()) if cell.strip() != "_" else ():
        value, span_id, *_ = [*_SPAN_ID.split(written), ""]
        values.append(("" if value == "*" else unescape(value), span_id))
    return values


def choose_column(source: Source, lines: Lines) -> Column | None:
    """The column to read, or None if nothing is annotated."""
    columns, chosen = _declared(source, lines), source.options.tag_column
    rows = [line.split("\t") for _, line in lines if line[:1].isdigit()]

    def values(column: Column) -> set[str]:
        cells = {row[column.position] for row in rows if len(row) > column.position}
        return {value for cell in cells for value, _ in read_values(cell)}

    if chosen is None:
        usable = [each for each in columns if _may_hold_types(each) and values(each)]
    else:
        usable = [c for c in columns if chosen in (c.name, c.feature, str(c.position + 1))]
        if not usable:
            problem = f"no column {chosen} for {option('tag_column')}"
            raise NerError(f"{source.name}: {problem}; it has {[c.name for c in columns]}")
    if not usable:
        return None
    # A layer of entities comes first, and within a layer a feature that has values.
    best = min(usable, key=lambda c: (not _ENTITY_LAYER.search(c.layer), not any(values(c))))
    others = [c.name for c in usable if c != best and (c.layer != best.layer or any(values(c)))]
    if others:
        chooses = advise("; {} chooses", "tag_column")
        source.notes.append(f"read {best.name}, not {', '.join(others)}{chooses}")
    return best if any(values(best)) else best._replace(default_type=best.short_layer)


def _declared(source: Source, lines: Lines) -> list[Column]:
    """Span layers come before chains and relations, so only they need counting."""
    headers: list[tuple[int, list[str]]] = [(1, [])]  # a header for each file that was joined
    for number, line in lines:
        if line.startswith("#T_SP="):
            headers[-1][1].append(line.removeprefix("#T_SP=").strip())
        elif line.startswith("#FORMAT=") and headers[-1][1]:
            headers.append((number, []))
    for number, layers in headers:
        if layers and layers != headers[0][1]:
            raise bad_line(source.name, number, "the layers change here; give each file apart")
    columns: list[Column] = []
    for declared in headers[0][1]:
        layer, *features = declared.split("|")
        for feature in features or [""]:
            columns.append(Column(_FIRST_FEATURE + len(columns), layer, feature))
    return columns


def _may_hold_types(column: Column) -> bool:
    is_link = column.feature == "identifier" or "." in column.feature  # to a base, or to a span
    is_syntax = _BUILT_IN.match(column.layer) and not _ENTITY_LAYER.search(column.layer)
    return not is_link and not is_syntax
