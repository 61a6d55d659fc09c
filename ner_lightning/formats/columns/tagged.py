"""From tokens with tags as a file spells them to spans, judged on the whole file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, starmap
from typing import Any, NamedTuple

from ner_lightning.errors import advise, bad_line, option, quote
from ner_lightning.formats.columns.unknown_tags import UNKNOWN, UNKNOWN_TAG, find_unknowns
from ner_lightning.formats.limits import MAX_TYPES, too_many_types
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.schemes import (
    OUTSIDE,
    PREFIXED,
    Tag,
    decode,
    decode_stacked,
    is_tag,
    to_role,
)
from ner_lightning.text.spans import Span

_SUFFIXED = re.compile(r"(.+)-([BIES])")
_TYPE = re.compile(r"[^\[\]{}\t\r\n]*[^\W\d_][^\[\]{}\t\r\n]*")
_MAX_TAG = 200  # characters
_NO_FIELDS: Mapping[str, object] = {}
UNTYPED = "ENTITY"  # the type in a file whose tags are just B, I and O


class TaggedSentence(NamedTuple):
    tokens: list[str]
    tags: list[str] | None
    lines: Sequence[int]  # of each token
    starts_document: bool = False
    fields: Mapping[str, object] | None = None  # the others of its record


def refuse_ignored_tags(source: str, line: int, tags: Sequence[Any]) -> None:
    if -100 in tags or "-100" in tags:
        problem = (
            "the tag -100 marks the subwords and special tokens that a transformer's loss ignores"
        )
        remedy = "give whole words with their tags, from before the tokeniser; write - if unknown"
        raise bad_line(source, line, f"{problem}; {remedy}")


def title_hint(line: int) -> str:
    """Without a header, a title cannot be told from a faulty first row."""
    return ", or delete the line if it is a title" if line == 1 else ""


class _Inventory(dict[str, Tag]):
    """Every spelling of a tag that a file uses, with its reading."""

    def __init__(self, source: str, labels: Sequence[str] | None) -> None:
        self.source, self.labels = source, labels
        self.prefixes: set[str] = set()
        self.types: dict[str, str] = {}  # from any letter case to the first spelling
        self.written: dict[str, str] = {}  # from a tag to its type as that tag spells it
        self.mixes_case = self.has_unknown = False
        self.bare: set[str] = set()  # the spellings of tags without a prefix
        self.inner: dict[str, list[Tag]] = {}  # what follows the first bar in I-A|U-B

    def add_all(self, tags: list[str], lines: Sequence[int]) -> None:
        if "-100" in tags:
            refuse_ignored_tags(self.source, lines[tags.index("-100")], tags)
        for tag, line in zip(tags, lines, strict=True):
            if tag not in self:
                self.add(tag, line)

    def add(self, spelling: str, line: int) -> None:
        outer, *inner = self._name(spelling.strip(), line).split("|")
        if any(map(PREFIXED.fullmatch, inner)):
            inner = list(filter(is_tag, inner))
            self.add_all(inner, [line] * len(inner))
            self.inner[spelling] = [self[tag] for tag in inner]
        if outer == UNKNOWN_TAG:
            self[spelling], self.has_unknown = UNKNOWN, True
            return
        if outer in ("O", "o"):
            self[spelling] = OUTSIDE
            return
        if match := PREFIXED.fullmatch(outer):
            prefix, label = match[1].upper(), match[2].strip()
        elif match := _SUFFIXED.fullmatch(outer):
            label, prefix = match.groups()
        elif outer.upper() in ("B", "I", "E", "S"):
            prefix, label = outer.upper(), UNTYPED
        else:
            prefix, label = "", outer
        if not label or len(label) > _MAX_TAG or not (prefix or _TYPE.fullmatch(label)):
            raise self.not_a_tag(line, spelling)
        self.prefixes.add(prefix)
        if not prefix:
            self.bare.add(spelling)
        self.written[spelling], label = label, self.types.setdefault(label.casefold(), label)
        self.mixes_case |= label != self.written[spelling]
        if len(self.types) > MAX_TYPES:
            raise too_many_types(self.source, line)
        self[spelling] = (to_role(prefix or "I"), label)

    def _name(self, tag: str, line: int) -> str:
        if not (tag.isascii() and tag.isdigit() and len(tag) < 10):
            return tag
        if self.labels is None:
            problem = f"the tag {tag} is a number; write the letter O outside entities" + advise(
                ", or name integer tags in order with {} (O,B-PER,I-PER,...)", "labels"
            )
        elif int(tag) >= len(self.labels):
            problem = f"tag {tag} is beyond the {len(self.labels)} names in {option('labels')}"
        else:
            return self.labels[int(tag)]
        raise bad_line(self.source, line, problem)

    def not_a_tag(self, line: int, spelling: str) -> BadRecordError:
        problem = f"{quote(spelling)} is not a tag" if spelling.strip() else "the tag is missing"
        remedy = f"write O or a tag such as B-PER{title_hint(line)}"
        return BadRecordError(problem, remedy, line=line)


def assemble(source: Source, form: str, rows: Iterable[TaggedSentence]) -> Corpus:
    """Decode a file's sentences, name its scheme and find its ill-formed sequences."""
    inventory = _Inventory(source.name, source.options.labels)
    words: dict[str, str] = {}  # one string for each distinct word, to save memory
    sentences: list[Sentence] = []
    starts = []
    fields: list[Mapping[str, object]] = []  # of each sentence
    edges = _Edges()
    untagged: list[int] = []  # the numbers of sentences
    bare: dict[int, tuple[int, str]] = {}  # a sentence's first tag without a prefix, and its line
    partial: dict[int, list[Tag]] = {}  # the tags of the sentences in which some are unknown
    for tokens, tags, lines, starts_document, own_fields in rows:
        if starts_document:
            starts.append(len(sentences))
        spans: list[Span] = []
        if tags is None:
            untagged.append(len(sentences))
        else:
            try:
                read = list(map(inventory.__getitem__, tags))
            except KeyError:
                try:
                    inventory.add_all(tags, lines)
                except BadRecordError as error:
                    source.reject(error)
                    continue
                read = list(map(inventory.__getitem__, tags))
            if spans := decode(read):
                edges.add(spans, read, lines)
                # Each span keeps its own spelling, so that the usual one can win in the end.
                if inventory.mixes_case:
                    spans = [Span(a, b, inventory.written[tags[a]]) for a, b, _ in spans]
            if inventory.has_unknown and UNKNOWN in read:
                partial[len(sentences)] = read
            if inventory.inner and not inventory.inner.keys().isdisjoint(tags):
                spans = decode_stacked([inventory[t], *inventory.inner.get(t, ())] for t in tags)
            if inventory.bare and not inventory.bare.isdisjoint(tags):
                first = next(i for i, tag in enumerate(tags) if tag in inventory.bare)
                bare[len(sentences)] = (lines[first], tags[first])
        interned = list(map(words.setdefault, tokens, tokens, strict=True))
        sentences.append(Sentence(interned, spans, lines[0]))
        fields.append(own_fields or _NO_FIELDS)

    # These are faults only beside the rest of the file.
    bad: set[int] = set()
    is_tagged = len(untagged) < len(sentences) or not untagged
    for number in untagged if is_tagged else ():
        problem = "no tags here, though other sentences have them"
        source.reject(BadRecordError(problem, "add them", line=sentences[number].line))
        bad.add(number)
    for number in bare if len(inventory.prefixes) > 1 else ():
        source.reject(inventory.not_a_tag(*bare[number]))
        bad.add(number)
    scheme, repairs = edges.judge(inventory.prefixes) if is_tagged else (None, [])
    for number, read in partial.items():
        unknowns = find_unknowns(read, sentences[number].spans, scheme or "")
        sentences[number] = sentences[number]._replace(unknowns=unknowns)
    cuts = sorted({0, *starts, len(sentences)}) if starts else range(len(sentences) + 1)
    groups: list[Sequence[int]] = list(starmap(range, pairwise(cuts)))
    if bad:
        groups = list(filter(None, ([i for i in group if i not in bad] for group in groups)))
    documents = [Document([sentences[i] for i in group]) for group in groups]
    for document, group in zip(documents, groups, strict=True) if any(fields) else ():
        document.fields = _shared([fields[i] for i in group])
    return Corpus(source.name, documents, form, scheme, repairs)


