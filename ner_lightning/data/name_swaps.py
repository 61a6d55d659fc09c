"""Copies of training sentences in which a gazetteer's names stand in for the entities.

A small corpus has too few matches to show what a match of each type means. The copies show it,
and teach the names' spelling too.
"""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from ner_lightning.features.gazetteer import unescaped
from ner_lightning.formats.names import read_names
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.spans import Span
from ner_lightning.text.splitter import Splitter

COPIES = 400  # sentences, whatever the corpus's size: a large one has enough matches of its own
_SWAPPED_SHARE = 0.5  # of a copy's entities


def swapped_copies(train: Corpus, gazetteer: Path, splitter: Splitter) -> list[Document]:
    """Only a type that the list and the corpus both have is swapped."""
    spelling = {name.casefold(): name for name in train.type_counts}
    names = defaultdict(list)
    for phrase, label in read_names(gazetteer):
        if label.casefold() in spelling:
            names[spelling[label.casefold()]].append(unescaped(phrase))
    chance = random.Random(0)
    usable = [
        sentence
        for sentence in train.sentences
        if not sentence.unknowns and any(span.label in names for span in sentence.spans)
    ]
    drawn = chance.choices(usable, k=min(COPIES, 2 * len(train.sentences))) if usable else []
    return [Document([_swapped(sentence, names, splitter, chance)]) for sentence in drawn]


def _swapped(
    sentence: Sentence,
    names: Mapping[str, Sequence[str]],
    splitter: Splitter,
    chance: random.Random,
) -> Sentence:
    done = 0
    for number in range(len(sentence.spans)):
        start, end, label = span = sentence.spans[number]
        others = [each for each in sentence.spans if each.start < end and start < each.end]
        is_innermost = start >= done and all(a <= start and end <= b for a, b, _ in others)
        if is_innermost and label in names and chance.random() < _SWAPPED_SHARE:
            sentence = with_name(sentence, span, chance.choice(names[label]), splitter)
            done = sentence.spans[number].end
    return sentence


def with_name(sentence: Sentence, span: Span, phrase: str, splitter: Splitter) -> Sentence:
    """With the phrase in a span's place. A span around it stays, and grows with it."""
    start, end, _ = span
    name = list(chain.from_iterable(splitter.split(phrase))) or sentence.tokens[start:end]
    growth = len(name) - (end - start)
    spans = [
        Span(a + growth * (a > start), b + growth * (b > start), own)
        for a, b, own in sentence.spans
    ]
    tokens = [*sentence.tokens[:start], *name, *sentence.tokens[end:]]
    return sentence._replace(tokens=tokens, spans=spans)
