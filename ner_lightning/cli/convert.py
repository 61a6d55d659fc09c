"""Write a labelled file of any format as JSON Lines, CoNLL columns or an annotation tool's.

ner convert export.json > corpus.jsonl
ner convert corpus.csv --to conll --scheme bioes > corpus.conll
ner convert corpus.conll --to label-studio > tasks.json
"""

import argparse
import sys
from dataclasses import replace

from ner_lightning.cli.reading import add_reading_flags, read_options, say_remarks
from ner_lightning.formats.preannotations import TOOLS, gold_tasks, write_preannotations
from ner_lightning.text.schemes import SCHEMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="or - for standard input")
    parser.add_argument("--to", choices=("jsonl", "conll", *TOOLS), default="jsonl", type=str.lower)
    parser.add_argument("--scheme", choices=SCHEMES, default="iob2", type=str.lower)
    parser.add_argument(
        "--documents", action="store_true", help="give each JSON record its document's number"
    )
    add_reading_flags(parser)


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.formats.read import read_corpus
    from ner_lightning.formats.write import to_conll, to_json_lines

    corpus = read_corpus(flags.file, replace(read_options(flags), keep_fields=flags.to in TOOLS))
    notes = list(corpus.notes)
    if corpus.nested and flags.to not in TOOLS:
        notes.append(f"{corpus.nested} nested or overlapping span(s) follow a bar: I-ORG|B-LOC")
    if not corpus.tagged:
        notes.append(f"no tags found ({corpus.format})")
    if flags.to in TOOLS and any(sentence.unknowns for sentence in corpus.sentences):
        notes.append(f"{flags.to} has no unknown tags, so those tokens are written without a span")
    if flags.to == "jsonl" and corpus.has_documents and not flags.documents:
        notes.append("to keep its documents apart, add --documents")
    say_remarks(replace(corpus, notes=notes))
    if flags.to in TOOLS:
        sys.stdout.writelines(write_preannotations(gold_tasks(corpus), flags.to))
    elif flags.to == "conll":
        sys.stdout.writelines(to_conll(corpus, flags.scheme))
    else:
        sys.stdout.writelines(to_json_lines(corpus, flags.scheme, flags.documents))
