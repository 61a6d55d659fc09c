"""Further columns of tags: the layers of nested entities, predictions, or another tag set."""

import re
from collections import Counter
from collections.abc import Iterable

from ner_lightning.formats.columns.layout import Layout
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import Span, in_order

_PREDICTIONS = re.compile(r"pred|guess|system|model", re.IGNORECASE)  # in a header
_FEWEST_LIKE_CONLLEVAL = 20  # spans; a poor model may cut a few entities short and find no other
_MOST_STRAY = 0.05  # of a layer's spans; corpora have slips


def with_layer(corpus: Corpus, other: Corpus, layout: Layout, column: int) -> Corpus | None:
    """The corpus with the spans of another of its columns, or None if those are no layer."""
    if layout.header and _PREDICTIONS.search(layout.header[column]):
        return None
    layer = {each.line: each.spans for each in other.sentences if each.spans}
    kinds = Counter(
        _relation(span, each.spans)
        for each in corpus.sentences
        for span in layer.get(each.line, ())
    )
    if not kinds:
        return corpus
    is_like_conlleval = layout.separator == " " and column == layout.width - 1 and not layout.header
    fewest = _FEWEST_LIKE_CONLLEVAL if is_like_conlleval else 1
    # Predictions repeat entities or stray from them, and another tag set mostly renames them.
    if (
        kinds["nested"] < max(fewest, kinds["renamed"])
        or kinds["stray"] > _MOST_STRAY * kinds.total()
    ):
        return None
    return corpus.map_sentences(
        lambda each: each._replace(spans=in_order([*each.spans, *layer.get(each.line, ())]))
    )


def _relation(span: Span, others: Iterable[Span]) -> str:
    """GermEval's later column lies inside its first, and LitBank's may lie around it."""
    relation = "stray"
    for start, end, label in others:
        if (start, end) == span[:2]:
            return "stray" if label == span.label else "renamed"
        if (start <= span.start and span.end <= end) or (span.start <= start and end <= span.end):
            relation = "nested"
    return relation
