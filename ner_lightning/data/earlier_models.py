"""The `init_from` model and the teacher. A run must not hold out what they have trained on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ner_lightning.data.splits import Splits, load_splits
from ner_lightning.data.unlabelled import read_unlabelled
from ner_lightning.errors import NerError
from ner_lightning.evaluation.mistakes import phrase_checksum
from ner_lightning.settings.data import DataSettings
from ner_lightning.settings.parsing import parse
from ner_lightning.storage.model import SavedModel, model_folder
from ner_lightning.storage.run import RunFolder
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.fingerprints import corpus_fingerprints, recognised


@dataclass
class EarlierModels:
    models: dict[str | None, SavedModel] = field(default_factory=dict)  # by their path
    fingerprints: set[int] = field(default_factory=set)
    # Models of formats 1 and 2 whose training files are gone or have changed, by their path.
    unrecorded: dict[str, SavedModel] = field(default_factory=dict)

    @classmethod
    def of(cls, *paths: str | None) -> EarlierModels:
        earlier = cls()
        for path in dict.fromkeys(filter(None, paths)):
            model = earlier.models[path] = SavedModel.load(path)
            try:
                earlier.fingerprints |= _trained_on(model, path)
            except NerError:
                earlier.unrecorded[path] = model
        return earlier

    def may_know(self, corpus: Corpus) -> set[int]:
        """The numbers of the sentences that one of the models may have trained on."""
        known = recognised(corpus, self.fingerprints) if self.fingerprints else set()
        return known.union(*(_without_new_entity(corpus, m) for m in self.unrecorded.values()))

    def splits(self, data: DataSettings, continuing: bool) -> Splits:
        """With a held-out dev split that is new to the models, and notes on the given files."""
        splits = load_splits(data, continuing, self.may_know)
        for name, corpus in splits.named().items() if self.fingerprints else ():
            if name != "train" and (known := recognised(corpus, self.fingerprints)):
                splits.notes.append(
                    f"{len(known):,} of {len(corpus.sentences):,} sentences of {name} were trained "
                    "on by the init_from model or the teacher, which flatters its scores."
                )
        if self.unrecorded:
            splits.notes.append(
                f"The training sentences of {' and '.join(self.unrecorded)} are not known: an "
                "older release saved it, and its files are gone or have changed. Only a sentence "
                "with an entity that is new to it can be held out, and dev and test files "
                "cannot be checked against it."
            )
        return splits


def _trained_on(model: SavedModel, path: str, later: Collection[Path] = ()) -> set[int]:
    """A model of format 1 or 2 has no fingerprints, but its run says what it read. `later` are
    the runs that have led here."""
    if model.trained_on is not None:
        return set(model.trained_on.tolist())
    run = RunFolder(model_folder(path).resolve().parent)
    data = parse(DataSettings, run.config.get("data"), "data")
    train = load_splits(data, continuing=bool(run.config["init_from"])).train
    if run.path in later or train.fingerprint != run.metrics.get("train_data"):
        raise NerError(f"the training data of {run.shown} has changed")
    taught = [read_unlabelled(Path(file), data.encoding) for file in data.unlabelled_files]
    found = set[int]().union(*map(corpus_fingerprints, [train, *taught]))
    for before in filter(None, (run.config["init_from"], run.config["teacher"])):
        found |= _trained_on(SavedModel.load(before), before, [*later, run.path])
    return found


def _without_new_entity(corpus: Corpus, model: SavedModel) -> set[int]:
    """Every model lists its training entities, so a sentence with another one is new to it.
    Where the corpus has types of the model's, only those count: others may have been added."""
    seen = set(model.seen_entities.tolist())
    types = set(map(str.casefold, corpus.type_counts))
    types = types.intersection(map(str.casefold, model.types)) or types
    return {
        number
        for number, sentence in enumerate(corpus.sentences)
        if all(
            phrase_checksum(sentence.phrase(span)) in seen
            for span in sentence.spans
            if span.label.casefold() in types
        )
    }
