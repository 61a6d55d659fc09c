"""A paragraph to its sentences."""

import re
from collections.abc import Container, Iterator
from itertools import accumulate, pairwise

import regex
import sentencex

from ner_lightning.text.abbreviations import runs_on
from ner_lightning.text.spans import SURROGATE

ONE_PLAIN_SENTENCE = re.compile(r"[a-zA-Z ,'\w-]++[.!?]?")  # a-z is matched faster than \w
_UNUSUAL_SPACE = re.compile(r"[^\S \t]")
# Matched backwards, (?r), from a break. sentencex makes one before any capital, as in ?Id=7.
_ADDRESS_SO_FAR = regex.compile(r"(?r)(://|www\.|\w@)[\w.?!/=&%#:+~-]*\w", regex.ASCII)
_LONGEST_ADDRESS = 300
_WINDOW = 4000  # characters that sentencex sees at once
_LOOK_AHEAD = 1000  # of those, the last are only context: a quotation may close in them


def split_sentences(paragraph: str, language: str, abbreviations: Container[str]) -> list[str]:
    """Together the sentences hold every character of the paragraph. `abbreviations` are words,
    without their full stop, that the training corpus keeps it on."""
    plain = paragraph
    if not paragraph.isprintable():
        # sentencex takes only valid Unicode, and panics where a space is longer than a byte.
        # It sees stand-ins of the same length, so its offsets hold for the paragraph too.
        plain = _UNUSUAL_SPACE.sub(" ", SURROGATE.sub("\ufffd", paragraph))
    if len(plain) <= _WINDOW and len(sentencex.segment(language, plain)) < 2:
        return [paragraph]
    edges = [0, *_breaks(plain, language), len(plain)]
    cuts = [
        cut
        for (start, cut), (_, end) in pairwise(pairwise(edges))
        if not runs_on(plain[start:cut], plain[cut:end], language, abbreviations)
        and not _ADDRESS_SO_FAR.match(plain[max(0, cut - _LONGEST_ADDRESS) : cut + 1])
    ]
    return [paragraph[start:end] for start, end in pairwise([0, *cuts, len(plain)])]


def _breaks(text: str, language: str) -> Iterator[int]:
    """Where sentencex starts each sentence but the first. It sees a window at a time, because
    its own time grows with the square of the number of quotations."""
    start = 0
    while len(text) - start > _WINDOW:
        limit = start + _WINDOW - _LOOK_AHEAD
        found = [cut for cut in _breaks_in_window(text, start, language) if cut <= limit]
        yield from found
        # The next window starts with a sentence, or else with a word, but always well ahead.
        earliest = start + _LOOK_AHEAD
        if found and found[-1] > earliest:
            start = found[-1]
        else:
            start = text.rfind(" ", earliest, limit) + 1 or limit
    yield from _breaks_in_window(text, start, language)


def _breaks_in_window(text: str, start: int, language: str) -> list[int]:
    sentences = sentencex.segment(language, text[start : start + _WINDOW])
    return [start + end for end in accumulate(map(len, sentences[:-1]))]
