"""Working out from the head of a table which column holds what."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from ner_lightning.errors import NerError, option
from ner_lightning.formats.columns.cells import (
    Cutter,
    cut_label_studio,
    cutter,
    guess_separator,
    holds_tag_lists,
    is_label_studio,
    is_quoted,
    trimmed,
    usual_width,
)
from ner_lightning.formats.columns.unknown_tags import UNKNOWN_TAG
from ner_lightning.formats.options import SEPARATORS, ReadOptions
from ner_lightning.formats.source import TITLE_LINES
from ner_lightning.text.schemes import PREFIXED

# Usual names of columns and JSON keys as `plain_name` spells them, the likeliest first.
TOKEN_NAMES = ("tokens", "token", "words", "word", "form", "wordform", "text")
TAG_NAMES = (
    *("nertags", "nertag", "ner", "nerlabels", "nerlabel", "netag", "ne", "biotag", "biotags"),
    *("iobtag", "labels", "label", "tags", "tag", "bio", "iob", "iob2", "entity", "entitytype"),
)
SENTENCE_NAMES = (
    *("sentence", "sentenceid", "sentenceidx", "sentenceindex", "sentenceno", "sentencenum"),
    *("sentencenumber", "sent", "sentid", "sentidx", "sentno", "sid"),
)
DOCUMENT_NAMES = ("document", "documentid", "doc", "docid")
CHUNK_TYPES = frozenset({"NP", "VP", "PP", "NC", "VC", "PC"})

DOCUMENT_MARK = re.compile(r'[\s",;]*(-DOCSTART-?|DOCSTART-)(?!\w)', re.IGNORECASE)
NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")
_COUNTER = re.compile(r"(s(ent(ence)?)?[\W_]*)?\d*([.-]\d+)?", re.IGNORECASE)
_TAG = re.compile(rf"O|(O\|)*{PREFIXED.pattern}|(?-i:.+-[BIES]|[BI])", re.IGNORECASE)
# Marks that some corpora add to every token. Raw text has none, so a model must not see them.
_LANGUAGE = re.compile(r"^([a-z]{2,3}(-[a-z]+)*|simple):(?=.)")  # WikiANN: en:Oslo
_PLACE_IN_WORD = re.compile(r"(?<=.)[0-9]{1,2}$")  # Weibo
_FIRST_OF_WORD = re.compile("[\u3400-\u9fff]0")


@dataclass
class Layout:
    cut: Cutter
    separator: str
    width: int = 1
    token: int = 0
    tag: int | None = None
    other_tags: Sequence[int] = ()  # further columns with entities' tags
    sentence: int | None = None
    document: int | None = None
    conllu: bool = False
    sentence_rows: bool = False  # a row holds a whole sentence, and a cell all its tags
    token_mark: re.Pattern[str] | None = None
    marks_documents: bool = False
    header: list[str] | None = None
    skip: int = 0  # lines up to and including the header
    seen_tags: Collection[str] = ()  # in the head; they tell a `#` token from a comment
    notes: list[str] = field(default_factory=list)
    lines: Sequence[str] = ()  # of the head, without the header, comments and document marks
    rows: Sequence[list[str]] = ()  # their cells

    @property
    def is_aligned(self) -> bool:
        return sum(len(row) == self.width for row in self.rows) >= 0.8 * len(self.lines)

    def describe(self) -> str:
        if self.conllu:
            return "CoNLL-U"
        name = next(name for name, mark in SEPARATORS.items() if mark == self.separator)
        parts = [f"{name}-separated columns", f"token in column {self.token + 1}"]
        if self.tag is not None:
            parts.append(f"tag in column {self.tag + 1}")
        if self.sentence is not None:
            parts.append(f"sentence id in column {self.sentence + 1}")
        if self.sentence_rows:
            parts.append("a sentence on each row")
        return ", ".join(parts + ["a header"] * (self.header is not None))


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def header_candidates(
    head: Sequence[str], separators: Sequence[str]
) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that may be a header, since titles may come first, with each way to cut it."""
    for number, line in enumerate(head[:TITLE_LINES], 1):
        for separator in separators:
            yield number, separator, trimmed(cutter(separator, separator != " "), line)


