"""From the settings to the sentences that a run trains on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ner_lightning.data.distant_labels import DistantLabels, distant_labels
from ner_lightning.data.earlier_models import EarlierModels
from ner_lightning.data.name_swaps import swapped_copies
from ner_lightning.data.overlap import leaving_out
from ner_lightning.data.splits import Splits
from ner_lightning.data.teachers import load_teacher, own_teacher
from ner_lightning.data.teaching import (
    GOLD_REPEATS,
    answers_for_held_out,
    taught_corpus,
    unlabelled_text,
    with_predictions,
)
from ner_lightning.errors import quote
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.recognizers.functions import FunctionRecognizer
from ner_lightning.settings.run import Settings
from ner_lightning.storage.model import SavedModel
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.fingerprints import corpus_fingerprints
from ner_lightning.text.language import choose_language
from ner_lightning.text.learning import learn_from_spans, learn_from_tokens
from ner_lightning.text.splitter import Splitter


@dataclass
class Prepared:
    splits: Splits  # as their files have them
    splitter: Splitter
    train: Corpus  # in the splitter's tokens, with any sentences that were added
    trained_on: set[int]  # fingerprints of those, and of what earlier models have trained on
    source: SavedModel | None  # the model of `init_from`
    teacher: Recognizer | None  # to be scored beside the new model
    taught: Corpus | None  # the part of `train` that the teacher has labelled
    taught_by: str = "a model"  # as the run's output, metrics and card say it
    distant: DistantLabels | None = None  # where a list of names stands in for a teacher

    @property
    def labelled(self) -> Corpus:
        """What shows the task: the gold sentences, or without any the taught ones."""
        return self.splits.train if self.splits.train.documents else self.train

    @property
    def not_gold(self) -> dict[str, dict[str, Any]]:
        """What has labelled the sentences that no person has, as `metrics.json` says it."""
        parts = {
            "answered": ("a language model", self.splits.answered),
            "taught": (self.taught_by, self.taught),
        }
        return {
            key: {
                "by": by,
                "sentences": len(corpus.sentences),
                "entities": dict(corpus.type_counts.most_common()),
                "data": corpus.fingerprint,
            }
            for key, (by, corpus) in parts.items()
            if corpus
        }


def prepare(
    settings: Settings,
    splitter: Splitter | None = None,
    splits: Splits | None = None,
    teacher: Recognizer | None = None,
    answers: Path | None = None,
) -> Prepared:
    """A resumed run gives its `splitter`, and a run that shares its `splits` gives those.
    A slow teacher's `answers` are kept in that file."""
    earlier = EarlierModels.of(settings.init_from, own_teacher(settings))  # none, in a plain run
    if settings.data.gazetteer and settings.data.unlabelled and not (settings.teacher or teacher):
        return _from_names(settings, splitter, splits or earlier.splits(settings.data, False))
    source, given = earlier.models.get(settings.init_from), teacher
    teacher = load_teacher(settings, earlier, given, answers)
    # 1. Read train, dev and test.
    splits = splits or earlier.splits(settings.data, continuing=bool(source))
    if source:
        splits = splits.spelled_like(source.types)
    # 2. Learn to split raw text into tokens like those of train, and let a teacher label its text.
    gold, taught = splits.train, None
    if teacher and not gold.documents:  # the taught text shows the tokens and types instead
        taught = taught_corpus(unlabelled_text(settings.data, splits, Splitter()), teacher, ())
        taught = taught.spelled_like(source.types if source else ())
        splits = splits.spelled_like(taught.type_counts)
    labelled = taught or gold
    splitter = splitter or _learn_splitter(settings, labelled, source)
    if teacher and gold.documents:
        text = unlabelled_text(settings.data, splits, splitter)
        taught = taught_corpus(text, teacher, gold.type_counts)
    # A function, which has no types, may be gone by the time that it is scored.
    if teacher and not (teacher.types or answers_for_held_out(teacher, splits)):
        teacher = None
    if isinstance(given, FunctionRecognizer) and (missing := given.missing):
        splits.notes.append(
            f"Left out {len(missing):,} of the teacher's phrases that their text lacks, "
            f"such as {quote(missing[0])}."
        )
    if source:
        splits = _continued_splits(settings, splits, source, labelled.type_counts)
    # 3. Put train into those tokens, and add any sentences that the settings ask for.
    train, taught = _training_corpus(settings, splits, splitter, source, taught)
    trained_on = earlier.fingerprints | corpus_fingerprints(train)
    if gold.is_raw:  # the file's own sentences too, since the splitter may find others
        trained_on |= corpus_fingerprints(gold)
    return Prepared(splits, splitter, train, trained_on, source, teacher, taught)


