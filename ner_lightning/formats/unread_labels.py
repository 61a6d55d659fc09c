"""Labels in a shape that no reader knows. Such a file must not pass as one without any."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ner_lightning.errors import NerError, advise, bad_line, quote
from ner_lightning.formats.columns.cells import trimmed
from ner_lightning.formats.columns.layout import Layout, plain_name
from ner_lightning.formats.offsets.unannotated import MARK
from ner_lightning.formats.records.dialects import SPAN_LIST_KEYS, Record, are_readable_spans
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.schemes import PREFIXED

_LABEL_NAME = re.compile(r"label|entit|annotation|mention|^(ner|ents|spans?|tags?)$|^ner(tag|id)")
_PREFIXED_TAG = re.compile(r"(?<![^\s,])[BI]-[A-Z]{2}")
_MISC_TAG = re.compile(r"[\s|](\w+)=[BSU]-\w")
_MARKUP = re.compile(
    r"""[/|_'"][BI]-[A-Za-z]{2}|\w\w[/|_]O\s"""  # Mira/B-PER left/O, or a list of tags
    r"""|['"](start|begin)\w*['"]+:|\b\d+, ?\d+, ?['"]"""  # spans as JSON in a cell
    r"|^T\d+\t\S+ \d+ \d+|\t\d+\t\d+\t[^\t]+\t\w"  # offsets on lines of their own
    r"|\([A-Z_]{3,}[*)](\s|$)(?=[\s*(\d|)-]*$)"  # (PERSON* in a last column
    r"|<(ENAMEX|START:|[A-Z_]{3,}>[^<]+</)|\[[^\[\]]+\]\([A-Z_]+\)|\[[A-Z]{3,} [^\[\]]+\]"  # inline
)
_FILLERS = ("", "_", "-", "*", "0", "none", "other")  # what a column may write for O
_SAMPLE = 2000  # characters of a line
_START_KEY = re.compile(r"start|begin|offset", re.IGNORECASE)
_TOOL_KEYS = ("predictions", "drafts", "annotation_id", "annotation_approver")


@lru_cache(maxsize=64)
def _names_labels(name: str) -> bool:
    return bool(_LABEL_NAME.search(plain_name(name)))


def refuse_markup(source: Source, layout: Layout) -> None:
    lines = [
        (n, line[:_SAMPLE]) for n, line in enumerate(source.head, 1) if n > layout.skip and line
    ]
    marked = [(n, line) for n, line in lines if _MARKUP.search(line)]
    if len(marked) > len(lines) / 50:  # plain text has the odd match
        number, line = marked[0]
        raise _unread(source, number, quote(line))


def refuse_labelled_rows(source: Source, layout: Layout) -> None:
    lines = [line[:_SAMPLE] for line in source.head[layout.skip :] if line]
    rows = [row for line in lines if line[0] != "#" and (row := trimmed(layout.cut, line))]
    tokens = [row[layout.token] for row in rows if len(row) > layout.token]
    tags = [token for token in tokens if token == "O" or _PREFIXED_TAG.match(token)]
    if len(set(tags)) > 1 and len(tags) > 0.9 * len(tokens):
        problem = f"{_name(layout, layout.token)} looks like labels, and there are no tokens"
        raise NerError(problem, "put each token before its tag", source.name)
    for column in range(layout.width):
        if column in (layout.token, layout.sentence, layout.document):
            continue
        cells = Counter(row[column].casefold() if column < len(row) else "" for row in rows)
        fillers = sum(cells.pop(filler, 0) for filler in _FILLERS)
        names = [cell for cell in cells if cell[0].isalpha() and "=" not in cell]
        named = layout.header and _names_labels(layout.header[column])
        if (named and cells) or (names and fillers >= len(rows) / 4):
            remedy = "write O outside entities, and tags such as B-PER inside"
            if not fillers and all(map(str.isdigit, cells)):
                remedy = advise("set {}", "tag_column", str(column + 1)) or remedy
            raise _unread(source, layout.skip or 1, _name(layout, column), remedy)


def refuse_labelled_misc(source: Source) -> None:
    """CoNLL-U whose last column has tags under a key that is not one of the usual ones."""
    for number, line in enumerate(source.head, 1):
        if not line.startswith("#") and (match := _MISC_TAG.search(line)):
            problem = f"the key {quote(match[1])} looks like labels, but is not read"
            raise bad_line(source.name, number, problem, "rename it to NER")


def _name(layout: Layout, column: int) -> str:
    return f"column {quote(layout.header[column]) if layout.header else column + 1}"


def _unread(source: Source, line: int, where: str, remedy: str = "") -> NerError:
    seen = f"{where} looks like labels, but they are not read"
    return source.unknown_format(seen, remedy and f"if they are, {remedy}", line)


def refuse_labelled_records(source: Source, records: Iterable[Record], corpus: Corpus) -> None:
    """In a tagged `corpus` the usual keys held no entities; only the others are new."""
    for line, record in records:
        if corpus.tagged and (MARK in record or record.get("predictions")):
            continue  # a model found nothing; the record may have brought older labels along
        for key, value in record.items():
            if corpus.tagged and key.casefold() in (*SPAN_LIST_KEYS, *_TOOL_KEYS):
                continue
            named = _names_labels(key) and value and not isinstance(value, int)
            if (named and not _is_hollow(value)) or _holds_labels(value, key):
                if corpus.is_raw:
                    fits, shape = are_readable_spans(value), "a list of [start, end, type] as spans"
                else:
                    lengths = (len(each.tokens) for each in corpus.sentences if each.line == line)
                    fits = any(could_be_tags(value, length) for length in lengths)
                    shape = "a tag for each token as ner_tags"
                remedy = (fits and advise("set {}", "tag_column", key)) or f"write {shape}"
                raise _unread(source, line, f"the key {quote(key)}", remedy)


def could_be_tags(value: Any, length: int) -> bool:
    if not isinstance(value, list) or len(value) != length:
        return False
    return all(type(tag) is int or tag == "O" or PREFIXED.fullmatch(str(tag)) for tag in value)


def _is_hollow(value: Any) -> bool:
    """Lists and objects with nothing in them, however deep."""
    if isinstance(value, dict | list):
        return all(map(_is_hollow, value.values() if isinstance(value, dict) else value))
    return value is None


def _holds_labels(value: Any, key: str) -> bool:
    match value:
        case [int(), int(), str(), *_] | [str(), int(), int()]:
            return True
        case str():
            tags = value.replace(",", " ").split() if _PREFIXED_TAG.search(value) else []
            return bool(tags) and all(tag == "O" or tag[1:2] == "-" for tag in tags)
        case list() if key in ("tokens", "words") and set(map(type, value)) == {str}:
            return False  # B-DNA is a word
        case list():
            return any(_holds_labels(each, key) for each in value)
        case dict():
            has_name = any(
                isinstance(each, str) and name not in ("text", "pos", "tag", "lemma", "dep")
                for name, each in value.items()
            )
            has_start = any(
                _START_KEY.search(name) and isinstance(each, int | list)
                for name, each in value.items()
            )
            if has_name and has_start and key != "tokens":
                return True
            return any(_holds_labels(each, name) for name, each in value.items())
    return False
