"""PubTator: an article's title, its abstract, and a line for each mention in them."""

import re
from collections.abc import Iterable, Iterator

from ner_lightning.errors import quote
from ner_lightning.formats.bad_records import BadRecordError
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.examples import Example, WrittenSpan
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"(\S+)\t(\d{1,18})\t(\d{1,18})\t([^\t]*)\t([^\t]*\w[^\t]*)")
_RELATION = re.compile(r"\S+\t[^\W\d][^\t]*\t")

Lines = list[tuple[int, str]]  # with their numbers


def recognises(source: Source) -> bool:
    match = _PASSAGE.match(source.first_row)
    # A table with bars between its columns may start like a title, but has no abstract.
    return bool(match and any(line.startswith(f"{match[1]}|a|") for line in source.head))


def read(source: Source) -> Corpus:
    examples, relations = [], 0
    for lines in _articles(source.lines()):
        kept = [(number, line) for number, line in lines if not _RELATION.match(line)]
        relations += len(lines) - len(kept)
        try:
            examples += [_example(source.name, kept)] if kept else []
        except BadRecordError as error:
            source.bad_records.add(error)
    notes = [f"left out {relations} relation(s)"] if relations else []
    tagged = source.options.tag_column != "none"
    return corpus_of_examples(source, examples, "PubTator", notes, tagged)


def _articles(lines: Iterable[str]) -> Iterator[Lines]:
    article: Lines = []
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")  # where files were joined
        if (match := _PASSAGE.match(line)) and match[2] == "t" and article:
            yield article
            article = []
        if line.strip() and not line.startswith("#"):
            article.append((number, line))
    yield article


def _example(source: str, lines: Lines) -> Example:
    article, passages, spans = None, [], []
    for number, line in lines:
        if (match := _PASSAGE.match(line)) and article in (None, match[1]):
            article = match[1]
            passages.append(match[3])
        elif (match := _MENTION.match(line)) and match[1] == article:
            start, end, label = int(match[2]), int(match[3]), match[5].strip()
            spans.append(WrittenSpan(start, end, label, match[4], number))
        else:
            problem = f"{quote(line)} is not a mention in the article above"
            remedy = "give its id, start, end, text and type with tabs between"
            raise BadRecordError(source, number, f"{problem}; {remedy}")
    # The offsets count one character after the title. A line break also ends its sentence.
    return Example("\n".join(passages), spans, lines[0][0], annotated=True)
