"""Find the entities in raw text.

Reads files or standard input as a stream, and writes one JSON record for each text:
{"text": ..., "entities": [{"text", "label", "start", "end", "confidence"}, ...]}

  echo "John Smith visited Pittsburgh" | ner tag logs/my-run
  ner tag logs/my-run posts.csv --field body --threshold 0.8
  ner tag logs/my-run letter.txt --input document --to html > letter.html
  ner tag logs/my-run news.txt --to label-studio > tasks.json
"""

import argparse
import sys
from collections.abc import Iterable
from itertools import starmap

from ner_lightning.cli.recognizer_flags import (
    add_recognizer_flags,
    add_redaction_flags,
    add_threshold_flag,
    load_recognizer,
    load_redactor,
    read_threshold,
)
from ner_lightning.cli.text_input import (
    add_text_flags,
    rare_garbage_collection,
    read_documents,
    with_progress,
)
from ner_lightning.errors import NerError
from ner_lightning.formats.preannotations import TOOLS
from ner_lightning.formats.write import json_line
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Entity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recognizer_flags(parser)
    parser.add_argument(
        "files", nargs="*", default=["-"], metavar="FILE", help="default: standard input"
    )
    add_text_flags(parser)
    parser.add_argument(
        "--to",
        choices=("jsonl", "conll", "colour", "color", "html", "redacted", *TOOLS),
        default="jsonl",
    )
    add_threshold_flag(parser)
    add_redaction_flags(parser)
    parser.add_argument(
        "--n-best", type=int, metavar="N", help="add each sentence's N best taggings"
    )


@rare_garbage_collection()
def run(flags: argparse.Namespace) -> None:
    from ner_lightning.cli.pipes import Backlog, is_pipe
    from ner_lightning.tagging.outputs import (
        as_record,
        tag_records,
        write_columns,
        write_redacted,
        write_tagged,
    )
    from ner_lightning.tagging.tagger import Tagger

    if flags.threshold and flags.to == "redacted":
        raise NerError("--to redacted takes no --threshold", "give --recall, or --keep for a type")
    if flags.n_best is not None and (flags.n_best < 1 or flags.to != "jsonl"):
        raise NerError("--n-best needs a number from 1, and JSON Lines as the output")
    tagger = load_recognizer(flags)
    threshold = read_threshold(flags, tagger.types)
    redactor = load_redactor(flags, tagger) if flags.to == "redacted" else None
    if flags.n_best and not isinstance(tagger, Tagger):
        raise NerError("--n-best needs a model that ner-lightning has trained, as it is")

    def with_n_best(record: Document, entities: list[Entity]) -> str:
        assert isinstance(tagger, Tagger)
        n_best = [
            [{"probability": p, "entities": [e._asdict() for e in own]} for own, p in taggings]
            for taggings in tagger.n_best(record, flags.n_best)
        ]
        return json_line(as_record(record, entities, flags.into) | {"n_best": n_best})

    def write(groups: Iterable[list[Document]]) -> None:
        tagged = tag_records(tagger, groups, threshold)
        if redactor:
            sys.stdout.writelines(write_redacted(redactor, groups))
        elif flags.n_best:
            sys.stdout.writelines(starmap(with_n_best, tagged))
        elif flags.to == "conll":
            sys.stdout.writelines(write_columns(tagger, groups, threshold))
        else:
            sys.stdout.writelines(write_tagged(tagger, tagged, flags.to, flags.into))
        sys.stdout.flush()

    # A pipe's writer may wait for each answer. A page or a JSON array is of use only when whole.
    is_one_piece = flags.to in ("html", "label-studio")
    backlog = None
    if not is_one_piece and any(map(is_pipe, flags.files)):
        backlog = Backlog(write, lambda group: sum(len(record.text) for record in group))
    items = read_documents(flags, backlog.answer if backlog else None)
    items = with_progress(items, sys.stdout.isatty())
    if backlog:
        backlog.work_through(items)
    else:
        write(items)
    for note in redactor.notes if redactor else ():
        print(note, file=sys.stderr)
