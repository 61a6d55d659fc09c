"""Tag schemes: spans to tags and back."""

import re
from collections.abc import Iterable, Sequence

from ner_lightning.text.spans import Span, in_order, outermost

# The prefixes of an entity's first, inner and last token, and of a one-token entity.
SCHEMES = {"iob1": "IIII", "iob2": "BIIB", "bioes": "BIES", "bmes": "BMES", "bilou": "BILU"}

PREFIXED = re.compile(r"([BIESMLU])[-_](.+)", re.IGNORECASE)
_ROLES = {"M": "I", "L": "E", "U": "S"}

Tag = tuple[str, str]  # role (one of BIESO) and type
OUTSIDE: Tag = ("O", "")


def is_tag(cell: str) -> bool:
    return cell == "O" or bool(PREFIXED.fullmatch(cell))


def to_role(prefix: str) -> str:
    return _ROLES.get(prefix, prefix)


def decode(tags: Iterable[Tag]) -> list[Span]:
    """Read spans as conlleval does: a tag that continues no entity starts a new one."""
    spans = []
    start, current, position = 0, "", -1
    for position, (role, label) in enumerate(tags):
        if current and (label != current or role in "BS"):
            spans.append(Span(start, position, current))
            current = ""
        if label:
            if not current:
                start, current = position, label
            if role in "ES":
                spans.append(Span(start, position + 1, current))
                current = ""
    if current:
        spans.append(Span(start, position + 1, current))
    return spans


def decode_stacked(stacks: Iterable[Sequence[Tag]]) -> list[Span]:
    """Spans that may nest or cross, from each token's tags: one for each entity that it lies in,
    the outer entity's first, as in `I-ORG|U-LOC`. An O may hold the place of one that has ended."""
    spans: list[Span] = []
    unfinished: dict[int, Span] = {}  # by their place in the stack
    for position, stack in enumerate(stacks):
        waiting, unfinished = unfinished, {}
        for depth, (role, label) in enumerate(stack):
            span = Span(position, position + 1, label)
            if role in "IE" and (same := [at for at in waiting if waiting[at].label == label]):
                before = next((at for at in same if at >= depth), same[0])
                span = span._replace(start=waiting.pop(before).start)
            if label and role in "ES":
                spans.append(span)
            elif label:
                unfinished[depth] = span
        spans += waiting.values()
    return in_order([*spans, *unfinished.values()])


def from_tags(tags: Iterable[str]) -> list[Span]:
    """Spans of cleanly spelled tags in any scheme with prefixes."""
    return decode((to_role(tag[0]), tag[2:]) for tag in tags)


def to_tags(spans: Sequence[Span], length: int, scheme: str = "iob2") -> list[str]:
    first, inner, last, single = list(SCHEMES[scheme])
    tags = ["O"] * length
    for start, end, label in spans:
        if end - start == 1:
            tags[start] = f"{single}-{label}"
        else:
            middle = [f"{inner}-{label}"] * (end - start - 2)
            tags[start:end] = [f"{first}-{label}", *middle, f"{last}-{label}"]
        if scheme == "iob1" and start and tags[start - 1][2:] == label:
            tags[start] = f"B-{label}"
    return tags


def to_stacked_tags(spans: Sequence[Span], length: int, scheme: str = "iob2") -> list[str]:
    """Tags that hold spans which nest or cross too, for `decode_stacked`. A token's tag for the
    outermost spans comes first, and bars join those of the layers within."""
    layer = outermost(spans)
    tags = to_tags(layer, length, scheme)
    if len(layer) == len(spans):
        return tags
    stacks: list[list[str]] = [[] for _ in tags]
    rest, depth = list(spans), 0
    while layer:
        tags = to_tags(layer, length, scheme)
        for start, end, label in layer:
            if scheme == "iob1":  # an I- might continue an entity of another layer
                tags[start] = f"B-{label}"
            for position in range(start, end):
                stacks[position] += ["O"] * (depth - len(stacks[position])) + [tags[position]]
        written = set(layer)
        rest = [span for span in rest if span not in written]
        layer, depth = outermost(rest), depth + 1
    return ["|".join(stack) or "O" for stack in stacks]
