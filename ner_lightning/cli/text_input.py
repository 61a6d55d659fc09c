"""The flags and the input of every command that tags text."""

import argparse
import gc
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ner_lightning.cli.pipes import Pipe, is_pipe
from ner_lightning.cli.reading import add_reading_flags, read_options, say_remarks
from ner_lightning.errors import bad_line
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.records.answers import as_phrases
from ner_lightning.formats.source import HEAD, Source, open_source
from ner_lightning.formats.texts import read_texts
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document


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
    flags: argparse.Namespace, before_waiting: Callable[[], None] | None = None
) -> Iterator[list[Document]]:
    options = read_options(flags)
    for file in flags.files:
        with open_texts(file, options, before_waiting) as source:
            yield from _records(source, flags)


@contextmanager
def open_texts(
    file: str, options: ReadOptions, before_waiting: Callable[[], None] | None
) -> Iterator[Source]:
    """`before_waiting` is called when all that a pipe has brought so far is read."""
    if before_waiting and is_pipe(file):
        pipe = Pipe(file, before_waiting)
        head = pipe.count_first_lines(HEAD)
        yield (source := Source(file, io.BufferedReader(pipe), options, texts_only=True, head=head))
    else:
        with open_source(file, options, texts_only=True) as source:
            yield source
    say_remarks(Corpus(source.name, [], notes=source.all_notes()))


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """A batch is many small objects without cycles, and searching them took a tenth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def with_progress[T](items: Iterator[T], shows_results: bool) -> Iterator[T]:
    """Counts them on a terminal, unless the results appear there."""
    if shows_results or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return iter(tqdm(items, unit=" texts", leave=False))


def _records(source: Source, flags: argparse.Namespace) -> Iterator[list[Document]]:
    """The entities overwrite no field. A labelled file's own move aside, to `gold_entities`."""
    into, gold, is_labelled = flags.into, f"gold_{flags.into}", False
    for group in read_texts(source, flags.input):
        for record in group:
            if into in record.fields and flags.to == "jsonl":
                match record.fields[into]:
                    case [list() | dict() as span, *_] if "confidence" not in span:
                        is_labelled = True
                    case dict() as by_type if as_phrases(by_type, record.text):
                        is_labelled = True
                if not is_labelled or gold in record.fields:
                    problem = f"the field {into!r} exists already; name another with --into"
                    raise bad_line(source.name, record.line, problem)
                record.fields = {gold if k == into else k: v for k, v in record.fields.items()}
        yield group
