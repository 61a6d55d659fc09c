"""Copies of training sentences in which a gazetteer's names stand in for the entities.

A small corpus has too few matches to show what a match of each type means. The copies show it,
and teach the names' spelling too.
"""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from ner_lightning.formats.names import read_names
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.spans import Span
from ner_lightning.text.splitter import Splitter

_COPIES = 400  # sentences, whatever the corpus's size: a large one has enough matches of its own
_SWAPPED_SHARE = 0.5  # of a copy's entities


def swapped_copies(train: Corpus, gazetteer: Path, splitter: Splitter) -> list[Document]:
    """Only a type that the list and the corpus both have is swapped."""
    spelling = {name.casefold(): name for name in train.type_counts}
    names = defaultdict(list)
    for phrase, label in read_names(gazetteer):
        if label.casefold() in spelling:
            names[spelling[label.casefold()]].append(phrase)
    chance = random.Random(0)
    usable = [
        sentence
        for sentence in train.sentences
        if not sentence.unknowns and any(span.label in names for span in sentence.spans)
    ]
    drawn = chance.choices(usable, k=min(_COPIES, 2 * len(train.sentences))) if usable else []
    return [Document([_swapped(sentence, names, splitter, chance)]) for sentence in drawn]


def _swapped(
    sentence: Sentence,
    names: Mapping[str, Sequence[str]],
    splitter: Splitter,
    chance: random.Random,
) -> Sentence:
    tokens: list[str] = []
    spans, done = sentence.spans, 0
    for start, end, label in sentence.spans:
        # A span around others stays, and grows with the names inside it.
        others = [each for each in sentence.spans if each.start < end and start < each.end]
        is_innermost = start >= done and all(a <= start and end <= b for a, b, _ in others)
        if is_innermost and label in names and chance.random() < _SWAPPED_SHARE:
            name = list(chain.from_iterable(splitter.split(chance.choice(names[label]))))
            tokens += sentence.tokens[done:start]
            place, growth = len(tokens), len(name) - (end - start) if name else 0
            spans = [
                Span(a + growth * (a > place), b + growth * (b > place), own) for a, b, own in spans
            ]
            tokens += name or sentence.tokens[start:end]
            done = end
    return sentence._replace(tokens=[*tokens, *sentence.tokens[done:]], spans=spans)
