"""Flair's BiLSTM-CRF: 256 units, frozen 100-d words, batches of 32."""

import gzip
import logging
import time

import torch
from flair.data import Corpus, Sentence
from flair.embeddings import WordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer

from benchmarks.system import Labelled, System

logging.getLogger("flair").setLevel(logging.ERROR)


def _labelled(tokens: list[str], tags: list[str]) -> Sentence:
    sentence = Sentence(tokens)
    for start, tag in enumerate(tags):
        if tag[0] == "B":
            end = start + 1
            while end < len(tags) and tags[end][0] == "I":
                end += 1
            sentence[start:end].add_label("ner", tag[2:])
    return sentence


class Flair(System):
    def train(self, sentences: Labelled, options: dict[str, str]) -> dict[str, float]:
        with (gzip.open if options["vectors"].endswith(".gz") else open)(
            options["vectors"], "rt"
        ) as file:
            rows = [line.split() for line in file]
        vocabulary = {row[0]: i for i, row in enumerate(rows)}
        words = WordEmbeddings(None, vocab=vocabulary, embedding_length=100, name="words")
        vectors = torch.tensor([list(map(float, row[1:])) for row in rows])
        words.embedding.weight.data[: len(rows)] = vectors.repeat(1, 2)[:, :100]
        del rows
        corpus = Corpus([_labelled(*each) for each in sentences], sample_missing_splits=False)
        tags = corpus.make_label_dictionary("ner", add_unk=False)
        tagger = SequenceTagger(words, tags, "ner", hidden_size=256, use_crf=True)
        started, epochs = time.perf_counter(), int(options["flair_epochs"])
        ModelTrainer(tagger, corpus).train(self.folder, mini_batch_size=32, max_epochs=epochs)
        return {"epochs": epochs, "seconds": time.perf_counter() - started}

    def load(self) -> None:
        torch.set_num_threads(self.threads)
        self.tagger = SequenceTagger.load(self.folder / "final-model.pt")

    def tag_tokens(self, sentences: list[list[str]]) -> list[list[str]]:
        wrapped = [Sentence(tokens) for tokens in sentences]
        self.tagger.predict(wrapped, mini_batch_size=128)
        result = [["O"] * len(tokens) for tokens in sentences]
        for sentence, tags in zip(wrapped, result, strict=True):
            for span in sentence.get_spans("ner"):
                for token in span:
                    tags[token.idx - 1] = f"{'B' if token is span[0] else 'I'}-{span.tag}"
        return result