def _from_names(settings: Settings, splitter: Splitter | None, splits: Splits) -> Prepared:
    """Any gold sentences, and those of the unlabelled text in which the gazetteer has a match."""
    data, gold = settings.data, splits.train
    text = unlabelled_text(data, splits, Splitter())
    splitter = splitter or _learn_splitter(settings, gold if gold.documents else text, None)
    text = text.map_documents(lambda each: each.split(splitter, help_gold=True))
    text = leaving_out(splits.named(), splitter, data.split_version)(text)
    train, _ = _training_corpus(settings, splits, splitter, None, None)
    distant = distant_labels(Path(str(data.gazetteer)), text, splitter, gold.type_counts)
    if distant:
        train = distant.beside(train)
        splits = replace(splits, notes=[*splits.notes, *distant.notes])
    trained_on = corpus_fingerprints(train) | corpus_fingerprints(gold)
    splits, matched = splits.spelled_like(train.type_counts), distant.matched if distant else None
    by = "a list of names"
    return Prepared(splits, splitter, train, trained_on, None, None, matched, by, distant)


def _learn_splitter(settings: Settings, train: Corpus, source: SavedModel | None) -> Splitter:
    if source:
        splitter = source.splitter
    else:
        splitter = Splitter() if train.is_raw else learn_from_tokens(train.word_counts)
    sentences = (" ".join(sentence.tokens) for sentence in train.sentences)
    splitter = replace(splitter, language=choose_language(settings.data.language, sentences))
    return learn_from_spans(train.documents, splitter) if train.is_raw else splitter


def _training_corpus(
    settings: Settings,
    splits: Splits,
    splitter: Splitter,
    source: SavedModel | None,
    taught: Corpus | None,
) -> tuple[Corpus, Corpus | None]:
    """All that the run trains on, and the taught part of it."""

    def in_own_tokens(corpus: Corpus) -> Corpus:
        # A continued model goes on practising its old types, on its own predictions.
        if source and splits.kept_types:
            corpus = with_predictions(corpus, Tagger(source), splits.kept_types)
        return corpus.map_documents(lambda each: each.split(splitter, help_gold=True))

    gold = in_own_tokens(splits.train)
    documents = list(gold.documents)
    if settings.data.gazetteer and documents:
        documents += swapped_copies(gold, Path(settings.data.gazetteer), splitter)
    if taught:
        # Once more, since the student's splitter may find other sentences than the reader's did.
        taught = taught.map_documents(lambda each: each.split(splitter, help_gold=True))
        taught = in_own_tokens(
            leaving_out(splits.named(), splitter, settings.data.split_version)(taught)
        )
        documents = documents * GOLD_REPEATS + list(taught.documents)
    return replace(gold, documents=documents), taught


def _continued_splits(
    settings: Settings, splits: Splits, source: SavedModel, labelled: Collection[str]
) -> Splits:
    """With the trained model's types that are not `labelled` as kept ones. Scores leave out a kept
    type that their split does not label, since every such entity would count as a mistake."""
    named: Any = splits.named()
    notes = list(splits.notes)
    kept = [name for name in source.types if settings.keep_types and name not in labelled]
    if kept:
        notes.append(
            f"The new data never labels {', '.join(kept)}: the model keeps them, and scores leave "
            "them out where a split has none. keep_types=false lets them fade."
        )
    for name in named.keys() - {"train"}:
        named[name] = named[name].not_labelling(set(kept) - named[name].type_counts.keys())
    return replace(splits, **named, notes=notes, kept_types=kept)
