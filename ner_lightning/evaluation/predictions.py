"""A tagger's predictions on a corpus, and their scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ner_lightning.corpus.alignment import as_sentences, offsets_at_gold, over_tokens
from ner_lightning.corpus.document import Corpus, Sentence
from ner_lightning.evaluation.bootstrap import interval, resampled_f1
from ner_lightning.evaluation.looser import looser_counts
from ner_lightning.evaluation.mistakes import WORST, analyse, phrase_checksum
from ner_lightning.evaluation.scores import Tally, entity_scores
from ner_lightning.evaluation.type_map import TypeMap
from ner_lightning.evaluation.units import sum_by_unit
from ner_lightning.features.arrays import Array
from ner_lightning.tagging.calibration import expected_calibration_error
from ner_lightning.text.spans import Offsets, Span

if TYPE_CHECKING:  # scoring a file of predictions should not wait for ONNX Runtime
    from ner_lightning.tagging.tagger import Tagger


@dataclass
class Evaluation:
    corpus: Corpus
    sentences: list[Sentence]  # with the gold spans
    predicted: list[list[Span]]  # for each sentence
    confidences: Array  # of all predicted spans; NaN if a file of predictions has none
    seen_entities: Array | None  # checksums of the training split's phrases, if they are known
    # For each raw text of a corpus that has them: the predictions over characters, and its tokens.
    in_texts: list[list[Span]] = field(default_factory=list)
    token_offsets: list[list[Offsets]] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Leave out the predictions that partial labels cannot judge."""
        pairs = list(zip(self.sentences, self.predicted, strict=True))
        judged = [sentence.can_judge(span) for sentence, spans in pairs for span in spans]
        if not all(judged):
            self.predicted = [list(filter(each.can_judge, spans)) for each, spans in pairs]
            self.confidences = self.confidences[judged]
            flags = iter(judged)
            self.in_texts = [[span for span in spans if next(flags)] for spans in self.in_texts]

    @classmethod
    def run(cls, tagger: "Tagger", corpus: Corpus, types: TypeMap | None = None) -> "Evaluation":
        """Tag the corpus as a user would: its tokens, or else its raw texts. `types` renames
        the predictions."""
        types = types or TypeMap()
        if corpus.texts:
            return cls._of_texts(tagger, corpus, types)
        documents = ([sentence.tokens for sentence in document] for document in corpus.documents)
        found = [types.spans(spans) for each in tagger.tag_documents(documents) for spans in each]
        predicted = [[Span(*span[:3]) for span in spans] for spans in found]
        confidences = np.array([span.confidence for spans in found for span in spans])
        return cls(corpus, corpus.sentences, predicted, confidences, tagger.model.seen_entities)

    @classmethod
    def _of_texts(cls, tagger: "Tagger", corpus: Corpus, types: TypeMap) -> "Evaluation":
        found = list(map(types.spans, tagger.tag_many(each.text for each in corpus.texts)))
        in_texts = [[Span(e.start, e.end, e.label) for e in entities] for entities in found]
        sentences, predicted, token_offsets = [], [], []
        for annotated, spans in zip(corpus.texts, in_texts, strict=True):
            # Only now, with the tagging done, are tokens cut so that both sides' spans fit them.
            offsets = offsets_at_gold(
                tagger.model.splitter.offsets(annotated.text), annotated.spans
            )
            sentences += as_sentences(annotated, offsets)
            predicted += over_tokens(spans, offsets)
            token_offsets.append(offsets)
        confidences = np.array([entity.confidence for entities in found for entity in entities])
        seen = tagger.model.seen_entities
        return cls(corpus, sentences, predicted, confidences, seen, in_texts, token_offsets)

    @cached_property
    def correct(self) -> Array:
        """Whether each predicted span is a gold one."""
        pairs = zip((set(each.gold) for each in self.sentences), self.predicted, strict=True)
        return np.array([span in gold for gold, spans in pairs for span in spans], bool)

    def text_records(self) -> Iterator[dict[str, Any]]:
        """Each raw text with its gold and predicted spans, as [start, end, type], and where the
        tokens of its sentences lie."""
        for annotated, spans, offsets in zip(
            self.corpus.texts, self.in_texts, self.token_offsets, strict=True
        ):
            record = {"text": annotated.text, "gold": sorted(annotated.spans), "predicted": spans}
            yield record | {"token_offsets": offsets}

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
        return sum_by_unit(counts, tokens, [each.text for each in self.corpus.texts])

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
