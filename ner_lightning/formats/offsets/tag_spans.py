"""A span for each token, labelled with its tag, as a token classifier's output has them."""

from collections.abc import Collection

from ner_lightning.text.schemes import OUTSIDE, Tag, decode, is_tag, to_role
from ner_lightning.text.spans import Span


def are_tags(labels: Collection[str]) -> bool:
    """Types such as B-cell and E-mail only look like tags."""
    if not all(map(is_tag, labels)):
        return False
    tags = [(label[0].upper(), label[2:]) for label in labels if label != "O"]
    return "O" in labels or any(
        name.isupper() or (prefix != "B" and ("B", name) in tags) for prefix, name in tags
    )


def join_tags(text: str, spans: list[Span]) -> list[Span]:
    """Tokens outside entities may have no span, so a word between two spans stands for O."""
    tags: list[Tag] = []
    places: list[tuple[int, int]] = []
    for start, end, label in spans:
        if places and any(map(str.isalnum, text[places[-1][1] : start])):
            tags.append(OUTSIDE)
            places.append((start, start))
        tags.append(OUTSIDE if label == "O" else (to_role(label[0].upper()), label[2:].strip()))
        places.append((start, end))
    return [Span(places[a][0], places[b - 1][1], label) for a, b, label in decode(tags)]
