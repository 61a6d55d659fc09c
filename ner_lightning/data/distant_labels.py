"""Distant supervision: the matches of a list of names in unlabelled text, as sentences to train on.

A match is an entity. What the rest of its sentence holds is unknown, and `model/match_loss.py` says
how a model learns from that.
"""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ner_lightning.data.name_swaps import COPIES, with_name
from ner_lightning.errors import NerError
from ner_lightning.features.gazetteer import Gazetteer, squeezed, unescaped
from ner_lightning.formats.names import read_names
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence, Tokens
from ner_lightning.text.spans import Span, Unknown, gaps
from ner_lightning.text.splitter import Splitter

NO_ENTITY = "O"  # the type by which a list says that a phrase is none
_ENOUGH_MENTIONS = 40  # of one name; with this and the next, a long text trains as quickly
_MOST_SENTENCES = 3000
_LONGEST_SENTENCE_TO_COPY = 45  # tokens
_FEWEST_NAMES = 5  # of a type, that occur in the text
_NAMES_FOR_WEIGHT_ONE, _MOST_TRUST = 12, 10  # in the weight of tokens outside the matches
_CAPITALISED_WEIGHT = 0.05  # such a word is far likelier than others to be an unlisted name

Name = tuple[str, str]  # a phrase and its type


@dataclass
class Matched(Document):
    """One sentence whose entities come from a list."""

    weights: Sequence[float] = field(default_factory=list)  # of each token's label


@dataclass
class DistantLabels:
    names: list[Name]  # the whole list
    text: Corpus
    matched: Corpus  # sentences of the text
    copies: list[Matched]  # of those, with other names swapped in
    notes: list[str]

    def beside(self, gold: Corpus) -> Corpus:
        """All that there is to train on. A few gold sentences are repeated, to be half of it."""
        own = [*self.matched.documents, *self.copies]
        repeats = max(len(own) // max(len(gold.sentences), 1), 1)
        return replace(gold, documents=[*list(gold.documents) * repeats, *own])


def distant_labels(
    gazetteer: Path, text: Corpus, splitter: Splitter, gold_types: Collection[str]
) -> DistantLabels | None:
    """The text is in the splitter's tokens. Beside gold sentences, only their types are
    learned, and the list need have no match."""
    spelling = {name.casefold(): name for name in (*gold_types, NO_ENTITY)}
    listed = [(unescaped(p), spelling.get(t.casefold(), t)) for p, t in read_names(gazetteer)]
    names = [name for name in listed if not gold_types or name[1].casefold() in spelling]
    matcher, chance = _Matcher(names, text, splitter), random.Random(0)
    sentences = _sample(matcher.matched(), chance)
    if all(span.label == NO_ENTITY for each in sentences for span in each.spans):
        if gold_types:
            return None
        remedy = "list names as the text writes them, or give more text"
        raise NerError("none of its names occurs in data.unlabelled", remedy, str(gazetteer))
    copies = list(_with_each_name(sentences, names, splitter, chance))
    counts = Counter(_key(each, span) for each in (*sentences, *copies) for span in each.spans)
    seen = {(_key(each, span), span.label) for each in sentences for span in each.spans}
    by_type = Counter(label for _, label in seen if label != NO_ENTITY)
    # The longer the list, the likelier that what it lacks is no entity.
    trust = min(max(by_type.total() / len(by_type) / _NAMES_FOR_WEIGHT_ONE, 1), _MOST_TRUST)
    matched, swapped = (
        [_weighted(sentence, counts, matcher, trust) for sentence in each]
        for each in (sentences, copies)
    )
    notes = [] if gold_types else _scarce_types(names, by_type)
    return DistantLabels(listed, text, replace(text, documents=matched), swapped, notes)


class _Matcher:
    """Takes the longest matches, and leaves out those that are probably something else."""

    def __init__(self, names: Sequence[Name], text: Corpus, splitter: Splitter) -> None:
        self._text, self._plain = text, splitter.plain_letters
        self._list = Gazetteer.of((self._plain(phrase), label) for phrase, label in names)
        self._counts = Counter(token.strip() for each in text.sentences for token in each.tokens)

    def is_capitalised(self, token: str) -> bool:
        """And not merely where it starts a sentence."""
        word = token.strip()
        return word[:1].isupper() and self._counts[word] > self._counts[word.lower()]

    def matched(self) -> list[Sentence]:
        found = [list(self._candidates(each.tokens)) for each in self._text.sentences]
        # A list may capitalise what the text never does: Aspirin, Insulin.
        seen = {(key, span.label) for own in found for span, key, _ in own}
        fitting = {(key, span.label) for own in found for span, key, fits in own if fits}
        totals, fit = (Counter(label for _, label in each) for each in (seen, fitting))
        any_case = {label for label in totals if 2 * fit[label] < totals[label]}
        return [
            Sentence(sentence.tokens, spans)
            for sentence, own in zip(self._text.sentences, found, strict=True)
            if (spans := [span for span, _, fits in own if fits or span.label in any_case])
        ]

    def _candidates(self, tokens: Tokens) -> Iterator[tuple[Span, str, bool]]:
        """Each with its name, and whether its letter case fits: "us" is not the listed "US"."""
        written = [squeezed(self._plain(token)) for token in tokens]
        for start, end, key in self._list.matches([word.casefold() for word in written]):
            entries = self._list.spellings(key)
            exact = [each for each in entries if each[1] == "".join(written[start:end])]
            labels = {self._list.types[number] for number, _ in exact or entries}
            if NO_ENTITY in labels:
                labels = {NO_ENTITY}
            fits = bool(exact) or any(spelling.islower() for _, spelling in entries)
            if len(labels) == 1:
                fits = fits or any(map(self.is_capitalised, tokens[start:end]))
                yield Span(start, end, labels.pop()), key, fits


def _key(sentence: Sentence, span: Span) -> str:
    return squeezed(sentence.phrase(span)).casefold()


def _sample(sentences: list[Sentence], chance: random.Random) -> list[Sentence]:
    """Those that show a name of which there are not yet enough mentions."""
    counts: Counter[str] = Counter()
    ranked = []
    for sentence in chance.sample(sentences, len(sentences)):
        keys = [_key(sentence, span) for span in sentence.spans]
        if (rarest := min(counts[key] for key in keys)) < _ENOUGH_MENTIONS:
            ranked.append((rarest, sentence))
            counts.update(keys)
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])[:_MOST_SENTENCES]]