def column_named(header: Sequence[str], usual: Sequence[str]) -> int | None:
    """The column that has the likeliest of the usual names."""
    names = list(map(plain_name, header))
    return next((names.index(name) for name in usual if name in names), None)


def find_layout(source: str, head: Sequence[str], options: ReadOptions) -> Layout:
    separator, skip = _find_header(head, options)
    body = [line for line in head[skip:] if line.strip(" \t,;") and not DOCUMENT_MARK.match(line)]
    lines = [line for line in body if line[0] != "#"]
    body = lines or body or [""]
    separator = separator or SEPARATORS.get(options.separator or "") or guess_separator(body)
    layout = Layout(cutter(separator, is_quoted(separator, body, skip > 0)), separator, skip=skip)
    if separator == " " and is_label_studio(body):
        layout.cut = cut_label_studio
    rows = [row for line in body if (row := trimmed(layout.cut, line))]
    layout.lines, layout.rows = lines, rows
    if skip:
        layout.header = trimmed(layout.cut, head[skip - 1])
        if titles := sum(bool(line.strip(" \t,;")) for line in head[: skip - 1]):
            layout.notes.append(f"passed over {titles} line(s) above the header on line {skip}")
    layout.width = len(layout.header) if layout.header else usual_width(rows) or 1
    if not skip and layout.width == 1 and options.tag_column != "none":
        # A few tagged lines among bare words are a tagged file with gaps, not an untagged one.
        tagged = [row for row in rows if len(row) > 1 and _TAG.fullmatch(row[-1])]
        layout.width = usual_width(tagged) or 1
    if not skip:
        rows = [row for row in rows if len(row) == layout.width]
    columns = [[row[i] if i < len(row) else "" for row in rows] for i in range(layout.width)]
    _assign_columns(source, layout, columns, options)
    marks = (DOCUMENT_MARK.match(line) or NEW_DOCUMENT.match(line) for line in head)
    layout.marks_documents = layout.document is not None or any(marks)
    if layout.tag is not None:
        layout.seen_tags = set(columns[layout.tag])
    _find_token_mark(layout, list(filter(None, columns[layout.token])))
    return layout


def _find_token_mark(layout: Layout, tokens: list[str]) -> None:
    marks = {_LANGUAGE: "the language before"}
    if any(map(_FIRST_OF_WORD.fullmatch, tokens)):
        marks[_PLACE_IN_WORD] = "the place in its word after"
    for mark, meaning in marks.items():
        if len(set(tokens)) > 1 and sum(map(bool, map(mark.search, tokens))) >= 0.9 * len(tokens):
            layout.token_mark = mark
            layout.notes.append(f"took away {meaning} each token")
            return


def _find_header(head: Sequence[str], options: ReadOptions) -> tuple[str | None, int]:
    """The header's separator and line number, or (None, 0)."""
    separators = [SEPARATORS[options.separator]] if options.separator else "\t,;| "
    token_names = {*TOKEN_NAMES, plain_name(options.token_column or "token")}
    other_names = {*TAG_NAMES, *SENTENCE_NAMES, plain_name(options.tag_column or "tag")}
    for number, separator, cells in header_candidates(head, separators):
        if len(cells) < 2:
            continue
        if cells[-1] == "O" or any(map(PREFIXED.fullmatch, cells)):
            break  # the data has begun
        names, line = {plain_name(cell) for cell in cells if not cell.isdigit()}, head[number - 1]
        below = next((row for row in head[number:] if row.strip(" \t,;")), line)
        # Prose splits at spaces too, so there the row below must be as wide.
        fits = separator != " " or len(cells) == len(below.split())
        has_tokens = names & token_names or ("sentence" in names and names & {*TAG_NAMES})
        if fits and has_tokens and names & other_names and line[:2] != "# ":
            return separator, number
    return None, 0


