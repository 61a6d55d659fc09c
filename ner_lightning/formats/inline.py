"""A text on each line, with its entities between tags: [PER]Bo[/PER] or <PER>Bo</PER>."""

import html
import re
from collections.abc import Container

from ner_lightning.errors import advise, quote
from ner_lightning.formats.columns import prose
from ner_lightning.formats.lines import ending, fenced
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example, WrittenSpan
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus

_NAME = r"(?P<name>[^\W\d_][\w.:-]{0,50}(?: [\w-]{1,20}){0,3}?)"
_TAG = re.compile(rf"""[<\[](?P<closes>/)?{_NAME}(?: +[\w:-]+=(?:"[^"]*"|'[^']*'|\w+))* *[>\]]""")
_TYPE = re.compile(r"""\b(?:type|label)=["']?([^"'>\]]+)""", re.IGNORECASE)  # <ENAMEX TYPE="LOC">
# The elements of a web page or a corpus that are no entities.
_LAYOUT = re.compile(
    r"[abipqsu]|em|strong|span|div|font|su[bp]|br|code|li|[ou]l|t[dhr]|h\d|body|doc|(?-i:url|quote)",
    re.IGNORECASE,
)
_TEXT_OUTSIDE = re.compile(r"^\s*[^\s<\[]|/[\w .:-]{1,80}[>\]]\s*[^\s<\[]")
_IN_CAPITALS = re.compile(r"[<\[]/[A-Z_]{3,}[>\]]")
_ESCAPE = re.compile(r"&(amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);")


def recognises(source: Source) -> bool:
    """Plain text has the odd tag. Where any text will do, most lines must have tags in capitals."""
    marked = [line for line in source.head if "/" in line and closed_names(line)]
    share, lines = 1 / 50, sum(map(bool, source.head))
    if source.texts_only:
        share, marked = 1 / 2, list(filter(_IN_CAPITALS.search, marked))
    if len(marked) < share * lines or prose.XML.match(source.first_row):
        return False
    is_table = ending(source.path) in (".csv", ".tsv") or all("\t" in line for line in marked)
    is_running = any(map(_TEXT_OUTSIDE.search, marked))  # unlike XML's <name>Bo</name>
    return is_running and not is_table and not prose.has_token_rows(source)


def read(source: Source) -> Corpus:
    every = [(number, line) for number, line in source.numbered_lines() if line.strip()]
    inside = fenced([line for _, line in every])
    lines = [every[i] for i in inside]
    if around := sum(not line.startswith("```") for _, line in every) - len(lines):
        source.left_out["line(s) outside the Markdown fence"] += around
    names, examples = {name for _, line in lines for name in closed_names(line)}, []
    for number, line in lines:
        with source.record(number):
            text, spans = without_tags(line, names, number)
            example = Example(text, spans, number, annotated=True, convention=CODE_POINTS)
            examples.append(example._replace(answered=len(lines) < len(every)))
    if not source.reads_labels:
        source.notes.append(
            "took away its inline tags" + advise("; {} keeps them", "input", "lines")
        )
    return corpus_of_examples(source, examples, "text with inline tags")


def closed_names(line: str) -> set[str]:
    """The entities' tags that the line closes. Others, such as [sic] or <unk>, are text."""
    names = {tag["name"] for tag in _TAG.finditer(line) if tag["closes"]}
    return {name.casefold() for name in names if _TYPE.search(line) or not _LAYOUT.fullmatch(name)}


def without_tags(line: str, names: Container[str], number: int) -> tuple[str, list[WrittenSpan]]:
    text, done, spans = "", 0, []
    opened: list[tuple[re.Match[str], int]] = []  # each with its place in the text
    for tag in _TAG.finditer(line):
        name, is_glued = tag["name"].casefold(), line[tag.end() : tag.end() + 1].isalnum()
        is_layout = bool(_LAYOUT.fullmatch(tag["name"])) and tag[0][0] == "<"
        if not (name in names or is_layout or (tag["name"].isupper() and is_glued)):
            continue
        text, done = text + _unescaped(line[done : tag.start()]), tag.end()
        same = [each for each in opened if each[0]["name"].casefold() == name]
        if tag["closes"] and same:
            opened.remove(same[-1])
            opening, start = same[-1]
            label = typed[1] if (typed := _TYPE.search(opening[0])) else opening["name"]
            spans.append(WrittenSpan(start, len(text), label, text[start:], number))
        elif is_layout and not _TYPE.search(tag[0]):
            continue
        elif tag["closes"]:
            raise BadRecordError(f"{quote(tag[0])} closes no tag", "open it, or delete it")
        else:
            opened.append((tag, len(text)))
    if opened:
        raise BadRecordError(f"{quote(opened[0][0][0])} is not closed", "close it on its line")
    return text + _unescaped(line[done:]), spans


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: html.unescape(escape[0]), text)
