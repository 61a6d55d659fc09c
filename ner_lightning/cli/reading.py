"""The flags of every command that reads a labelled file."""

import argparse
import sys

from ner_lightning.formats.options import OFFSETS, SEPARATORS, ReadOptions, parse_labels
from ner_lightning.text.corpus import Corpus


def add_reading_flags(parser: argparse.ArgumentParser, tags: bool = True) -> None:
    group = parser.add_argument_group("reading (only needed where the file leaves it open)")
    group.add_argument("--encoding", default="utf-8", help="the file's encoding (default: utf-8)")
    group.add_argument("--separator", choices=SEPARATORS, help="between columns")
    group.add_argument("--token-column", metavar="COLUMN", help="a number from 1, a name or a key")
    if tags:
        group.add_argument("--tag-column", metavar="COLUMN", help="the same, or none")
        group.add_argument("--labels", help="names of integer tags: O,B-PER,... or a file of them")
        group.add_argument("--format", default="auto", metavar="NAME", help="see docs/data.md")
        group.add_argument(
            "--offsets",
            default="auto",
            help=f"how character spans count: {', '.join(OFFSETS)}, or several as in utf-16+crlf",
        )
        group.add_argument(
            "--keep-unannotated",
            action="store_true",
            help="read texts that nobody has annotated as having no entities",
        )
        group.add_argument(
            "--skip-bad-records",
            action="store_true",
            help="leave out the sentences and texts that cannot be read",
        )


def read_options(flags: argparse.Namespace) -> ReadOptions:
    given = {name: value for name, value in vars(flags).items() if hasattr(ReadOptions, name)}
    given["labels"] = parse_labels(given.get("labels"))
    return ReadOptions(**given)


def say_remarks(corpus: Corpus) -> None:
    for remark in corpus.remarks():
        print(remark, file=sys.stderr)
