"""Putting phrases on their text, for labels that come without offsets or with wrong ones."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

import regex

from ner_lightning.text.spans import Offsets, Span, in_order
from ner_lightning.text.splitter import Splitter

# In these scripts a name may end anywhere: they have no spaces, or glue particles to names.
_UNSPACED_SCRIPTS = "Han Hiragana Katakana Hangul Thai Lao Khmer Myanmar Tibetan".split()  # noqa: SIM905
UNSPACED = regex.compile("[" + "".join(rf"\p{{scx={name}}}" for name in _UNSPACED_SCRIPTS) + "]")
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED.pattern}]"
INSIDE_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)\d", regex.VERSION1)
# Nor does a phrase end before an accent, at a soft hyphen, or within 3.5 or "don't".
_NO_EDGE = regex.compile(
    rf"{INSIDE_WORD.pattern}|\p{{M}}|\xad\w|(?<=\w\xad)|(?<=\d)[.,]\d|(?<=\d[.,])\d|(?<=n)['’]t\b",
    regex.VERSION1,
)
_AFTER_PARTICLES = regex.compile(r"(?<=\b[وفبلك]{1,2}|\b[ובהלמשכ]{1,3})")  # Arabic, Hebrew
# These are more often inside a word than not: B52, a run of katakana, a Korean word's middle.
_WEAK_END = regex.compile(r"(?<=\p{Latin})\d|(?<=\d)\p{Latin}|(?<=[ァ-ヺー])[ァ-ヺー]")
_WEAK_START = regex.compile(rf"{_WEAK_END.pattern}|(?<=\p{{Hangul}})\p{{Hangul}}")
_IGNORED = regex.compile(r"[\s\p{Cf}\u0300-\u036f\u064b-\u0652\u0591-\u05bd]")  # accents, vowels
_PLAIN_MARKS = str.maketrans("‘’ʼ`“”„‐‑–—−ı", "''''\"\"\"-----i")


class Placed(NamedTuple):
    spans: list[Span]  # over the text's characters, in order
    missing: list[str]  # the phrases that the text lacks
    unclear: Offsets  # where a phrase has several types, and nothing says which is meant


def place_phrases(
    text: str, phrases: Mapping[str, Iterable[str]] | Iterable[tuple[str, str]]
) -> Placed:
    """`phrases` is `{"PER": ["Bo"]}`, or `[("Bo", "PER")]` in the order of the text.

    A phrase labels each of its occurrences as whole words. It lies inside a longer phrase only if
    it occurs nowhere else.
    """
    is_ordered = not isinstance(phrases, Mapping)
    if isinstance(phrases, Mapping):
        phrases = [(phrase, label) for label, own in phrases.items() for phrase in own]
    labels_of: dict[str, list[str]] = {}
    for phrase, label in phrases:
        labels_of.setdefault(_without_full_stop(phrase.strip()), []).append(label)

    finder, placed = PhraseFinder(text), Placed([], [], [])
    is_taken = bytearray(len(text))  # a flag for each character
    for phrase in sorted(filter(None, labels_of), key=len, reverse=True):
        labels = labels_of[phrase]
        places = finder.find(phrase, is_taken) or finder.find(phrase)[:1]
        if not places:
            placed.missing.append(phrase)
        elif is_ordered and len(places) == len(labels):
            placed.spans.extend(Span(*at, label) for at, label in zip(places, labels, strict=True))
        elif len(places) == 1 or len(set(labels)) == 1:
            placed.spans.extend(
                Span(*at, label) for at in places for label in dict.fromkeys(labels)
            )
        else:
            placed.unclear.extend(places)
        for start, end in places:
            is_taken[start:end] = b"\1" * (end - start)
    return placed._replace(spans=in_order(placed.spans))


def _without_full_stop(phrase: str) -> str:
    """A model may copy a sentence's full stop with its last name. That of "Inc." stays."""
    is_stray = phrase.endswith(".") and Splitter().split(f"{phrase} and")[-1] == ["and"]
    return phrase[:-1].rstrip() if is_stray else phrase


class PhraseFinder:
    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, phrase: str, is_taken: bytes | bytearray = b"") -> Offsets:
        """Where the phrase stands as whole words, off the characters that are taken. Only if it
        stands nowhere as it is spelled may case, accents, spacing, quotes and dashes differ."""
        for occurrences in (_occurrences(self.text, phrase), self._respelled(phrase)):
            free = (at for at in occurrences if not any(is_taken[at[0] : at[1]]))
            places: dict[bool, Offsets] = {False: [], True: []}  # by whether an edge is weak
            for start, end in filter(self._is_whole, free):
                is_weak = _WEAK_START.match(self.text, start) or _WEAK_END.match(self.text, end)
                own = places[bool(is_weak)]
                if not own or own[-1][1] <= start:
                    own.append((start, end))
            if found := places[False] or places[True]:
                return found
        return []

    def _is_whole(self, place: tuple[int, int]) -> bool:
        text, (start, end) = self.text, place
        starts_word = not _NO_EDGE.match(text, start) or _AFTER_PARTICLES.match(text, start)
        return bool(starts_word) and not _NO_EDGE.match(text, end)

    def _respelled(self, phrase: str) -> Iterator[tuple[int, int]]:
        plain, origins = self._plain_text
        for start, end in _occurrences(plain, "".join(map(_plain, phrase))):
            first, after = origins[start], origins[end - 1] + 1
            while after < origins[end] and unicodedata.combining(self.text[after]):
                after += 1
            # One character may become several, as ß does, and must be matched whole.
            if origins[start - 1] != first and origins[end] >= after:
                yield first, after

    @cached_property
    def _plain_text(self) -> tuple[str, list[int]]:
        """With the place in the text of each of its characters, and of its end."""
        parts = list(map(_plain, self.text))
        return "".join(parts), [*(i for i, part in enumerate(parts) for _ in part), len(parts)]


@cache
def _plain(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character.translate(_PLAIN_MARKS)).casefold()
    return _IGNORED.sub("", plain)


def _occurrences(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    start = -1
    while phrase and (start := text.find(phrase, start + 1)) >= 0:
        yield start, start + len(phrase)
