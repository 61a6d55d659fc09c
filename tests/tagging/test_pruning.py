"""Pruned searches equal unpruned ones on a trained model."""

import zlib

import pytest

from ner_lightning import Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.search import decoding
from ner_lightning.text.schemes import to_tags
from tests.tiny import SAMPLE, SMALL, train


def test_pruned_equals_unpruned_on_a_trained_model(tmp_path, monkeypatch):
    rows, sentences = [], read_corpus(SAMPLE / "dev.conll").sentences
    for sentence in sentences:
        spans = [
            span._replace(label=f"T{zlib.crc32(sentence.tokens[span.start].encode()) % 40}")
            for span in sentence.spans
        ]
        tags = to_tags(spans, len(sentence.tokens))
        rows += [*map("\t".join, zip(sentence.tokens, tags, strict=True)), ""]
    path = tmp_path / "many.conll"
    path.write_text("\n".join(rows), "utf-8")
    quick = ["model=bilstm", "decoder=crf", "trainer.max_epochs=12", "optimizer.lr=0.05"]
    train(tmp_path / "run", f"data.train={path}", f"data.dev={path}", *SMALL, *quick)

    document = [sentence.tokens for sentence in sentences]
    pruning = Tagger.load(tmp_path / "run")
    monkeypatch.setattr(decoding, "FEW_STATES", 1000)
    pruned, unpruned = (
        [span for spans in next(tagger.tag_documents([document])) for span in spans]
        for tagger in (pruning, Tagger.load(tmp_path / "run"))
    )
    assert len(pruning.types) > 30
    assert len({span.label for span in pruned}) > 10
    assert [span[:3] for span in pruned] == [span[:3] for span in unpruned]
    assert [span[3] for span in pruned] == pytest.approx([span[3] for span in unpruned], abs=2e-6)