def _with_each_name(
    sentences: Sequence[Sentence], names: Sequence[Name], splitter: Splitter, chance: random.Random
) -> Iterator[Sentence]:
    """Copies in which a name takes the place of another of its type, or failing that of any.
    So a name teaches even if the text has it once, or never."""
    places = [(s, span) for s in sentences for span in s.spans if span.label != NO_ENTITY]
    counts = Counter(_key(*place) for place in places)
    places = [each for each in places if len(each[0].tokens) <= _LONGEST_SENTENCE_TO_COPY] or places
    by_type: dict[str, list[str]] = {}
    for phrase, label in chance.sample(names, len(names)):
        if label != NO_ENTITY:
            by_type.setdefault(label, []).append(phrase)
    for label, phrases in by_type.items():
        own = [place for place in places if place[1].label == label] or places
        # At most a few for each name, or a short list would be learned by heart.
        count = min(max(COPIES * len(phrases) // len(names), _FEWEST_NAMES), 4 * len(phrases))
        drawn = chance.choices(own, [1 / counts[_key(*place)] for place in own], k=count)
        for number, (sentence, span) in enumerate(drawn):
            spans = [
                each._replace(label=label) if each == span else each for each in sentence.spans
            ]
            phrase = phrases[number % len(phrases)]
            yield with_name(sentence._replace(spans=spans), span, phrase, splitter)


def _weighted(sentence: Sentence, counts: Counter[str], matcher: _Matcher, trust: float) -> Matched:
    """A name with n mentions weighs as much as the square root of n others."""
    tokens = sentence.tokens
    weights = [trust * (_CAPITALISED_WEIGHT if matcher.is_capitalised(t) else 1) for t in tokens]
    for span in sentence.spans:
        weight = counts[_key(sentence, span)] ** -0.5
        weights[span.start : span.end] = [weight] * (span.end - span.start)
    entities = [span for span in sentence.spans if span.label != NO_ENTITY]
    unknowns = [Unknown(start, end) for start, end in gaps(sentence.spans, len(tokens))]
    return Matched([Sentence(tokens, entities, unknowns=unknowns)], weights=weights)


def _scarce_types(names: Sequence[Name], counts: Counter[str]) -> list[str]:
    types = dict.fromkeys(label for _, label in names if label != NO_ENTITY)
    scarce = ", ".join(f"{t} ({counts[t]})" for t in types if counts[t] < _FEWEST_NAMES)
    note = (
        f"Too few listed names occur in the text to learn these types well: {scarce}. "
        f"List at least {_FEWEST_NAMES} of each that the text has, and better 20."
    )
    return [note] if scarce else []