def _shared(records: list[Mapping[str, object]]) -> dict[str, object]:
    """A document gets the fields in which its sentences agree."""
    return {k: v for k, v in records[0].items() if all(each.get(k) == v for each in records[1:])}


class _Edges:
    """How a file's entities open and close, which tells its scheme."""

    def __init__(self) -> None:
        self.opened_inside: list[int] = []  # lines; ill-formed except in IOB1
        self.needless_begins = 0  # B- tags that separate no neighbours; IOB1 has none
        self.unclosed: list[int] = []  # lines; ill-formed where entities have end tags

    def add(self, spans: list[Span], tags: list[Tag], lines: Sequence[int]) -> None:
        for start, end, label in spans:
            if (start and tags[start - 1] == UNKNOWN) or tags[end : end + 1] == [UNKNOWN]:
                self.needless_begins += tags[start][0] == "B" and tags[start - 1][0] == "O"
                continue  # it may go on beyond what is known
            if tags[start][0] in "IE":
                self.opened_inside.append(lines[start])
                continue
            if not start or tags[start - 1][1] != label:
                self.needless_begins += 1
            if tags[end - 1][0] in "BI":
                self.unclosed.append(lines[start])

    def judge(self, prefixes: set[str]) -> tuple[str, list[int]]:
        if prefixes == {""}:
            return "IO without prefixes", []
        if prefixes & set("ESMLU"):
            name = "BILOU" if prefixes & set("LU") else "BMES" if "M" in prefixes else "BIOES"
            return name, sorted(self.opened_inside + self.unclosed)
        if len(self.opened_inside) > 10 * self.needless_begins:
            return "IOB1", []
        return "IOB2", self.opened_inside
