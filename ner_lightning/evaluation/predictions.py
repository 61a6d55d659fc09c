"""A tagger's predictions on a corpus, and their scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ner_lightning.evaluation.bootstrap import interval, resampled_f1
from ner_lightning.evaluation.looser import looser_counts
from ner_lightning.evaluation.mistakes import WORST, analyse, phrase_checksum
from ner_lightning.evaluation.scores import Tally, entity_scores
from ner_lightning.evaluation.type_map import TypeMap
from ner_lightning.evaluation.units import sum_by_unit
from ner_lightning.features.arrays import Array
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.search.calibration import expected_calibration_error
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import Span


@dataclass
class Evaluation:
    corpus: Corpus  # in tokens that fit both the gold and the predictions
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
        new_names = {name: spelling((types or TypeMap())(name)) for name in recognizer.types}
        rename = TypeMap({old.casefold(): new for old, new in new_names.items()}).entities
        documents, predicted, confidences = [], [], []
        found = recognizer.annotate(corpus.documents)
        for document, entities in zip(corpus.documents, found, strict=True):
            if any(new_names.get(each.label) != each.label for each in entities):
                entities = rename(entities)
            entities = sorted(entities, key=lambda each: (each.start, each.end))
            aligned, spans = document.beside(entities, recognizer.splitter)
            documents.append(aligned)
            predicted += spans
            confidences += [each.confidence for each in entities]
        corpus = replace(corpus, documents=documents)
        return cls(corpus, predicted, np.array(confidences), recognizer.seen_entities)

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
        seen = set() if self.seen_entities is None else set(self.seen_entities.tolist())
        errors = analyse(self.sentences, self.predicted, seen, worst)
        scores = Tally.of(self.sentences, self.predicted).scores()
        looser = looser_counts(self.sentences, self.predicted)
        scores |= {name: entity_scores(*own.sum(0).tolist()) for name, own in looser.items()}

        # Each of these entries has a row of counts, from which its interval comes.
        entries = [scores, errors["unseen"], errors["seen"], *scores["types"].values()]
        entries += [scores[name] for name in looser]
        counts = np.stack([*self._counts(list(scores["types"]), seen), *looser.values()])
        for entry, own in zip(entries, resampled_f1(self._by_unit(counts)).T, strict=True):
            entry["f1_interval"] = interval(own)

        if self.seen_entities is None:
            errors |= {"seen": None, "unseen": None}
        return scores | {"calibration_error": self._calibration_error(), "errors": errors}

    def unit_counts(self) -> Array:
        """(units, 3) correct, predicted and gold entities: what F1's interval is drawn from."""
        return self._by_unit(self._counts([], set())[0])

    def _by_unit(self, counts: Array) -> Array:
        tokens = (sentence.tokens for sentence in self.sentences)
        return sum_by_unit(counts, tokens, [d.raw for d in self.corpus.documents if d.raw])

    def _calibration_error(self) -> float | None:
        if np.isnan(self.confidences).any():
            return None
        return expected_calibration_error(self.confidences, self.correct)

    def _counts(self, types: list[str], seen: set[int]) -> Array:
        """(3 + types, sentences, 3) correct, predicted and gold entities: of all, of phrases
        unseen and seen in training, and of each type."""
        rows = {name: row for row, name in enumerate(types, 3)}
        counts = np.zeros((3 + len(types), len(self.sentences), 3), np.int32)
        for number, (sentence, found) in enumerate(
            zip(self.sentences, self.predicted, strict=True)
        ):
            gold = sentence.gold
            for column, spans in enumerate((set(gold).intersection(found), found, gold)):
                for span in spans:
                    was_seen = phrase_checksum(sentence.phrase(span)) in seen
                    counts[0, number, column] += 1
                    counts[1 + was_seen, number, column] += 1
                    if types:
                        counts[rows[span.label], number, column] += 1
        return counts
