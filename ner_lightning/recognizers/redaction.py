"""Hiding entities, for recall and not for F1."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

import numpy as np

from ner_lightning.errors import NerError, quote
from ner_lightning.recognizers import identifiers
from ner_lightning.recognizers.base import Recognizer, as_document, spelled_like
from ner_lightning.recognizers.phrase_search import folded_words
from ner_lightning.recognizers.suspects import Suspect, SuspectFinder
from ner_lightning.search.recall import choose_threshold
from ner_lightning.text.plain_text import PlainText

_UNKNOWN_TYPE = "REDACTED"

_Stretch = tuple[int, int, str, str]  # start, end, type, and the part of it that gave the type


class Redactor:
    """Hides whatever may be an entity. `notes` says what is known of its recall."""

    def __init__(
        self,
        recognizer: Recognizer,
        recall: float = 0.99,
        replace: str = "type",
        keep: Iterable[str] = (),
    ) -> None:
        if not 0 < recall < 1:
            remedy = "give a number above 0 and below 1, such as 0.99"
            raise NerError(f"a recall of {recall} is not valid", remedy)
        if replace not in ("type", "numbered", "mask"):
            raise NerError(f"cannot replace by {quote(replace)}", "choose type, numbered or mask")
        types = list(dict.fromkeys([*recognizer.types, *identifiers.TYPES]))
        wanted = [keep] if isinstance(keep, str) else keep
        keep = {spelled_like(name, types).casefold() for name in wanted}
        self.keep = {name for name in types if name.casefold() in keep}
        self.recognizer, self.recall, self.replace = recognizer, recall, replace
        dev = recognizer.recall_data
        counts = ~np.isin(dev.types, [i for i, name in enumerate(types) if name in self.keep])
        scores, documents = dev.scores[counts], dev.documents[counts]
        self.threshold, self.is_measured = choose_threshold(scores, documents, recall)
        language = recognizer.splitter.language
        self.finder = SuspectFinder(language, dev.ordinary_words, self.threshold, self.keep)
        self.notes = [self._what_was_measured(scores.tolist(), len(np.unique(documents)))]
        if self.keep.intersection(recognizer.types):
            self.notes.append("Whatever the model mistakes for a kept type stays visible too.")

    def redact(self, text: str) -> str:
        return next(self.redact_many([[text]]))[0]

    def redact_many(self, records: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """Each record's texts, lazily. They are one document, and share its names and numbers."""
        behind, ahead = tee(records)
        found = self.recognizer.marginals(as_document(text) for each in ahead for text in each)
        for texts in behind:
            if isinstance(texts, str):
                raise TypeError("a record is a list of texts; for one text, use redact")
            suspects = self.finder.find(texts, list(islice(found, len(texts))))
            stretches = list(map(_stretches, texts, suspects, strict=True))
            numbers = _numbers(stretches) if self.replace == "numbered" else {}
            yield [self._replaced(*each, numbers) for each in zip(texts, stretches, strict=True)]

    def _replaced(self, text: str, stretches: list[_Stretch], numbers: dict[str, str]) -> str:
        parts, done, is_mask = list[str](), 0, self.replace == "mask"
        for start, end, label, name in stretches:
            shown = "█" * (end - start) if is_mask else f"[{numbers.get(name, label)}]"
            parts += text[done:start], shown
            done = end
        return "".join([*parts, text[done:]])

    def _what_was_measured(self, scores: list[float], documents: int) -> str:
        aim = f"a recall of {100 * self.recall:g}%"
        if not scores:
            return (
                f"This model has no measured recall, so a cautious threshold stands in for {aim}. "
                "Check it on labelled text with ner evaluate --redaction."
            )
        hidden = sum(score >= self.threshold for score in scores)
        others = self.recognizer.recall_data.other_scores
        lost = (others >= self.threshold).sum() / max(len(others), 1)
        on_dev = (
            f"On dev ({documents:,} texts with entities) it hides {hidden:,} of {len(scores):,} "
            f"entities and {lost:.1%} of other tokens."
        )
        if self.is_measured:
            return f"Redaction aims at {aim}. {on_dev} Text unlike dev may leak more."
        return f"Dev is too small to vouch for {aim}, so a cautious threshold is used. {on_dev}"


def _stretches(text: str, suspects: list[Suspect]) -> list[_Stretch]:
    """Suspects that overlap are one stretch, and a doubtful token joins its neighbour."""
    groups: list[tuple[int, int, Suspect]] = []
    for each in sorted(suspects, key=lambda each: (each.start, not each.label)):
        start, end, best = each.start, each.end, each
        while groups:
            first, last, before = groups[-1]
            if start >= last and ((before.label and best.label) or text[last:start].strip(" ")):
                break
            start, end, best = first, max(last, end), max(before, best, key=_rank)
            groups.pop()
        groups.append((start, end, best))
    return [
        (start, end, best.label, text[best.start : best.end])
        if best.label
        else (start, end, _UNKNOWN_TYPE, text[start:end])
        for start, end, best in groups
    ]


def _rank(suspect: Suspect) -> tuple[int, int]:
    return suspect.source, suspect.end - suspect.start


def _numbers(stretches: list[list[_Stretch]]) -> dict[str, str]:
    """A replacement such as PER-1 for each name of a document. "Ruiz" shares that of "Ana Ruiz",
    unless there is a "Bo Ruiz" too."""
    labels: dict[frozenset[str], str] = {}
    keys: dict[str, frozenset[str]] = {}
    for _, _, label, name in (each for own in stretches for each in own):
        words = folded_words(PlainText(name).text)
        if label in identifiers.TYPES or any(map(str.isdigit, words)):  # the order matters
            words = ("".join(filter(str.isalnum, words)),)
        keys[name] = frozenset(word for word in words if word[:1].isalnum())
        labels.setdefault(keys[name], label)
    full_name, with_word = {}, dict[str, list[frozenset[str]]]()
    for key in sorted(labels, key=len, reverse=True):
        candidates = min((with_word.get(word, []) for word in key), key=len, default=[])
        fuller = (each for each in candidates if key < each and labels[each] == labels[key])
        found = list(islice(fuller, 2))
        full_name[key] = found[0] if len(found) == 1 else key
        for word in () if found else key:
            with_word.setdefault(word, []).append(key)
    counts, numbered = Counter[str](), {}
    for key in dict.fromkeys(map(full_name.__getitem__, labels)):
        counts[labels[key]] += 1
        numbered[key] = f"{labels[key]}-{counts[labels[key]]}"
    return {name: numbered[full_name[key]] for name, key in keys.items()}
