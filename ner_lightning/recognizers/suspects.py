"""What redaction may hide in a document, each with a score: entities, identifiers, doubtful
tokens, and the names among them wherever they come again."""

import re
from collections.abc import Sequence, Set
from enum import IntEnum
from typing import NamedTuple

from ner_lightning.features.arrays import Array
from ner_lightning.recognizers.base import Marginals
from ner_lightning.recognizers.doubts import OrdinaryWords, doubtful_tokens
from ner_lightning.recognizers.identifiers import find_identifiers
from ner_lightning.recognizers.phrase_search import (
    Phrases,
    Words,
    folded,
    folded_words,
    split_words,
)
from ner_lightning.text.phrases import UNSPACED
from ner_lightning.text.plain_text import PlainText

_LONGEST_NAME = 30  # words; a longer entity is looked for by its parts alone
_SHORT = 1000  # characters
_LONG_WORD = re.compile(r"[a-z]{2,}|\d{5,}")


class Source(IntEnum):
    """Where suspects overlap, the highest gives the type."""

    DOUBT = 0
    REPEAT = 1
    NUMBER = 2
    MODEL = 3
    VALIDATOR = 4
    RULE = 5


_FINDERS = (Source.MODEL, Source.RULE)
# With EMAIL kept, a mail address stays even if the model has taken it for a person.
_SPARED_BY = {
    Source.MODEL: {Source.VALIDATOR},
    Source.NUMBER: {Source.VALIDATOR, Source.RULE},
    Source.VALIDATOR: {Source.RULE},
}


class Suspect(NamedTuple):
    start: int
    end: int
    label: str  # empty for a doubtful token
    score: float  # it is hidden at any threshold up to this
    source: Source


class _Name(NamedTuple):
    label: str
    score: float
    needs_capital: bool  # as "Will" does, which is otherwise an ordinary word


class SuspectFinder:
    def __init__(self, language: str, ordinary: Array, threshold: float, keep: Set[str]) -> None:
        """`ordinary` are checksums of words, as `RecallData` has them."""
        self.language, self.threshold, self.keep = language, threshold, keep
        self._ordinary = OrdinaryWords(ordinary)

    def find(self, texts: Sequence[str], marginals: Sequence[Marginals]) -> list[list[Suspect]]:
        """For each text of one document, those that reach the threshold. They may overlap."""
        plains, found, kept = list(map(PlainText, texts)), [], []
        for text, plain, own in zip(texts, plains, marginals, strict=True):
            certain, doubts, is_kept = self._certain(plain, own), self._doubts(text, own), b""
            if self.keep:
                certain, is_kept = self._without_kept(certain, len(text))
                doubts = [each for each in doubts if not _within(each, is_kept)]
            found.append(certain + doubts)
            kept.append(is_kept)
        names = self._names(texts, found)
        for plain, suspects, is_kept in (
            zip(plains, found, kept, strict=True) if names.values else ()
        ):
            for start, end, (label, score, needs_capital) in names.find(plain.text):
                if not (needs_capital and plain.text[start].islower()):
                    source = Source.REPEAT if label else Source.DOUBT
                    repeat = Suspect(*plain.place(start, end), label, score, source)
                    suspects += [repeat] if label or not _within(repeat, is_kept) else []
        return found

    def _certain(self, plain: PlainText, found: Marginals) -> list[Suspect]:
        certain = [
            Suspect(start, end, label, 1, Source.RULE if confidence == 1 else Source.MODEL)
            for _, label, start, end, confidence in found.entities
        ]
        for start, end, label in find_identifiers(plain.text, self.language):
            source = Source.NUMBER if label == "NUMBER" else Source.VALIDATOR
            certain.append(Suspect(*plain.place(start, end), label, 1, source))
        return certain

    def _without_kept(self, certain: list[Suspect], length: int) -> tuple[list[Suspect], bytes]:
        """Those to hide, and for each character the highest source that keeps it, or 0."""
        is_kept = bytearray(length)
        for start, end, label, _, source in sorted(certain, key=lambda each: each.source):
            if label in self.keep:
                is_kept[start:end] = [source] * (end - start)
        hidden = [
            each
            for each in certain
            if each.label not in self.keep
            and not _SPARED_BY.get(each.source, set()).issuperset(is_kept[each.start : each.end])
        ]
        return hidden, bytes(is_kept)

    def _doubts(self, text: str, found: Marginals) -> list[Suspect]:
        doubts = doubtful_tokens(text, found, self._ordinary, self.threshold)
        return [Suspect(start, end, "", score, Source.DOUBT) for start, end, score in doubts]

    def _names(self, texts: Sequence[str], found: list[list[Suspect]]) -> Phrases[_Name]:
        """The entities and the doubtful capitalised words. Identifiers are found anyway."""
        names: Phrases[_Name] = Phrases()
        whole = " ".join(texts)
        lowered = (
            whole.lower() if len(whole) < _SHORT and whole.isascii() and whole.isprintable() else ""
        )
        for text, suspects in zip(texts, found, strict=True):
            for each in suspects:
                phrase = text[each.start : each.end]
                is_name = each.source in _FINDERS if each.label else phrase[:1].isupper()
                if is_name and (not lowered or _may_recur(phrase.lower(), lowered)):
                    self._remember(names, phrase, each)
        return names

    def _remember(self, names: Phrases[_Name], phrase: str, suspect: Suspect) -> None:
        """A name and its distinctive parts, which "de" in "Ana de Armas" is not."""

        def add(words: Words, needs_capital: bool) -> None:
            new = _Name(suspect.label, suspect.score, needs_capital)
            old = names.values.get(words)
            if not old or (new.score, not needs_capital) > (old.score, not old.needs_capital):
                names.add(words, new)

        phrase = PlainText(phrase).text.strip()
        spaced = split_words(phrase)
        words = tuple(map(folded, spaced))
        is_telling = len(phrase) > (1 if any(map(str.isalpha, words)) else 3)
        if suspect.label and is_telling and len(words) <= _LONGEST_NAME:
            is_one_word = len(words) == 1 and not phrase.islower()
            add(words, is_one_word and self._ordinary.includes(words[0]))
        for given, word in zip(map(str.lstrip, spaced), words, strict=True):
            if len(given) < (5 if word.isdigit() else 2):
                continue
            if len(given) > 2 and not self._ordinary.includes(word):
                add((word,), False)
            elif (
                suspect.label
                and given[0].isupper()
                and (len(word) > 2 or word not in self._ordinary.listed)
            ):
                add((word,), True)
        if suspect.label and not phrase.isascii():  # where each character has counted as a word
            for part in filter(UNSPACED.match, phrase.split()):
                if 1 < len(part) <= _LONGEST_NAME:
                    add(folded_words(part), False)


def _may_recur(phrase: str, text: str) -> bool:
    """A quick test that spares most rows of a table the search for their names."""
    return max(map(text.count, _LONG_WORD.findall(phrase)), default=2) > 1


def _within(suspect: Suspect, is_kept: bytes) -> bool:
    return bool(is_kept) and is_kept.find(0, suspect.start, suspect.end) < 0
