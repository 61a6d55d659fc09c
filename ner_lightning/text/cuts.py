"""Where to cut inside a word, because entities start or end there: `Patient:Mira`, `5mg`."""

import unicodedata
from collections.abc import Container, Iterator
from itertools import pairwise

_LONGEST_AFFIX = 6
_SHORTEST_STEM = 2
_KINDS = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "o", "Lm": "o", "Nd": "0"}
AFFIX_RULES = ("prefix", "suffix")


def possible_cuts(word: str) -> Iterator[tuple[int, str]]:
    """Each place inside a word, with the name of each rule that would cut there.

    "mark :"       on both sides of that mark
    "change 0a"    between two kinds of character, here a digit and a letter
    "suffix A ssä" before that ending, in a word that starts with a capital (A)
    "prefix o و"   after that beginning, in a word that starts with a letter without case (o)
    """
    kinds = [_KINDS.get(unicodedata.category(character)) for character in word]
    for place in range(1, len(word)):
        if unicodedata.category(word[place])[0] == "M":  # an accent belongs to its letter
            kinds[place] = kinds[place - 1]
            continue
        left, right = kinds[place - 1], kinds[place]
        if left is None or right is None:
            if left is None:
                yield place, f"mark {word[place - 1]}"
            if right is None:
                yield place, f"mark {word[place]}"
        elif (left, right) == ("a", "A"):
            yield place, "change aA"
        elif left.lower() != right.lower():
            yield place, f"change {left}{right}".lower()
        else:
            rest = len(word) - place
            if rest <= _LONGEST_AFFIX and place >= _SHORTEST_STEM:
                yield place, f"suffix {kinds[0]} {word[place:].lower()}"
            if place <= _LONGEST_AFFIX and rest >= _SHORTEST_STEM:
                yield place, f"prefix {kinds[0]} {word[:place].lower()}"


def cut_word(word: str, rules: Container[str]) -> list[str]:
    places = sorted({place for place, rule in possible_cuts(word) if rule in rules})
    return [word[start:end] for start, end in pairwise([0, *places, len(word)])]
