"""Laying predictions over the gold's sentences, though each file has its own tokens.

Tokenisers disagree on where the spaces go, but not on the other characters. So a place in a file
is counted in characters other than white space, and means the same in every file of that text.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.text.alignment import cut_at, over_tokens
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.normalisation import without_invisibles
from ner_lightning.text.spans import Offsets, Span, Unknown

Predicted = list[list[Span]]  # for each sentence, spans over its tokens
_SHOWN = 20  # characters on each side of a difference


def pair(gold: Corpus, systems: Sequence[Corpus]) -> tuple[Corpus, list[Predicted]]:
    """The gold's sentences, and each system's predictions for them. A token is cut where a
    prediction ends inside it, and sentences are joined where one runs across them."""
    if all(_same_tokens(gold.sentences, each.sentences) for each in systems):
        return gold, [[list(s.spans) for s in each.sentences] for each in systems]
    ours = _Characters.of(gold.source, gold.sentences)
    theirs = [_Characters.of(each.source, each.sentences) for each in systems]
    for each in theirs:
        _require_same_text(ours, each)
    offsets = list(cut_at([span for each in theirs for span in each.spans], ours.offsets))
    whole = Document.of_text(ours.text, offsets, ours.spans, ours.unknowns)
    sentences = [
        sentence._replace(line=ours.sentence_at(own[0][0]).line)
        for sentence, own in zip(whole.sentences, offsets, strict=True)
    ]
    # The first document takes all the sentences; the others keep their texts for the bootstrap.
    documents = [Document((), each.raw) for each in gold.documents]
    documents[0].sentences = sentences
    predicted = [[spans for _, spans in over_tokens(each.spans, offsets)] for each in theirs]
    return replace(gold, documents=documents), predicted


def in_order_of(gold: Corpus, predicted: Corpus) -> Corpus:
    """Raw texts are matched whole where they can be. So the predictions may come in any order,
    and may include the texts of an export that nobody has annotated."""
    places = defaultdict(list)
    for number, each in reversed(list(enumerate(predicted.documents))):
        places[each.raw].append(number)
    try:
        order = [places[each.text].pop() for each in gold.documents if each.raw]
    except IndexError:
        return predicted
    if not order:
        return predicted
    notes = list(predicted.notes)
    if surplus := len(predicted.documents) - len(order):
        notes.append(f"left out {surplus:,} text(s) that {gold.source} does not label")
    return replace(predicted, documents=[predicted.documents[i] for i in order], notes=notes)


def _same_tokens(first: Sequence[Sentence], second: Sequence[Sentence]) -> bool:
    def as_conlleval(tokens: Sequence[str]) -> list[str]:
        return ["".join("_" if c.isspace() else c for c in token) or "_" for token in tokens]

    return len(first) == len(second) and all(
        a.tokens == b.tokens or as_conlleval(a.tokens) == as_conlleval(b.tokens)
        for a, b in zip(first, second, strict=True)
    )


@dataclass
class _Characters:
    """A whole file as one string without white space, and everything's place in that string."""

    source: str
    text: str
    sentences: list[Sentence]
    offsets: list[Offsets]  # of each sentence's tokens
    spans: list[Span]
    unknowns: list[Unknown]

    @classmethod
    def of(cls, source: str, sentences: Sequence[Sentence]) -> "_Characters":
        file, words, end = cls(source, "", [], [], [], []), [], 0
        for sentence in sentences:
            own = ["".join(without_invisibles(token).split()) for token in sentence.tokens]
            edges = list(accumulate(map(len, own), initial=end))
            words += own
            end = edges[-1]
            if offsets := [(a, b) for a, b in pairwise(edges) if a < b]:
                file.sentences.append(sentence)
                file.offsets.append(offsets)
            for a, b, label in sentence.spans:
                if edges[a] < edges[b]:
                    file.spans.append(Span(edges[a], edges[b], label))
            file.unknowns += [
                Unknown(edges[a], edges[b], label) for a, b, label, _ in sentence.unknowns
            ]
        if not end:
            raise NerError(f"{source}: only white space found; check that this is the right file")
        return replace(file, text="".join(words))

    def sentence_at(self, place: int) -> Sentence:
        return self.sentences[self._number_at(place)]

    def around(self, place: int) -> str:
        """The tokens near a place, for a message."""
        offsets = self.offsets[self._number_at(place)]
        near = [(a, b) for a, b in offsets if place - _SHOWN < b and a < place + _SHOWN]
        return quote(" ".join(self.text[max(a, place - _SHOWN) : b] for a, b in near))

    def _number_at(self, place: int) -> int:
        return bisect_right(self.offsets, place, key=lambda tokens: tokens[0][0]) - 1


def _require_same_text(gold: _Characters, predicted: _Characters) -> None:
    if gold.text == predicted.text:
        return
    shared = min(len(gold.text), len(predicted.text))
    place = next((i for i in range(shared) if gold.text[i] != predicted.text[i]), shared)
    remedy = "give predictions for the same text, in the same order"
    for shorter, longer in ((predicted, gold), (gold, predicted)):
        if place == len(shorter.text):
            problem = f"{shorter.source} ends before {longer.around(place)}"
            raise bad_line(longer.source, longer.sentence_at(place).line, f"{problem}; {remedy}")
    problem = (
        f"the text {predicted.around(place)} differs from {gold.around(place)} "
        f"in {gold.source}, line {gold.sentence_at(place).line}"
    )
    raise bad_line(predicted.source, predicted.sentence_at(place).line, f"{problem}; {remedy}")
