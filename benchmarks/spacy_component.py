"""Our spaCy component against spaCy's own `ner`, on one thread.

python -m benchmarks.spacy_component RUN FILE

spaCy's is its efficiency config, trained briefly on FILE: its weights do not change its speed.
"""

import argparse
import time

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import NumpyOps, set_current_ops

from ner_lightning import Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.tagging import spacy_component  # noqa: F401 (in a checkout without entry points)
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.schemes import to_tags


def theirs(corpus: Corpus) -> spacy.Language:
    set_current_ops(NumpyOps(use_blis=False))  # its default halves its speed on some processors
    config = init_config(lang="en", pipeline=["ner"], optimize="efficiency", silent=True)
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    examples = [
        Example(Doc(nlp.vocab, tokens), Doc(nlp.vocab, tokens, ents=to_tags(spans, len(tokens))))
        for tokens, spans, *_ in corpus.sentences[:500]
    ]
    optimizer = nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 16):
        nlp.update(batch, sgd=optimizer)
    return nlp


def ours(run: str) -> spacy.Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("ner_lightning", config={"path": run}).tagger = Tagger.load(run, threads=1)
    return nlp


def seconds(nlp: spacy.Language, texts: list[str]) -> tuple[float, float]:
    """CPU time of spaCy's tokeniser, and of the component."""
    started = time.process_time()
    docs = list(nlp.tokenizer.pipe(texts))
    tokenised = time.process_time()
    for doc in nlp.pipe(docs, batch_size=256):
        len(doc.ents)
    return tokenised - started, time.process_time() - tokenised


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("file", metavar="FILE")
    flags = parser.parse_args()
    corpus = read_corpus(flags.file)
    texts = [" ".join(sentence.tokens) for sentence in corpus.sentences]
    for name, nlp in {"ner_lightning": ours(flags.run), "spaCy's ner": theirs(corpus)}.items():
        for caches in ("cold", "warm"):
            tokeniser, component = seconds(nlp, texts)
            print(f"{name}, {caches}: component {component:.2f} s, tokeniser {tokeniser:.2f} s")
