"""Regular expressions and phrases, alone or beside another recognizer."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import tee

import regex

from ner_lightning.errors import NerError, bad_line
from ner_lightning.formats.rules import Rule, compiled
from ner_lightning.recognizers.base import Marginals, Recognizer, spelled_like, tokens_within
from ner_lightning.recognizers.phrase_search import Phrases, folded_words
from ner_lightning.text.document import Document
from ner_lightning.text.plain_text import PlainText
from ner_lightning.text.spans import Entity, Span, outermost

_SECONDS, _SECONDS_A_CHARACTER = 1.0, 2e-5  # that a pattern may spend on a text


class Rules(Recognizer):
    def __init__(self, rules: Iterable[Rule], types: Sequence[str] = ()) -> None:
        """A rule's type takes the letter case that it has in `types`."""
        self.types = list(types)
        self._patterns: list[tuple[Rule, regex.Pattern[str]]] = []
        self._phrases: Phrases[str] = Phrases()
        for rule in rules:
            with suppress(NerError):
                rule = rule._replace(label=spelled_like(rule.label, self.types))
            self.types += [rule.label] * (rule.label not in self.types)
            if rule.pattern is not None:
                self._patterns.append((rule, compiled(rule)))
            for phrase in rule.phrases:
                words = folded_words(PlainText(phrase).text)
                if words and words not in self._phrases.values:
                    self._phrases.add(words, rule.label)

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        return (_as_entities(each.text, self.matches(each.text)) for each in documents)

    def matches(self, text: str) -> list[Span]:
        """All of them, overlapping ones too. A pattern may be meant for either form of the text."""
        plain, spans = PlainText(text), []
        for rule, pattern in self._patterns:
            places = [plain.place(*each) for each in _search(rule, pattern, plain.text)]
            places += _search(rule, pattern, text) if plain.text != text else []
            spans += [Span(*each, rule.label) for each in places]
        found = self._phrases.find(plain.text)
        return spans + [Span(*plain.place(start, end), label) for start, end, label in found]


class Merged(Recognizer):
    """A recognizer with rules beside it. Where the two overlap, the rule wins."""

    def __init__(self, recognizer: Recognizer, rules: Iterable[Rule]) -> None:
        self.recognizer, self.rules = recognizer, Rules(rules, recognizer.types)
        self.types, self.splitter = self.rules.types, recognizer.splitter
        self.seen_entities, self.recall_data = recognizer.seen_entities, recognizer.recall_data

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        behind, ahead = tee(documents)
        for entities, document in zip(self.recognizer.annotate(ahead), behind, strict=True):
            yield _merged(document.text, entities, self.rules.matches(document.text))

    def marginals(self, documents: Iterable[Document]) -> Iterator[Marginals]:
        behind, ahead = tee(documents)
        for found, document in zip(self.recognizer.marginals(ahead), behind, strict=True):
            matches = self.rules.matches(document.text)
            entities = _merged(document.text, found.entities, matches)
            for match in matches:
                found.certainty[tokens_within(found.offsets, match.start, match.end)] = 1
            # What has lost a conflict still lies in an entity, and so redaction hides it.
            dropped = set(found.entities).difference(entities)
            for each in list[Span | Entity]([*matches, *dropped]):
                found.in_entity[tokens_within(found.offsets, each.start, each.end)] = 1
            yield found._replace(entities=entities)


def _merged(text: str, entities: list[Entity], matches: list[Span]) -> list[Entity]:
    if not matches:
        return entities
    ruled, taken = _as_entities(text, matches), bytearray(len(text))
    for each in ruled:
        taken[each.start : each.end] = b"\1" * len(each.text)
    free = [each for each in entities if taken.find(1, each.start, each.end) < 0]
    return sorted([*ruled, *free], key=lambda each: (each.start, each.end))


def _as_entities(text: str, matches: list[Span]) -> list[Entity]:
    return [Entity(text[a:b], label, a, b, 1.0) for a, b, label in outermost(matches)]


def _search(rule: Rule, pattern: regex.Pattern[str], text: str) -> list[tuple[int, int]]:
    """Without white space at the ends. Skipping a slow pattern would leak, so it is an error."""
    limit, places = _SECONDS + _SECONDS_A_CHARACTER * len(text), []
    deadline = time.process_time() + limit
    try:
        for match in pattern.finditer(text, timeout=limit):
            if time.process_time() > deadline:
                raise TimeoutError
            if bare := match[0].strip():
                start = match.end() - len(match[0].lstrip())
                places.append((start, start + len(bare)))
    except TimeoutError, MemoryError:
        problem = (
            f"the pattern of {rule.label} takes too long on a text of {len(text):,} characters"
        )
        remedy = "remove a repeat inside a repeat, such as (a+)+, or bound it, as in .{0,50}"
        raise bad_line(rule.file, rule.line, problem, remedy) from None
    return places
