"""Labels that come from a model: a teacher's on unlabelled text, or a continued model's own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ner_lightning.corpus.alignment import as_texts, cut_at_gold
from ner_lightning.corpus.document import Corpus, Document
from ner_lightning.corpus.fingerprints import fingerprint
from ner_lightning.corpus.holdout import key_of_version_2, select
from ner_lightning.corpus.overlap import overlapping
from ner_lightning.corpus.splits import Splits
from ner_lightning.corpus.unlabelled import read_unlabelled
from ner_lightning.errors import NerError
from ner_lightning.settings.data import DataSettings
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.text.spans import Span
from ner_lightning.text.splitter import Splitter

GOLD_REPEATS = 2  # so that the few sure labels weigh more than the many taught ones


def with_predictions(corpus: Corpus, tagger: Tagger, types: Collection[str]) -> Corpus:
    """Add the tagger's entities of some types, wherever the corpus has none of its own."""
    spelling = {name.casefold(): name for name in types}

    def merged(own: Sequence[Span], found: list[tuple[int, int, str]]) -> list[Span]:
        taken = {place for span in own for place in range(span.start, span.end)}
        added = [
            Span(start, end, spelling[label.casefold()])
            for start, end, label in found
            if label.casefold() in spelling and taken.isdisjoint(range(start, end))
        ]
        return sorted([*own, *added])

    bar = {"desc": "labelling", "unit": "text", "leave": False, "disable": None}
    if corpus.texts:
        entities = tagger.tag_many(each.text for each in tqdm(corpus.texts, **bar))  # type: ignore[call-overload]
        texts = [
            each._replace(spans=merged(each.spans, [(e.start, e.end, e.label) for e in found]))
            for each, found in zip(corpus.texts, entities, strict=True)
        ]
        return replace(corpus, texts=texts)
    tokens = ([each.tokens for each in document] for document in tqdm(corpus.documents, **bar))  # type: ignore[call-overload]
    documents = [
        [
            sentence._replace(spans=merged(sentence.spans, [span[:3] for span in spans]))
            for sentence, spans in zip(document, found, strict=True)
        ]
        for document, found in zip(corpus.documents, tagger.tag_documents(tokens), strict=True)
    ]
    return replace(corpus, documents=documents)


def taught_corpus(
    data: DataSettings, splits: Splits, teacher: Tagger, splitter: Splitter
) -> Corpus:
    """`data.unlabelled` in the student's tokens, with the teacher's entities.
    It has no sentence of dev or test, nor any that has gold labels."""
    types = splits.train.type_counts
    known = set(map(str.casefold, teacher.types))
    untaught = [name for name in types if name.casefold() not in known]
    if len(untaught) == len(types):
        raise NerError(
            f"the teacher has none of the training split's types, but {', '.join(teacher.types)}; "
            "choose another teacher"
        )
    unlabelled_part = _leaving_out(splits, splitter, data.split_version)
    documents: list[Document] = []
    for file in data.unlabelled_files:
        corpus = unlabelled_part(read_unlabelled(Path(file), data.encoding))
        corpus = as_texts(corpus) if splitter.marks_spaces else corpus
        corpus = cut_at_gold(with_predictions(corpus, teacher, types), splitter)
        # The student's splitter may find other sentences than the reader's did.
        documents += unlabelled_part(replace(corpus, texts=())).documents
    if not documents:
        raise NerError("data.unlabelled holds only sentences of train, dev and test; give others")
    return Corpus("data.unlabelled", documents).not_labelling(untaught)


def _leaving_out(splits: Splits, splitter: Splitter, version: int) -> Callable[[Corpus], Corpus]:
    """A filter for copies of labelled sentences, and for any that overlaps one of dev or test."""
    key = fingerprint if version > 2 else key_of_version_2
    labelled, held_out = [], []
    for name, corpus in splits.named().items():
        sentences = [" ".join(sentence.tokens) for sentence in corpus.sentences]
        labelled += [*sentences, *(each.text for each in corpus.texts)]
        if name != "train":  # as raw text, one may be taken for several sentences
            parts = (part for sentence in sentences for part in splitter.split(sentence))
            held_out += [*sentences, *map("".join, parts)]
    keys = {key([text]) for text in (*labelled, *held_out)}

    def without(corpus: Corpus) -> Corpus:
        is_copy: list[bool] = []
        for document in corpus.documents:
            whole = key(token for sentence in document for token in sentence.tokens)
            is_copy += [whole in keys or key(sentence.tokens) in keys for sentence in document]
        kept = {number for number, copied in enumerate(is_copy) if not copied}
        if version > 2:
            kept -= overlapping([" ".join(each.tokens) for each in corpus.sentences], held_out)
        return select(corpus, kept)

    return without