def _assign_columns(
    source: str, layout: Layout, columns: list[list[str]], options: ReadOptions
) -> None:
    names = [plain_name(cell) for cell in layout.header or []]
    named = partial(column_named, names)

    def chosen(name: str) -> int | None:
        value = getattr(options, name)
        if value is None or value == "none":
            return None
        if value.isdecimal() and 1 <= int(value) <= layout.width:
            return int(value) - 1
        if (column := named([plain_name(value)])) is None:
            have = ", ".join(layout.header or []) or f"1 to {layout.width}"
            raise NerError(f"{source}: no column {value} for {option(name)}; it has {have}")
        return column

    token, tag = chosen("token_column"), chosen("tag_column")
    counters = [all(map(_COUNTER.fullmatch, column)) for column in columns]
    if layout.width == 10 and counters[0] and tag is None and not _tag_columns(columns):
        layout.conllu, layout.token = True, 1
        layout.tag = 9 if options.tag_column != "none" else None
        return
    token = named(TOKEN_NAMES) if token is None else token
    if tag is None and options.tag_column != "none" and layout.width > 1:
        found = [i for i in _tag_columns(columns) if i != token]
        by_name = [names.index(name) for name in TAG_NAMES if name in names]
        by_name = [i for i in by_name if any(columns[i])]
        tag = next(iter([i for i in by_name if i in found] + by_name + found), None)
        if tag is None:
            lists = [i for i in range(layout.width) if i != token and holds_tag_lists(columns[i])]
            tag = next(iter(lists), None)
        if tag is None and layout.header is None and counters[-1]:
            tag = layout.width - 1  # integer tags
        layout.other_tags = [i for i in found if i != tag and not _are_chunks(columns[i])]
    rest = [i for i in range(layout.width) if i != tag]
    if token is None:
        words = sorted((i for i in rest if not counters[i]), key=lambda i: i in layout.other_tags)
        token = next(iter(words), rest[-1] if rest else 0)
        layout.other_tags = [i for i in layout.other_tags if i != token]
    if token == tag:
        remedy = "choose two" if layout.width > 1 else "put each token before its tag"
        raise NerError(f"{source}: tokens and tags share a column; {remedy}")
    layout.token, layout.tag = token, tag
    layout.sentence, layout.document = named(SENTENCE_NAMES), named(DOCUMENT_NAMES)
    if tag is not None and holds_tag_lists(columns[tag]):
        layout.sentence_rows, layout.sentence = True, None
    elif layout.sentence is None:
        ids = [i for i in rest if i < token and counters[i] and i != layout.document]
        layout.sentence = next((i for i in reversed(ids) if _are_ids(columns[i])), None)


def _tag_columns(columns: list[list[str]]) -> list[int]:
    """Columns that look like tags, the likeliest to hold entities first."""
    columns = [[cell for cell in cells if cell != UNKNOWN_TAG] for cells in columns]
    shares = [sum(map(bool, map(_TAG.fullmatch, cells))) / max(len(cells), 1) for cells in columns]
    found = [i for i, share in enumerate(shares) if share >= 0.5]
    if not found:  # tags without prefixes: only the O gives them away
        found = [i for i, share in enumerate(shares) if share >= 0.1 and "O" in columns[i]][-1:]
    return sorted(found, key=lambda i: (_are_chunks(columns[i]), i == 0, set(columns[i]) == {"O"}))


def _are_chunks(tags: list[str]) -> bool:
    return sum(tag[2:] in CHUNK_TYPES for tag in tags) > len(tags) / 4


def _are_ids(cells: list[str]) -> bool:
    """Sentence ids repeat or are left blank; token numbers change on every row."""
    repeats = sum(not cell or cell == above for above, cell in pairwise(cells))
    return any(cells) and repeats > len(cells) / 4
