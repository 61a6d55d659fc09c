# ruff: noqa: E402  (torch is hidden before spaCy is imported)
"""spaCy's efficiency config, without vectors."""

import random
import sys
import time
from collections.abc import Iterable

from benchmarks.system import Labelled, System

sys.modules["torch"] = None  # type: ignore[assignment]  # spaCy would import it, for Flair's sake

import spacy
from spacy.tokens import Doc
from thinc.api import NumpyOps, set_current_ops

set_current_ops(NumpyOps(use_blis=False))  # its default halves its speed on some processors


class Spacy(System):
    def train(self, sentences: Labelled, options: dict[str, str]) -> dict[str, float]:
        from spacy.cli.init_config import init_config

        config = init_config(lang="en", pipeline=["ner"], optimize="efficiency", silent=True)
        nlp = spacy.util.load_model_from_config(config, auto_fill=True)
        examples = [
            spacy.training.Example(Doc(nlp.vocab, tokens), Doc(nlp.vocab, tokens, ents=tags))
            for tokens, tags in sentences
        ]
        spacy.util.fix_random_seed(0)
        optimizer = nlp.initialize(lambda: examples)
        started, epochs = time.perf_counter(), int(options["spacy_epochs"])
        for _ in range(epochs):
            random.shuffle(examples)
            for batch in spacy.training.batchers.minibatch_by_words(examples, 1000):
                nlp.update(batch, sgd=optimizer, drop=0.1)
        seconds = time.perf_counter() - started
        nlp.to_disk(self.folder)
        return {"epochs": epochs, "seconds": seconds}

    def load(self) -> None:
        self.nlp = spacy.load(self.folder)

    def _pipe(self, inputs: list[Doc] | list[str]) -> Iterable[Doc]:
        # In one process: on two cores, n_process=2 is slower.
        return self.nlp.pipe(inputs, batch_size=256)

    def tag_tokens(self, sentences: list[list[str]]) -> list[list[str]]:
        return [
            [f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O" for token in doc]
            for doc in self._pipe([Doc(self.nlp.vocab, tokens) for tokens in sentences])
        ]

    def tag_texts(self, texts: Iterable[str]) -> int:
        return sum(len(doc.ents) for doc in self._pipe(list(texts)))
