"""Say what is in a corpus and what is wrong with it, before training.

The file with "train" in its name, or else the first, is taken as the training split.

  ner check train.conll dev.conll test.conll --vectors glove.6B.50d.txt
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from ner_lightning.cli.reading import add_reading_flags, read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print the findings as one JSON object")
    parser.add_argument(
        "--inconsistent",
        action="store_true",
        help="list every phrase that has more than one label, with its lines",
    )
    parser.add_argument("--vectors", metavar="FILE", help="also say how many tokens these cover")
    parser.add_argument("--member", metavar="NAME", help="which file of a .zip of vectors")
    add_reading_flags(parser)


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.evaluation.check_report import describe, examine
    from ner_lightning.features.vectors import read_vectors
    from ner_lightning.formats.read import read_corpus
    from ner_lightning.text.display import printable

    files = sorted(flags.files, key=lambda file: "train" not in Path(file).name.lower())
    options = read_options(flags)
    train = read_corpus(files[0], replace(options, guess_unannotated=True))
    others = [read_corpus(file, options) for file in files[1:]]
    corpora = [train, *(corpus.spelled_like(train.type_counts) for corpus in others)]
    vectors = (
        read_vectors(Path(flags.vectors).expanduser(), flags.member) if flags.vectors else None
    )
    findings = examine(corpora, vectors, flags.inconsistent)
    if flags.json:
        print(json.dumps(findings, ensure_ascii=False))
    else:
        print(*map(printable, describe(findings, corpora)), sep="\n")
