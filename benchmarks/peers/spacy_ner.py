# ruff: noqa: E402  (torch is hidden before spaCy is imported)
"""spaCy's efficiency config, with static vectors."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.system import Labelled, System, read_vectors

sys.modules["torch"] = None  # type: ignore[assignment]  # spaCy would import it, for Flair's sake

import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from thinc.api import NumpyOps, set_current_ops

set_current_ops(NumpyOps(use_blis=False))  # its default halves its speed on some processors


def efficiency_config(component: str, folder: Path, vectors_file: str) -> tuple[Any, Vocab]:
    """It trains on the folder's train.spacy and dev.spacy."""
    import numpy as np
    from spacy.cli.init_config import init_config
    from spacy.vectors import Vectors

    folder.mkdir(exist_ok=True)
    blank, vectors = spacy.blank("en"), read_vectors(vectors_file)
    keys, table = map(blank.vocab.strings.add, vectors), np.array([*vectors.values()], "f")
    blank.vocab.vectors = Vectors(
        strings=blank.vocab.strings, data=table, keys=list(keys), attr="LOWER"
    )
    blank.to_disk(folder / "vectors")
    config = init_config(lang="en", pipeline=[component], optimize="efficiency", silent=True)
    config["components"]["tok2vec"]["model"]["embed"]["include_static_vectors"] = True
    config["paths"]["vectors"] = str(folder / "vectors")
    for name in ("train", "dev"):
        config["paths"][name] = str(folder / f"{name}.spacy")
        config["corpora"][name]["gold_preproc"] = True  # every system gets the gold tokens
    return config, Vocab()


def train_with(config: Any, folder: Path) -> None:
    """As `spacy train` does: until dev F1 stalls for 1,600 steps, or for at most 20,000."""
    from spacy.training.initialize import init_nlp
    from spacy.training.loop import train

    train(init_nlp(config), folder)


class Spacy(System):
    def train(self, train: Labelled, dev: Labelled, options: dict[str, str]) -> dict[str, float]:
        config, vocab = efficiency_config("ner", self.folder, options["vectors"])
        for name, sentences in {"train": train, "dev": dev}.items():
            docs = (Doc(vocab, tokens, ents=tags) for tokens, tags in sentences)
            DocBin(docs=docs).to_disk(self.folder / f"{name}.spacy")
        train_with(config, self.folder)
        return {}

    def load(self) -> None:
        self.nlp = spacy.load(self.folder / "model-best")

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
