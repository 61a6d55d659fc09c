"""The flags and the input of every command that tags text."""

import argparse
import io
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ner_lightning.cli.pipes import Pipe, is_pipe
from ner_lightning.cli.reading import add_reading_flags, read_options
from ner_lightning.corpus.source import HEAD, TextSource, open_texts
from ner_lightning.corpus.texts import Text, read_texts
from ner_lightning.errors import bad_line

if TYPE_CHECKING:
    from ner_lightning.tagging.inputs import Item
    from ner_lightning.text.splitter import Splitter


def add_text_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        choices=("lines", "document", "jsonl", "columns", "corpus"),
        help="a text on each line; each file as one text; JSON records; a token on each line; or "
        "a labelled file, read whole (default: any known format, else lines)",
    )
    parser.add_argument("--field", help="the column or JSON field with the text (default: text)")
    parser.add_argument("--into", default="entities", help="the JSON field to write entities to")
    add_reading_flags(parser, tags=False)


def read_documents(
    flags: argparse.Namespace,
    splitter: "Splitter",
    before_waiting: Callable[[], None] | None = None,
) -> Iterator[list["Item"]]:
    """`before_waiting` is called when all that a pipe has brought so far is read."""
    from ner_lightning.tagging.inputs import as_documents

    options = read_options(flags)
    for file in flags.files:
        if before_waiting and is_pipe(file):
            pipe = Pipe(file, before_waiting)
            head = pipe.count_first_lines(HEAD)
            source = TextSource(file, io.BufferedReader(pipe), options, flags.field, head)
            yield from as_documents(_texts(source, flags), splitter)
        else:
            with open_texts(file, options, flags.field) as source:
                yield from as_documents(_texts(source, flags), splitter)


def _texts(source: TextSource, flags: argparse.Namespace) -> Iterator[Text]:
    """The entities overwrite no field. A labelled file's own move aside, to `gold_entities`."""
    into, gold, is_labelled = flags.into, f"gold_{flags.into}", False
    for text in read_texts(source, flags.input):
        if into in text.fields and flags.to == "jsonl":
            match text.fields[into]:
                case [list() | dict() as span, *_] if "confidence" not in span:
                    is_labelled = True
            if not is_labelled or gold in text.fields:
                problem = f"the field {into!r} exists already; name another with --into"
                raise bad_line(source.name, text.line, problem)
            text.fields[gold] = text.fields.pop(into)
        yield text
