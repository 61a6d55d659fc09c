"""Labels that come from a model: a teacher's on unlabelled text, or a continued model's own."""

from collections.abc import Collection
from pathlib import Path

from tqdm import tqdm

from ner_lightning.data.holdout import select
from ner_lightning.data.overlap import leaving_out
from ner_lightning.data.splits import Splits
from ner_lightning.data.unlabelled import read_unlabelled
from ner_lightning.errors import NerError
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.recognizers.remembered import NoAnswerError
from ner_lightning.settings.data import DataSettings
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Span
from ner_lightning.text.splitter import Splitter

GOLD_REPEATS = 2  # so that the few sure labels weigh more than the many taught ones


def with_predictions(
    corpus: Corpus, recognizer: Recognizer, types: Collection[str] | None = None
) -> Corpus:
    """Add the recognizer's entities of some types, or of all, wherever the corpus has none."""
    spelling = {name.casefold(): name for name in types or ()}
    found = recognizer.annotate(tqdm(corpus.documents, "labelling", leave=False, disable=None))

    def merged(document: Document) -> Document:
        own = document.spans
        taken = {place for span in own for place in range(span.start, span.end)}
        added = [
            Span(start, end, spelling.get(label.casefold(), label))
            for _, label, start, end, _ in next(found)
            if (not types or label.casefold() in spelling) and taken.isdisjoint(range(start, end))
        ]
        return document.with_spans([*own, *added]) if added else document

    return corpus.map_documents(merged)


def unlabelled_text(data: DataSettings, splits: Splits, splitter: Splitter) -> Corpus:
    """`data.unlabelled` without any sentence of dev or test, nor any that has gold labels."""
    unlabelled_part = leaving_out(splits.named(), splitter, data.split_version)
    files = (read_unlabelled(Path(f), data.encoding, data.field) for f in data.unlabelled_files)
    text = Corpus("data.unlabelled", [d for each in files for d in unlabelled_part(each).documents])
    if not text.documents:
        raise NerError("data.unlabelled holds only sentences of train, dev and test; give others")
    if data.limit is not None and not data.has_train:
        return select(text, range(min(data.limit, len(text.sentences))))
    return text


def taught_corpus(text: Corpus, teacher: Recognizer, types: Collection[str]) -> Corpus:
    """The text with the teacher's entities of the gold `types`, or with all if there are none."""
    if teacher.types:
        _untaught(types, teacher.types)  # a refusal should not wait for the labelling
    taught = with_predictions(text, teacher, types).spelled_like(types)
    if not (types or taught.type_counts):
        raise NerError("the teacher finds no entity in data.unlabelled", "give more text")
    # A function does not say what its types are, so they are those that it has found.
    return taught.not_labelling(_untaught(types, teacher.types or taught.type_counts))


def _untaught(types: Collection[str], teachers: Collection[str]) -> list[str]:
    known = set(map(str.casefold, teachers))
    untaught = [name for name in types if name.casefold() not in known]
    if types and len(untaught) == len(types):
        own = f", but {', '.join(teachers)}" * bool(teachers)
        raise NerError(
            f"the teacher has none of the training split's types{own}",
            f"rename its types with teacher_map=OLD={untaught[0]}, or choose another teacher",
        )
    return untaught


def answers_for_held_out(teacher: Recognizer, splits: Splits) -> bool:
    """Ask now, so that the run keeps these answers too. Stored answers alone may lack them."""
    try:
        for corpus in (splits.dev, splits.test):
            if corpus and corpus.tagged:
                list(teacher.annotate(corpus.documents))
    except NoAnswerError:
        splits.notes.append("The teacher is not scored, since its answers lack dev or test.")
        return False
    return True
