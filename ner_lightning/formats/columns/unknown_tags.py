"""Tokens whose tag nobody knows, written `-` as in spaCy."""

from collections.abc import Sequence
from itertools import groupby

from ner_lightning.text.document import Sentence
from ner_lightning.text.schemes import SCHEMES, Tag, to_stacked_tags
from ner_lightning.text.spans import Span, Unknown

UNKNOWN_TAG = "-"
UNKNOWN: Tag = ("?", "")


def find_unknowns(tags: Sequence[Tag], spans: Sequence[Span], scheme: str) -> list[Unknown]:
    """The unknown stretches of a sentence, and the edges of entities that may reach into them."""
    unknowns, position = [], 0
    for is_unknown, run in groupby(tag == UNKNOWN for tag in tags):
        start, position = position, position + len(list(run))
        if is_unknown:
            unknowns.append(Unknown(start, position))
    marks_starts = not scheme.startswith(("IOB1", "IO "))
    for start, end, label in spans:
        open_left = start > 0 and tags[start - 1] == UNKNOWN and tags[start][0] in "IE"
        open_right = end < len(tags) and tags[end] == UNKNOWN and tags[end - 1][0] in "BI"
        # The roles that each side leaves possible for the token at that edge.
        left = "BS" if not open_left else "IE" if marks_starts else "BIES"
        right = "BIES" if open_right else "ES"
        if end - start == 1 and (open_left or open_right):
            unknowns.append(Unknown(start, end, label, _common(left, right)))
            continue
        if open_left:
            unknowns.append(Unknown(start, start + 1, label, _common(left, "BI")))
        if open_right:
            unknowns.append(Unknown(end - 1, end, label, "IE"))
    return sorted(unknowns)


def _common(first: str, second: str) -> str:
    return "".join(role for role in first if role in second)


def written_tags(sentence: Sentence, scheme: str) -> list[str]:
    """A sentence's tags for a file, which says again what is unknown."""
    tags = to_stacked_tags(sentence.spans, len(sentence.tokens), scheme)
    first, inner, last, _ = list(SCHEMES[scheme])
    for start, end, label, roles in sentence.unknowns:
        if not label:
            tags[start:end] = [UNKNOWN_TAG] * (end - start)
        elif end - start == 1 and roles != "BIES":
            prefix = inner if "I" in roles else last if "E" in roles else first
            tags[start] = prefix + tags[start][1:]
    return tags
