"""Telling the line breaks that an author meant from those where prose was merely wrapped."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import regex

_NARROWEST, _WIDEST = 50, 132  # the widths that prose is usually wrapped at
_FULL = 0.9  # the share of the width at which a line counts as full, since people wrap by eye
_LONGEST_WORD = 25  # in a script without spaces, a whole line would pass for one word
_LIST_ITEM = regex.compile(r"\s*([-*+•]|#+|\d{1,2}[.)]|\(?\w{1,3}\))\s")
_HEADING = regex.compile(r"#+\s")  # in Markdown
_FINISHED = regex.compile(r"[.!?][\"'”’)]?$")
_LOWER_CASE_WORD = regex.compile(r"\b[\p{Ll}\p{Lo}]")  # or one in a script without case

# Whether a line continues the last filled one above it, given the empty lines between them.
Continues = Callable[[str, str, int], bool]


def unwrap(text: str, continues: Continues) -> list[str]:
    """The lines of a text, with those of wrapped prose, and those that `continues` names,
    kept together. A line was wrapped if the next word would not have fitted on it, or is in lower
    case."""
    lines = text.splitlines()
    if len(lines) < 2:
        return lines
    lines = [line.rstrip() for line in lines]
    explanations = [_widths_that_wrap(above, line) for above, line in pairwise(lines)]
    widths = _likely_widths(lines, explanations)
    paragraphs, empty_lines = [[lines[0]]], 0
    for (above, line), explanation in zip(pairwise(lines), explanations, strict=True):
        if not line:
            empty_lines += 1
            continue
        wrapped = line.lstrip()[:1].islower() or not widths.isdisjoint(explanation)
        filled = paragraphs[-1][-1]
        if (wrapped and _may_continue(above, line)) or (
            filled and continues(filled, line, empty_lines)
        ):
            paragraphs[-1] += [*[""] * empty_lines, line]
        else:
            paragraphs.append([line])
        empty_lines = 0
    return list(map("\n".join, paragraphs))


def _may_continue(above: str, line: str) -> bool:
    return bool(above and line) and not _HEADING.match(above) and not _LIST_ITEM.match(line)


def _widths_that_wrap(above: str, line: str) -> range:
    """The widths at which both lines fit, but the second's first word had to move down."""
    if not above or not line:
        return range(0)
    word = line.split(maxsplit=1)[0][:_LONGEST_WORD]
    too_wide = math.ceil((len(above) + 1 + len(word)) / _FULL)
    return range(max(len(above), len(line), _NARROWEST), min(too_wide, _WIDEST + 1))


def _likely_widths(lines: list[str], explanations: list[range]) -> set[int]:
    """The line lengths that explain at least as many breaks inside sentences as there are longer
    lines. The longest line alone would mislead: it may be an address or a pasted paragraph."""
    explained: Counter[int] = Counter()
    for (above, line), explanation in zip(pairwise(lines), explanations, strict=True):
        if explanation and _looks_like_mid_sentence(above, line):
            explained.update(explanation)
    lengths = sorted(map(len, lines))
    return {
        width
        for width in set(lengths)
        if explained[width] >= len(lengths) - bisect_right(lengths, width)
    }


def _looks_like_mid_sentence(above: str, line: str) -> bool:
    """A headline lacks its full stop too, but is often in capitals, or above a name or a date."""
    if _FINISHED.search(above) or above.isupper():
        return False
    return bool(_FINISHED.search(line) or _LOWER_CASE_WORD.search(line))
