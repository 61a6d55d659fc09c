"""A file of predictions as a recognizer of the gold's documents, though it has its own tokens.

Tokenisers disagree on where the spaces go, but not on the visible characters. So where two files'
texts are not the same, the nth visible character of one is paired with the nth of the other.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ner_lightning.errors import NerError, bad_line, quote
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Tokens
from ner_lightning.text.normalisation import without_invisibles
from ner_lightning.text.spans import Entity
from ner_lightning.text.splitter import Splitter

_GAP = "\n\n"  # between documents, as between the sentences of one
_HYPHENATION = re.compile(r"[-\u2010]\s*[\n-\r\x1c-\x1e\x85\u2028\u2029]")
_SHOWN = 20  # characters on each side of a difference


class FilePredictions(Recognizer):
    """It knows the entities of one corpus, and gives them out in the order of its documents."""

    def __init__(self, gold: Corpus, entities: Sequence[Entity]) -> None:
        """The entities' offsets count through all the gold's documents."""
        self.types = list(dict.fromkeys(each.label for each in entities))
        self.splitter = _GoldTokens(gold)
        self._entities = sorted(entities, key=lambda each: each.start)

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        waiting, start = self._entities[::-1], 0
        for document in documents:
            own = []
            while waiting and waiting[-1].start <= start + len(document.text):
                text, label, first, after, confidence = waiting.pop()
                own.append(Entity(text, label, first - start, after - start, confidence))
            yield own
            start += len(document.text) + len(_GAP)


class _GoldTokens(Splitter):
    """A file of predictions has no splitter, so the gold's raw texts keep their tokens."""

    def __init__(self, gold: Corpus) -> None:
        self._known = {each.raw: each.sentences for each in gold.documents}

    def split(self, text: str) -> list[Tokens]:  # type: ignore[override]
        return [sentence.tokens for sentence in self._known[text]]

    sentences = split  # type: ignore[assignment]


def pair(gold: Corpus, files: Sequence[Corpus]) -> tuple[Corpus, list[FilePredictions]]:
    """The gold, with the documents joined that a prediction runs across, and each file as a
    recognizer of it."""
    if not gold.is_raw:  # a sentence apart keeps its line when its tokens are cut
        gold = replace(gold, documents=[Document([each]) for each in gold.sentences])
    whole = _WholeText(gold)
    found = [whole.entities_of(_WholeText(_with_gold_tokens(each, gold))) for each in files]
    crossed = {
        number
        for entities in found
        for each in entities
        for number in range(
            bisect_right(whole.starts, each.start), bisect_left(whole.starts, each.end)
        )
    }
    edges = [number for number in range(len(whole.starts)) if number not in crossed]
    gold = replace(gold, documents=[_joined(gold.documents[a:b]) for a, b in pairwise(edges)])
    return gold, [FilePredictions(gold, entities) for entities in found]


def in_order_of(gold: Corpus, predicted: Corpus) -> Corpus:
    """Raw texts are matched whole where they can be. So the predictions may come in any order,
    and may include the texts of an export that nobody has annotated."""
    places = defaultdict(list)
    for number, each in reversed(list(enumerate(predicted.documents))):
        places[each.raw].append(number)
    try:
        order = [places[each.raw or ""].pop() for each in gold.documents]
    except IndexError:
        return predicted
    notes = list(predicted.notes)
    if surplus := len(predicted.documents) - len(order):
        notes.append(f"left out {surplus:,} text(s) that {gold.source} does not label")
    return replace(predicted, documents=[predicted.documents[i] for i in order], notes=notes)


def _joined(documents: Sequence[Document]) -> Document:
    if len(documents) == 1:
        return documents[0]
    raw = documents[0].raw and _GAP.join(each.text for each in documents)
    return Document([sentence for each in documents for sentence in each.sentences], raw)


def _with_gold_tokens(predicted: Corpus, gold: Corpus) -> Corpus:
    """conlleval's layout has _ for the white space in a token; put the white space back."""
    if predicted.is_raw or len(predicted.sentences) != len(gold.sentences):
        return predicted
    sentences = []
    for own, (tokens, *_) in zip(predicted.sentences, gold.sentences, strict=True):
        alike = own.tokens == tokens or own.tokens == [re.sub(r"\s|^$", "_", t) for t in tokens]
        sentences.append(own._replace(tokens=tokens) if alike else own)
    return replace(predicted, documents=[Document(sentences)])


