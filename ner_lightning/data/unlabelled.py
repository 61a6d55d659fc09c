"""Text without labels as a corpus."""

from pathlib import Path

from ner_lightning.errors import NerError, offering
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.source import open_source
from ner_lightning.formats.texts import read_texts
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.splitter import Splitter


def read_unlabelled(path: Path, encoding: str, field: str | None = None) -> Corpus:
    """The texts or tokens that `ner tag` finds in a file. Any labels are left out."""
    with (
        offering(encoding="data.encoding", field="data.field"),
        open_source(path, ReadOptions(encoding, field=field), texts_only=True) as source,
    ):
        groups = [[each for each in group if each.text.strip()] for group in read_texts(source)]
    records = [each for group in groups for each in group]
    if any(each.raw is not None for each in records):
        split = Splitter().offsets
        documents = [Document.of_text(d.text, split(d.text), line=d.line) for d in records]
    else:
        documents = [Document([s for each in group for s in each.sentences]) for group in groups]
    if not (documents := [each for each in documents if each.sentences]):
        raise NerError(f"{path}: no text found; check data.unlabelled")
    return Corpus(str(path), documents)
