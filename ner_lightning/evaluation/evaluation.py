"""A recognizer's predictions on a corpus, and their scores."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ner_lightning.evaluation.counts import (
    LOOSER,
    count_entities,
    count_totals,
    entity_scores,
    inner_spans,
    overall_scores,
)
from ner_lightning.evaluation.mistakes import WORST, analyse, phrase_checksum
from ner_lightning.evaluation.significance import interval, resampled_f1
from ner_lightning.evaluation.units import sum_by_unit
from ner_lightning.features.arrays import Array
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.search.calibration import expected_calibration_error
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.fingerprints import fingerprint
from ner_lightning.text.spans import Span, outermost
from ner_lightning.text.type_map import TypeMap


class UnitCounts(NamedTuple):
    """What a run stores of a split, and all that a paired comparison needs."""

    data: str  # a fingerprint of the text and its gold; equal where the units can be paired
    types: list[str]
    counts: Array  # (1 + types, units, 3) correct, predicted and gold: of all, then of each type

    def as_json(self) -> str:
        return json.dumps(self._asdict() | {"counts": self.counts.tolist()}, separators=(",", ":"))


@dataclass
class Evaluation:
    gold: Corpus  # as it was given
    corpus: Corpus  # the same, in tokens that fit the predictions too
    predicted: list[list[Span]]  # for each sentence
    confidences: Array  # of all predicted spans; NaN if a file of predictions has none
    seen_entities: Array | None  # checksums of the training split's phrases, if they are known

    def __post_init__(self) -> None:
        """Leave out the predictions that partial labels cannot judge."""
        self.sentences = self.corpus.sentences
        pairs = list(zip(self.sentences, self.predicted, strict=True))
        judged = [sentence.can_judge(span) for sentence, spans in pairs for span in spans]
        if not all(judged):
            self.predicted = [list(filter(each.can_judge, spans)) for each, spans in pairs]
            self.confidences = self.confidences[judged]

    @classmethod
    def run(cls, recognizer: Recognizer, corpus: Corpus, types: TypeMap | None = None) -> Self:
        """Tag the corpus as a user would. `types` renames the predictions, which then take the
        corpus's letter case."""
        spelling = TypeMap({name.casefold(): name for name in corpus.type_counts})
        documents, predicted, confidences = [], [], []
        found = recognizer.annotate(corpus.documents)
        for document, entities in zip(corpus.documents, found, strict=True):
            entities = spelling.entities(types.entities(entities) if types else entities)
            entities.sort(key=lambda each: (each.start, each.end))
            aligned, spans = document.beside(entities, recognizer.splitter)
            documents.append(aligned)
            predicted += spans
            confidences += [each.confidence for each in entities]
        aligned_corpus = replace(corpus, documents=documents)
        return cls(
            corpus, aligned_corpus, predicted, np.array(confidences), recognizer.seen_entities
        )

    @cached_property
    def correct(self) -> Array:
        """Whether each predicted span is a gold one."""
        pairs = zip((set(each.gold) for each in self.sentences), self.predicted, strict=True)
        return np.array([span in gold for gold, spans in pairs for span in spans], bool)

    def text_records(self) -> Iterator[dict[str, Any]]:
        """Each raw text with its gold and predicted spans, as [start, end, type], and where the
        tokens of its sentences lie."""
        predicted = iter(self.predicted)
        for each in self.corpus.documents:
            found = [
                Span(at[start][0], at[end - 1][1], label)
                for at in each.offsets
                for start, end, label in next(predicted)
            ]
            record = {"text": each.text, "gold": sorted(each.spans), "predicted": found}
            yield record | {"token_offsets": each.offsets}

    def scores(self, worst: int = WORST) -> dict[str, Any]:
        """What `ner evaluate --json` prints and `metrics.json` keeps."""
        types, by_type = self._by_type
        apart = self._looser(by_type[0]) | self._by_nesting(by_type[0])
        more = apart | self._by_familiarity()
        counts = sum_by_unit(np.stack([*by_type, *more.values()]), self.sentences, self.gold)
        overall, *entries = (
            entity_scores(*own.sum(0).tolist()) | {"f1_interval": interval(resampled)}
            for own, resampled in zip(counts, resampled_f1(counts).T, strict=True)
        )
        named = dict(zip(more, entries[len(types) :], strict=True))
        calibration_error = None
        if not np.isnan(self.confidences).any():
            calibration_error = expected_calibration_error(self.confidences, self.correct)
        return {
            **overall_scores(count_totals(self.sentences, self.predicted)),
            **overall,
            "types": dict(zip(types, entries, strict=False)),
            **{name: named[name] for name in apart},
            "calibration_error": calibration_error,
            "errors": analyse(self.sentences, self.predicted, worst)
            | {name: named.get(name) for name in ("seen", "unseen")},
        }

    def unit_counts(self) -> UnitCounts:
        types, by_type = self._by_type
        counts = sum_by_unit(by_type, self.sentences, self.gold)
        # Only the outermost spans, which are all that an older run's columns hold.
        gold = (s.phrase(span) + span.label for s in self.sentences for span in outermost(s.gold))
        text = (token for sentence in self.sentences for token in sentence.tokens)
        data = f"{counts.shape[1]}-{fingerprint(text):x}-{fingerprint(gold):x}"
        return UnitCounts(data, types, counts)

    @cached_property
    def _by_type(self) -> tuple[list[str], Array]:
        """The types, and the counts (1 + types, sentences, 3) of all and then of each."""
        found = count_entities(self.sentences, self.predicted)
        overall = sum(found.values(), np.zeros((len(self.sentences), 3), np.int32))
        return sorted(found), np.stack([overall, *(found[name] for name in sorted(found))])

    def _looser(self, exact: Array) -> dict[str, Array]:
        """The counts (sentences, 3) of each looser measure; only a faulty sentence's differ."""
        counts = {name: exact.copy() for name in LOOSER}
        for number in np.flatnonzero(exact[:, 0] < exact[:, 1]):
            for name, hits in LOOSER.items():
                counts[name][number, 0] = hits(self.sentences[number].gold, self.predicted[number])
        return counts

    def _by_nesting(self, exact: Array) -> dict[str, Array]:
        """The counts (sentences, 3) of the spans inside a gold entity, and of the rest, if any
        gold entity lies inside another."""
        if not any(inner_spans(each, each.gold) for each in self.sentences if len(each.spans) > 1):
            return {}
        inner = np.zeros_like(exact)
        for number, (each, spans) in enumerate(zip(self.sentences, self.predicted, strict=True)):
            gold, found = inner_spans(each, each.gold), inner_spans(each, spans)
            inner[number] = len({*gold} & {*found}), len(found), len(gold)
        return {"inner": inner, "outer": exact - inner}

    def _by_familiarity(self) -> dict[str, Array]:
        """The counts (sentences, 3) of the phrases that were seen in training, and of the rest."""
        if self.seen_entities is None:
            return {}
        seen = set(self.seen_entities.tolist())
        counts = count_entities(
            self.sentences,
            self.predicted,
            lambda each, span: "seen" if phrase_checksum(each.phrase(span)) in seen else "unseen",
        )
        return {name: counts[name] for name in ("seen", "unseen")}