class _WholeText:
    """A file's documents as one text."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.text = _GAP.join(each.text for each in corpus.documents)
        self.starts = [0, *accumulate(len(each.text) + len(_GAP) for each in corpus.documents)]

    def entities(self) -> Iterator[Entity]:
        for document, shift in zip(self.corpus.documents, self.starts, strict=False):
            confidences = document.fields.get("confidences", {})
            for a, b, label in document.spans:
                confidence = confidences.get((a, b), math.nan)
                yield Entity(document.text[a:b], label, shift + a, shift + b, confidence)

    @cached_property
    def visible(self) -> list[int]:
        """The places of the characters that every tokeniser keeps."""
        hidden = [ord(c) for c in set(self.text) if not without_invisibles(c).strip()]
        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return list(np.flatnonzero(~np.isin(codes, hidden)).tolist())

    def entities_of(self, other: _WholeText) -> list[Entity]:
        """The other file's entities, over this text."""
        if other.text == self.text:
            return list(other.entities())
        # A gold span may have invisible characters at its edges.
        edges = {self._extent(each): (each.start, each.end) for each in self.entities()}
        partners, found = self._partners(other), []
        for entity in other.entities():
            first, last = other._extent(entity)
            if first <= last:
                first, last = partners[first], partners[last]
                start, end = edges.get((first, last), (self.visible[first], self.visible[last] + 1))
                found.append(entity._replace(text=self.text[start:end], start=start, end=end))
        return found

    def _extent(self, entity: Entity) -> tuple[int, int]:
        """The numbers of its first and last visible character."""
        return bisect_left(self.visible, entity.start), bisect_left(self.visible, entity.end) - 1

    def _partners(self, other: _WholeText) -> Sequence[int]:
        """For each visible character of the other text, the number of the same one here.
        Either may lack a hyphen at the end of a line: columns have Germany for Ger-/many."""
        ours, theirs = ("".join(without_invisibles(each.text).split()) for each in (self, other))
        if ours == theirs:
            return range(len(ours))
        partners, at = [], 0
        for number, character in enumerate(theirs):
            if ours[at : at + 1] != character and self._is_hyphenation(at):
                at += 1
            if ours[at : at + 1] == character:
                at += 1
            elif not other._is_hyphenation(number):
                raise self._mismatch(at, other, number)
            partners.append(max(at - 1, 0))
        if at < len(ours):
            raise self._mismatch(at, other, len(theirs))
        return partners

    def _is_hyphenation(self, number: int) -> bool:
        return any(_HYPHENATION.match(self.text, at) for at in self.visible[number : number + 1])

    def _mismatch(self, at: int, other: _WholeText, number: int) -> NerError:
        remedy = "give predictions for the same text, in the same order"
        for longer, place, shorter, end in ((self, at, other, number), (other, number, self, at)):
            if end == len(shorter.visible):
                line, text = longer._around(place)
                problem = f"{shorter.corpus.source} ends before {text}"
                return bad_line(longer.corpus.source, line, problem, remedy)
        (gold_line, gold_text), (line, text) = self._around(at), other._around(number)
        problem = f"the text {text} differs from {gold_text} in {self.corpus.source}"
        problem += f", line {gold_line}"
        return bad_line(other.corpus.source, line, problem, remedy)

    def _around(self, number: int) -> tuple[int, str]:
        """The line of a visible character's sentence, and the text near it, for a message."""
        index = bisect_right(self.starts, self.visible[number]) - 1
        document, place = self.corpus.documents[index], self.visible[number] - self.starts[index]
        own = max(bisect_right(document.offsets, place, key=lambda at: at[0][0]) - 1, 0)
        start, end = document.offsets[own][0][0], document.offsets[own][-1][1]
        near = document.text[max(start, place - _SHOWN) : min(end, place + _SHOWN)]
        return document.sentences[own].line, quote(near)
