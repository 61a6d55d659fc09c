"""Text without labels as a corpus."""

from pathlib import Path

from ner_lightning.corpus.alignment import corpus_of_texts
from ner_lightning.corpus.document import Corpus, Sentence
from ner_lightning.corpus.options import ReadOptions
from ner_lightning.corpus.source import open_texts
from ner_lightning.corpus.texts import by_document, read_texts
from ner_lightning.errors import NerError
from ner_lightning.text.spans import AnnotatedText


def read_unlabelled(path: Path, encoding: str) -> Corpus:
    """The texts or tokens that `ner tag` finds in a file. Any labels are left out."""
    with open_texts(path, ReadOptions(encoding)) as source:
        texts = [each._replace(fields={}) for each in read_texts(source) if each.text.strip()]
    if not texts:
        raise NerError(f"{path}: no text found; check data.unlabelled")
    if not all(each.tokens for each in texts):
        raw = [AnnotatedText(each.text, (), each.line) for each in texts]
        return corpus_of_texts(str(path), raw, "raw text", (), tagged=False)
    documents = [
        [Sentence(each.tokens or (), (), each.line) for each in document]
        for document in by_document(texts)
    ]
    return Corpus(str(path), documents, "tokens")
