"""Likely label errors: where a cross-validation's models are sure that the gold is wrong."""

from collections.abc import Iterator, Sequence
from typing import Any

from ner_lightning.data.earlier_models import EarlierModels
from ner_lightning.data.splits import read_once, read_options
from ner_lightning.errors import NerError
from ner_lightning.evaluation.score_tables import SIDES, marked
from ner_lightning.labelling.disputes import Dispute, find_disputes
from ner_lightning.labelling.labelled_files import data_settings, training_files
from ner_lightning.storage.run import RunFolder
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.display import printable
from ner_lightning.text.document import Sentence

_CONTEXT = 6  # tokens shown on each side


def choose_folds(runs: Sequence[RunFolder]) -> tuple[list[RunFolder], list[int]]:
    """For each fold its run with the best dev F1, and the folds that have no finished run."""
    runs = [run for run in runs if run.finished and data_settings(run).fold is not None]
    if not runs:
        raise NerError(
            "no finished folds of a cross-validation found; train them with "
            "ner train -m data.train=FILE data.fold=0,1,2,3,4 hydra.sweep.dir=DIR"
        )
    best: dict[int | None, RunFolder] = {}
    first = data_settings(runs[0])
    for run in sorted(runs, key=lambda run: -run.metrics["dev"]["f1"]):
        data = data_settings(run)
        if any(getattr(data, k) != getattr(first, k) for k in ("train", "dir", "folds", "seed")):
            problem = f"{runs[0].shown} and {run.shown} are folds of different data"
            raise NerError(f"{problem}; name the folder of one sweep")
        best.setdefault(data.fold, run)
    return list(best.values()), [fold for fold in range(first.folds) if fold not in best]


def likely_errors(
    folds: Sequence[RunFolder], count: int, device: str = "cpu"
) -> list[dict[str, Any]]:
    """The surest first. Each fold's model judges only the part that it did not train on."""
    disputes: list[Dispute] = []
    for run in folds:
        data = data_settings(run)
        source, teacher = run.config["init_from"], run.config["teacher"]
        earlier = EarlierModels.of(source, teacher) if data.split_version > 2 else EarlierModels()
        held_out = earlier.splits(data, continuing=bool(source)).dev
        if held_out is None or held_out.fingerprint != run.metrics["dev_data"]:
            files = ", ".join(map(str, training_files(data)))
            raise NerError(f"{files} has changed since {run.shown} was trained; train a new sweep")
        disputes += find_disputes(Tagger.load(run.path, device), held_out)
    disputes.sort(key=lambda dispute: (-dispute.sureness, dispute.sentence.line))

    corpora = [read_once(file, read_options(data, training=True)) for file in training_files(data)]
    return [
        {
            "file": _file_of(each.sentence, corpora),
            "line": each.sentence.line,
            "sureness": round(each.sureness, 6),
            "tokens": list(each.sentence.tokens),
            "start": each.start,
            "end": each.end,
            "gold": each.gold,
            "predicted": each.predicted,
        }
        for each in disputes[:count]
    ]


def _file_of(sentence: Sentence, corpora: Sequence[Corpus]) -> str:
    """Several training files were joined into one corpus, whose sentences kept only their lines."""
    text = "".join("".join(sentence.tokens).split())
    for corpus in corpora[:-1]:
        for document in corpus.documents:
            if any(each.line == sentence.line for each in document.sentences):
                whole = "".join(token for each in document.sentences for token in each.tokens)
                if text in "".join(whole.split()):
                    return corpus.source
    return corpora[-1].source


def describe(error: dict[str, Any]) -> Iterator[str]:
    yield printable(f"{error['file']}, line {error['line']}: sureness {error['sureness']:.3f}")
    first, after = max(error["start"] - _CONTEXT, 0), error["end"] + _CONTEXT
    for side in SIDES:
        spans = [(start - first, end - first, label) for start, end, label in error[side]]
        yield marked(side, error["tokens"][first:after], spans)
