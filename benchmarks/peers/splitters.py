"""Other libraries' sentences and tokens, for `benchmarks.raw_text`: JSON texts in, JSON out."""

import json
import sys
import time

import blingfire
import spacy
from syntok import segmenter

_SPACY = spacy.blank("en")
_SPACY.add_pipe("sentencizer")


def _blingfire(text: str) -> list[list[str]]:
    sentences = blingfire.text_to_sentences(text).split("\n")
    return [blingfire.text_to_words(sentence).split() for sentence in sentences]


def _syntok(text: str) -> list[list[str]]:
    return [[t.value for t in sentence] for part in segmenter.analyze(text) for sentence in part]


def _spacy(text: str) -> list[list[str]]:
    return [[t.text for t in sentence if not t.is_space] for sentence in _SPACY(text).sents]


if __name__ == "__main__":
    texts, results = json.load(sys.stdin), {}
    for name, split in {"BlingFire": _blingfire, "syntok": _syntok, "spaCy": _spacy}.items():
        started = time.perf_counter()
        results[name] = [list(map(split, texts)), time.perf_counter() - started]
    json.dump(results, sys.stdout)
