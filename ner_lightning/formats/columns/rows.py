"""Files with one token a row: CoNLL columns, CoNLL-U, CSV and TSV."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace

from ner_lightning.errors import NerError, advise, bad_line, quote
from ner_lightning.formats.columns import prose
from ner_lightning.formats.columns.cells import cutter, split_tags, trimmed
from ner_lightning.formats.columns.layout import DOCUMENT_MARK, NEW_DOCUMENT, Layout, find_layout
from ner_lightning.formats.columns.nested import with_layer
from ner_lightning.formats.columns.tagged import (
    TaggedSentence,
    assemble,
    refuse_ignored_tags,
    title_hint,
)
from ner_lightning.formats.columns.unread_labels import (
    refuse_labelled_misc,
    refuse_labelled_rows,
    refuse_markup,
)
from ner_lightning.formats.limits import MAX_ROW
from ner_lightning.formats.lines import FENCE
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.schemes import PREFIXED

_METADATA = re.compile(r"#\s*[\w.]+( id)? = ")
_MISC_TAG = re.compile(r"(?:^|\|)(?:name|ner?|ner_?tag|entity|tag|label)=([^|]+)", re.IGNORECASE)
_LONG_SENTENCE = 200  # tokens


def recognises(source: Source) -> bool:
    """Any other text may be a table. Where labels are wanted, `read` sees whether it is."""
    if source.path.is_dir() or prose.XML.match(source.first_row):
        return False
    is_declared = source.options.separator or source.options.token_column
    return bool(is_declared) or not source.texts_only or prose.has_token_rows(source)


def read(source: Source) -> Corpus:
    name, head, options = source.name, source.head, source.options
    chosen = options.tag_column
    layout = find_layout(name, head, options)
    if layout.tag is None and chosen is None:
        refuse_markup(source, layout)
    is_declared = options.format != "auto" or options.separator or options.token_column or chosen
    if not is_declared and prose.is_prose(layout):
        remedy = "annotate it first (docs/data.md has the formats), or tag it with ner tag"
        raise NerError(f"{name} is plain text, and has no labels", remedy)
    if not is_declared and not prose.is_table(layout):
        raise source.unknown_format()
    if layout.tag is None and chosen is None:
        refuse_labelled_rows(source, layout)
    # A further column of tags is read in a pass of its own.
    lines = list(source.lines()) if layout.other_tags else source.lines()
    corpus = _read_tags(source, lines, layout)
    if layout.conllu and not corpus.type_counts and chosen is None:
        refuse_labelled_misc(source)
    source.notes += layout.notes
    if layout.other_tags:
        corpus = _with_other_tags(source, lines, layout, corpus)
    if len(corpus.sentences) == 1 and len(corpus.sentences[0].tokens) > _LONG_SENTENCE:
        source.notes.append("read as one sentence: it has no empty lines or sentence ids")
    return corpus


def _read_tags(source: Source, lines: Iterable[str], layout: Layout) -> Corpus:
    return assemble(source, layout.describe(), read_rows(source.name, lines, layout, source.reject))


def _with_other_tags(
    source: Source, lines: Iterable[str], layout: Layout, corpus: Corpus
) -> Corpus:
    """Adds the columns that hold nested entities, and says what became of each."""
    chooses = advise("; {} chooses", "tag_column")
    for column in layout.other_tags:
        trial, joined = copy(source), None
        trial.bad_records = []
        with suppress(NerError):  # a fault counts only if the column proves to be a layer
            other = _read_tags(trial, lines, replace(layout, tag=column))
            joined = with_layer(corpus, other, layout, column)
        if joined is None:
            source.notes.append(f"column {column + 1} also holds tags, which are left out{chooses}")
        elif joined is not corpus:
            source.notes.append(f"read column {column + 1} as nested entities{chooses}")
            known = {error.line for error in source.bad_records}
            source.bad_records += [each for each in trial.bad_records if each.line not in known]
            corpus = joined
    return corpus


def read_rows(
    source: str,
    lines: Iterable[str],
    layout: Layout,
    on_bad_row: Callable[[BadRecordError], None] | None = None,
) -> Iterator[TaggedSentence]:
    """Stream the sentences of a table, without those that have a bad row.
    Without `on_bad_row`, the first of them ends the stream."""
    cut, width, header = layout.cut, layout.width, layout.header
    token_at, tag_at, sentence_at = layout.token, layout.tag, layout.sentence
    padding = " \t" + layout.separator
    tokens: list[str] = []
    tags: list[str] = []
    numbers: list[int] = []
    sentence_id = document_id = ""
    starts_document = is_bad = after_bad_row = False

    def finished() -> Iterator[TaggedSentence]:
        nonlocal tokens, tags, numbers, starts_document, is_bad
        if tokens and not is_bad:
            if layout.token_mark:
                tokens = [layout.token_mark.sub("", token) for token in tokens]
            yield TaggedSentence(tokens, None if tag_at is None else tags, numbers, starts_document)
            starts_document = False
        tokens, tags, numbers, is_bad = [], [], [], False

    def reject(error: BadRecordError, line: int) -> None:
        error.place, error.line = source, line
        if on_bad_row is None:
            raise error from None
        on_bad_row(error)

    for number, line in enumerate(lines, 1):
        if number <= layout.skip:
            continue
        if len(line) > MAX_ROW:
            problem = f"a row of over {MAX_ROW:,} characters"
            raise bad_line(source, number, problem, "put one token on each line")
        if line[:1] == "\ufeff":  # where files were joined, each may bring its own mark
            line = line[1:]
            if _lacks_token(line, layout):  # the mark was tagged as if it were a word
                continue
        elif number == 1 and _lacks_token(line, layout):  # decoding has taken that mark away
            continue
        if not line.strip(padding) or line.isspace():
            if sentence_at is None:  # beside sentence ids an empty row means nothing
                yield from finished()
            continue
        if line[0] == "#" and not tokens and _is_comment(line, layout):
            starts_document |= bool(NEW_DOCUMENT.match(line))
            continue
        try:
            cells = cut(line)
            if len(cells) != width or not cells[token_at] or cells == header:
                if DOCUMENT_MARK.match(line):
                    cells = [line] * width
                elif not any(cells) or trimmed(cut, line) == header or FENCE.fullmatch(line):
                    if sentence_at is None:
                        yield from finished()
                    continue
                else:
                    cells = _fit(number, line, layout)
        except BadRecordError as error:
            reject(error, number)
            is_bad = after_bad_row = not layout.sentence_rows
            continue
        token = cells[token_at]
        if DOCUMENT_MARK.match(token) or (token_at and DOCUMENT_MARK.match(line)):
            yield from finished()
            starts_document = True
            continue
        if layout.document is not None and cells[layout.document] not in ("", document_id):
            yield from finished()
            document_id, starts_document = cells[layout.document], True
        if sentence_at is not None and cells[sentence_at].strip() not in ("", sentence_id):
            above, sentence_id = sentence_id, cells[sentence_at].strip()
            if unicodedata.normalize("NFKC", above) != unicodedata.normalize("NFKC", sentence_id):
                yield from finished()
        if after_bad_row and sentence_at is not None:
            # That row's id is unknown, so it may have begun this sentence.
            is_bad, after_bad_row = True, False
        if not token:
            reject(BadRecordError("the token is missing", "fill it in or delete the row"), number)
            is_bad = not layout.sentence_rows
            continue
        if layout.sentence_rows and tag_at is not None:
            try:
                tokens, tags = _sentence(source, number, token, cells[tag_at])
            except BadRecordError as error:
                reject(error, number)
            numbers = [number] * len(tokens)
            yield from finished()
            continue
        if layout.conllu:
            if not cells[0].isdigit():  # multiword ranges and empty nodes repeat other rows
                continue
            tags.append(match[1] if (match := _MISC_TAG.search(cells[9])) else "O")
        elif tag_at is not None:
            tags.append(cells[tag_at])
        tokens.append(token)
        numbers.append(number)
    yield from finished()


def _lacks_token(line: str, layout: Layout) -> bool:
    cells = [cell for cell in trimmed(layout.cut, line) if cell]
    starts_empty = layout.token == 0 and line.startswith(layout.separator)
    return starts_empty and len(cells) == layout.width - 1 and cells[-1:] == ["O"]


def _sentence(source: str, number: int, text: str, tag_cell: str) -> tuple[list[str], list[str]]:
    tokens, tags = cutter(" ", False)(text), split_tags(tag_cell)
    if len(tokens) != len(tags):
        tokens = text.split()  # the count tells whether a no-break space separates
    if len(tokens) != len(tags):
        refuse_ignored_tags(source, number, tags)
        problem = f"{len(tokens)} words but {len(tags)} tags"
        raise BadRecordError(problem, "give each word between spaces one tag")
    return tokens, tags


def _is_comment(line: str, layout: Layout) -> bool:
    """Between sentences, a line that starts with # is a comment unless it reads as a token."""
    if layout.sentence_rows and len(trimmed(layout.cut, line)) == layout.width:
        return False  # a sentence that starts with a hashtag
    if _METADATA.match(line) or NEW_DOCUMENT.match(line) or layout.token > 0:
        return True
    cells = trimmed(layout.cut, line)
    if layout.tag is None:
        return len(cells) != layout.width or (line.startswith("# ") and layout.separator != " ")
    if len(cells) == layout.width:
        tag = cells[layout.tag]
        reads_as_tag = tag in layout.seen_tags or tag in "Oo0" or PREFIXED.fullmatch(tag)
        return not reads_as_tag and cells[0].strip("#") == ""
    return " " in line or line.strip("#") == ""


def _fit(number: int, line: str, layout: Layout) -> list[str]:
    """The cells of a row that is not as wide as the others, where its meaning is plain."""
    cells = trimmed(layout.cut, line)
    if layout.separator == "\t" and len(cells) != layout.width:
        # Typed by hand: spaces for a tab, or several tabs to line the tags up.
        typed = [cell for cell in cells if cell] if "\t" in line else cutter(" ", False)(line)
        cells = typed if len(typed) == layout.width else cells
    missing = layout.width - len(cells)
    if missing == 0:
        return cells
    if missing > 0 and layout.header and layout.separator != " ":
        return cells + [""] * missing
    remedy = "give the token its tag" if missing > 0 else "use tabs if a token holds the separator"
    problem = f"{quote(line)} has {len(cells)} column(s) where other rows have {layout.width}"
    raise BadRecordError(problem, remedy + title_hint(number))
