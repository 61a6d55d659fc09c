"""Sentences to JSON Lines and CoNLL columns."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ner_lightning.errors import bad_line, quote
from ner_lightning.formats.columns.layout import DOCUMENT_MARK
from ner_lightning.formats.columns.unknown_tags import written_tags
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Sentence
from ner_lightning.text.normalisation import dehyphenated
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Span, outermost

DOCUMENT_START = "-DOCSTART-\tO\n\n"
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)  # Parquet has dates
_SPACE = re.compile(r"\s")
_UNFIT_FOR_COLUMNS = re.compile(r"[\t\r\n\0]|^$|^ +[^ ]|[^ ] +$|^\ufeff")


def json_line(record: object) -> str:
    return _ENCODER.encode(record) + "\n"


def to_json_lines(corpus: Corpus, scheme: str, numbered: bool = False) -> Iterator[str]:
    """One record a sentence; with `numbered`, each says which document it belongs to."""
    for number, document in enumerate(corpus.documents, 1):
        for sentence in document.sentences:
            record: dict[str, object] = {"tokens": sentence.tokens}
            if corpus.tagged:
                record["ner_tags"] = written_tags(sentence, scheme)
            if numbered:
                record["document"] = number
            yield json_line(record)


def column_rows(*columns: Sequence[str], separator: str = "\t") -> str:
    return "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n\n"


def to_conll(corpus: Corpus, scheme: str) -> Iterator[str]:
    """Tab-separated columns. A token that they cannot hold is refused before any is written."""
    unfit = {
        w
        for w in corpus.word_counts
        if _UNFIT_FOR_COLUMNS.search(dehyphenated(w)) or DOCUMENT_MARK.match(w)
    }
    for tokens, _, line, *_ in corpus.sentences if unfit else ():
        for token in unfit.intersection(tokens):
            problem = f"columns cannot hold the token {quote(token)}; convert to JSON Lines"
            raise bad_line(corpus.source, line, problem)
    marked = corpus.has_documents
    for document in corpus.documents:
        if marked:
            yield DOCUMENT_START
        for sentence in document.sentences:
            tags = [written_tags(sentence, scheme)] if corpus.tagged else []
            yield column_rows(list(map(dehyphenated, sentence.tokens)), *tags)


def lost_in_conlleval(sentences: Iterable[Sentence], predicted: Iterable[Sequence[Span]]) -> int:
    """How many gold and predicted spans lie in or across another."""
    sides = chain((sentence.gold for sentence in sentences), predicted)
    return sum(len(spans) - len(outermost(spans)) for spans in sides)


def to_conlleval(
    sentences: Iterable[Sentence], predicted: Iterable[Sequence[Span]], tagged: bool
) -> Iterator[str]:
    """Token, gold tag (if any) and predicted tag. conlleval splits at white space, so white
    space inside a token or a type is written as an underscore."""
    for sentence, spans in zip(sentences, predicted, strict=True):
        tokens, gold = sentence.tokens, outermost(sentence.gold)
        tags = [
            to_tags(each, len(tokens))
            for each in ([gold, outermost(spans)] if tagged else [outermost(spans)])
        ]
        columns = [
            [_SPACE.sub("_", cell) or "_" for cell in column]
            if "" in column or _SPACE.search("".join(column))
            else column
            for column in (tokens, *tags)
        ]
        yield column_rows(*columns, separator=" ")
