"""The texts of any file, as a stream and without their labels: for tagging and for teaching."""

import base64
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, time
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from ner_lightning.corpus.document import Corpus
from ner_lightning.corpus.formats import columns
from ner_lightning.corpus.formats.fields import choose_text_field, is_export
from ner_lightning.corpus.formats.records import Record, read_records
from ner_lightning.corpus.formats.table import FORMATS, find_text_format
from ner_lightning.corpus.layout import DOCUMENT_MARK, TAG_NAMES, find_layout, plain_name
from ner_lightning.corpus.limits import MAX_ROW
from ner_lightning.corpus.read import read_source
from ner_lightning.corpus.source import HEAD, Source, TextSource
from ner_lightning.errors import NerError, bad_line, quote

_PLAIN = frozenset({str, int, bool, type(None)})


class Text(NamedTuple):
    text: str
    tokens: Sequence[str] | None  # None: the file has not split it
    fields: dict[str, Any]  # its record in JSON's types, the text included
    line: int  # or row, in Parquet and Arrow
    # Sentences in a row with the same value are one document. None: it stands alone, so it can
    # be tagged without waiting for the next.
    document: Any = None


def read_texts(source: TextSource, kind: str | None = None) -> Iterator[Text]:
    """`kind` is a choice of `--input`. Without it, a file of no known format is prose."""
    if kind is None:
        form = find_text_format(source)
    else:
        form = {"jsonl": FORMATS["json"], "columns": FORMATS["columns"]}.get(kind)
    if form and form.stream:
        records = form.stream(source)
        if not (kind or source.field) and (first := next(records, None)):
            records = chain([first], records)
            if is_export(first[1]):  # it may have several records for a text, or withdraw one
                return _of_corpus(read_records(source, form.title, records, ()))
        return _of_records(source, records)
    if source.field and source.first_bytes:
        problem = f"--field {source.field} is given, but it is not read as records with fields"
        raise NerError(f"{source.name}: {problem}; leave out --field")
    if form is FORMATS["columns"]:
        return _of_columns(source)
    if form or kind == "corpus":
        return _of_corpus(read_source(source))
    if kind == "document":
        whole = io.StringIO(newline="")  # `str.join` would first make a list of all the lines
        whole.writelines(source.lines(keep_ends=True))
        return iter([_raw(whole.getvalue(), 1)])
    return (_raw(line, number) for number, line in enumerate(source.lines(), 1))


def by_document(texts: Iterable[Text]) -> Iterator[list[Text]]:
    for document, run in groupby(texts, lambda text: text.document):
        if document is None:
            yield from ([text] for text in run)
        else:
            yield list(run)


def _raw(text: str, line: int) -> Text:
    return Text(text, None, {"text": text}, line)


def _tokenised(tokens: Sequence[str], line: int, document: Any) -> Text:
    text = " ".join(tokens)
    return Text(text, tokens, {"text": text, "tokens": tokens}, line, document)


def _of_corpus(corpus: Corpus) -> Iterator[Text]:
    for number, each in enumerate(corpus.texts):
        others = _in_json_types(corpus.fields[number]) if corpus.fields else {}
        yield Text(each.text, None, others | {"text": each.text}, each.line)
    for number, document in enumerate(() if corpus.texts else corpus.documents):
        for sentence in document:
            yield _tokenised(sentence.tokens, sentence.line, number)


def _of_records(source: TextSource, records: Iterator[Record]) -> Iterator[Text]:
    for line, record in records:
        name = choose_text_field(source, line, record)
        value, fields = record[name], _in_json_types(record)
        if isinstance(value, str) or fields[name] is None:
            if not source.field:  # nobody has said where else to look for the text
                fields.setdefault("text", fields[name])
            yield Text(fields[name] or "", None, fields, line)
        elif isinstance(value, list) and set(map(type, value)) <= {str, int}:
            text = _tokenised(list(map(str, value)), line, record.get("document"))
            # Gold tags do not pass through: a reader of the output would take them for ours.
            others = {key: fields[key] for key in fields if plain_name(key) not in TAG_NAMES}
            yield text._replace(fields=others | text.fields)
        else:
            problem = f"the field {name!r} holds {quote(value)}, which is not text"
            raise bad_line(source.name, line, f"{problem}; write a string or a list of tokens")


def _in_json_types(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: v if type(v) in _PLAIN else _in_json_types(v) for k, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [each if type(each) in _PLAIN else _in_json_types(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value)  # such as a decimal, which a float would round


def _of_columns(source: Source) -> Iterator[Text]:
    lines = source.lines()
    head = list(_up_to_a_sentence(islice(lines, HEAD), len(source.head)))
    options = replace(source.options, tag_column=None)  # where the tags are, the tokens are not
    layout = find_layout(source.name, [line[:MAX_ROW] for line in head], options)
    rows = columns.read_rows(source.name, chain(head, lines), layout)
    document = 0 if layout.marks_documents else None
    for tokens, _, numbers, starts_document in rows:
        if starts_document:
            document = numbers[0]
        yield _tokenised(tokens, numbers[0], document)


def _up_to_a_sentence(lines: Iterator[str], least: int) -> Iterator[str]:
    """A layout is judged on a whole sentence or more, even if a pipe pauses within the first."""
    has_token = has_sentence = False
    for number, line in enumerate(lines, 1):
        yield line
        if not line.strip(" \t,;"):
            has_sentence = has_token
        elif not line.startswith("#") and not DOCUMENT_MARK.match(line):
            has_token = True
        if has_sentence and number >= least:
            return
