"""PubTator: an article's title, its abstract, and a line for each mention in them."""

import re

from ner_lightning.errors import quote
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.examples import Example, WrittenSpan
from ner_lightning.formats.source import BadRecordError, Lines, Source
from ner_lightning.text.corpus import Corpus

_SECTION = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"(\S+)\t(\d{1,18})\t(\d{1,18})\t([^\t]*)\t([^\t]*\w[^\t]*)")
_RELATION = re.compile(r"\S+\t[^\W\d][^\t]*\t")


def recognises(source: Source) -> bool:
    match = _SECTION.match(source.first_row)
    # A table with bars between its columns may start like a title, but has no abstract.
    return bool(match and any(line.startswith(f"{match[1]}|a|") for line in source.head))


def read(source: Source) -> Corpus:
    articles: list[Lines] = []
    for number, line in source.numbered_lines():
        if _RELATION.match(line) and not line.startswith("#"):
            source.left_out.update(["relation(s)"] * source.reads_labels)
        elif line.strip() and not line.startswith("#"):
            if not articles or ((match := _SECTION.match(line)) and match[2] == "t"):
                articles.append([])
            articles[-1].append((number, line))
    examples = []
    for lines in articles:
        with source.record():
            examples.append(_example(lines))
    return corpus_of_examples(source, examples, "PubTator")


def _example(lines: Lines) -> Example:
    article, sections, spans = None, [], []
    for number, line in lines:
        if (match := _SECTION.match(line)) and article in (None, match[1]):
            article = match[1]
            sections.append(match[3])
        elif (match := _MENTION.match(line)) and match[1] == article:
            start, end, label = int(match[2]), int(match[3]), match[5].strip()
            spans.append(WrittenSpan(start, end, label, match[4], number))
        else:
            problem = f"{quote(line)} is not a mention in the article above"
            remedy = "give its id, start, end, text and type with tabs between"
            raise BadRecordError(problem, remedy, line=number)
    # The offsets count one character after the title. A line break also ends its sentence.
    return Example("\n".join(sections), spans, lines[0][0], annotated=True)
