"""The columns of a WebAnno file: one for each feature of each layer. One holds the types."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ner_lightning.errors import NerError, advise, bad_line, option
from ner_lightning.formats.source import Source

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


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda m: {"t": "\t", "n": "\n", "r": "\r"}.get(m[1], m[1]), text)


def read_values(cell: str) -> list[tuple[str, str]]:
    """The value and the id of each span on a token. Either may be empty."""
    values = []
    for written in _STACKED.findall(cell.strip()) if cell.strip() != "_" else ():
        value, span_id, *_ = [*_SPAN_ID.split(written), ""]
        values.append(("" if value == "*" else unescape(value), span_id))
    return values


def choose_column(source: Source, lines: Sequence[str]) -> tuple[Column | None, list[str]]:
    """The column to read, or None if nothing is annotated; and notes."""
    columns, chosen = _declared(source, lines), source.options.tag_column
    rows = [line.split("\t") for line in lines if line[:1].isdigit()]

    def values(column: Column) -> set[str]:
        cells = {row[column.position] for row in rows if len(row) > column.position}
        return {value for cell in cells for value, _ in read_values(cell)}

    if chosen == "none":
        return None, []
    if chosen is None:
        usable = [each for each in columns if _may_hold_types(each) and values(each)]
    else:
        usable = [c for c in columns if chosen in (c.name, c.feature, str(c.position + 1))]
        if not usable:
            problem = f"no column {chosen} for {option('tag_column')}"
            raise NerError(f"{source.name}: {problem}; it has {[c.name for c in columns]}")
    if not usable:
        return None, []
    # A layer of entities comes first, and within a layer a feature that has values.
    best = min(usable, key=lambda c: (not _ENTITY_LAYER.search(c.layer), not any(values(c))))
    others = [c.name for c in usable if c != best and (c.layer != best.layer or any(values(c)))]
    notes = [f"read {best.name}, not {', '.join(others)}{advise('; {} chooses', 'tag_column')}"]
    if not any(values(best)):
        best = best._replace(default_type=best.short_layer)
    return best, notes if others else []


def _declared(source: Source, lines: Sequence[str]) -> list[Column]:
    """Span layers come before chains and relations, so only they need counting."""
    headers: list[tuple[int, list[str]]] = [(1, [])]  # a header for each file that was joined
    for number, line in enumerate(lines, 1):
        if line.startswith("#T_SP="):
            headers[-1][1].append(line.removeprefix("#T_SP=").strip())
        elif line.lstrip("\ufeff").startswith("#FORMAT=") and headers[-1][1]:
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
