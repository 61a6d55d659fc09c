"""The texts of any file, as a stream and without their labels: for tagging and for teaching."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, time
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from ner_lightning.errors import NerError, bad_line, option, quote
from ner_lightning.formats.columns import rows
from ner_lightning.formats.columns.layout import DOCUMENT_MARK, TAG_NAMES, find_layout, plain_name
from ner_lightning.formats.detection import FORMATS, find_format
from ner_lightning.formats.limits import MAX_ROW
from ner_lightning.formats.read import read_source
from ner_lightning.formats.records.dialects import Record
from ner_lightning.formats.records.fields import choose_text_field, is_export
from ner_lightning.formats.records.read import read_records
from ner_lightning.formats.source import HEAD, Source
from ner_lightning.formats.text_fields import require_fields, text_field
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document, Sentence

_PLAIN = frozenset({str, int, bool, type(None)})


# A record, and what it shares with the sentences beside it if they are one document. With None it
# stands alone, so it can be tagged without waiting for the next.
Text = tuple[Document, Any]


def read_texts(source: Source, kind: str | None = None) -> Iterator[list[Document]]:
    """Each list is one record, or the sentences that a file keeps together as a document.
    `kind` is a choice of `--input`. Without it, a file of no known format is prose."""
    for document, run in groupby(_read(source, kind), itemgetter(1)):
        if document is None:
            for record, _ in run:
                yield [record]
        else:
            yield [record for record, _ in run]


def _read(source: Source, kind: str | None) -> Iterator[Text]:
    field = source.options.field
    form = {"jsonl": FORMATS["json"], "columns": FORMATS["columns"]}.get(kind or "")
    if kind is None:
        form = find_format(source)
    if form and form.records:
        records = form.records(source)
        if not (kind or field) and (first := next(records, None)):
            records = chain([first], records)
            if is_export(first[1]):  # it may have several records for a text, or withdraw one
                return _of_corpus(read_records(source, "", records, ()))
        if form is FORMATS["json"]:
            records = require_fields(source, records, [field] if field else [])
        return _of_records(source, records, may_lack=form is FORMATS["json"])
    refuse_field(source)
    if form is FORMATS["columns"]:
        return _of_columns(source)
    if form or kind == "corpus":
        source.texts_only = False  # it is read whole, as any labelled file is
        return _of_corpus(read_source(source))
    if kind == "document":
        whole = io.StringIO(newline="")  # `str.join` would first make a list of all the lines
        whole.writelines(source.lines(keep_ends=True))
        return iter([_raw(whole.getvalue(), 1)])
    return (_raw(line, number) for number, line in enumerate(source.lines(), 1))


def refuse_field(source: Source) -> None:
    if (field := source.options.field) and source.first_bytes:
        problem = f"{option('field', field)} is given, but it is not read as records with fields"
        raise NerError(problem, f"leave out {option('field')}", source.name)


def _raw(text: str, line: int) -> Text:
    return Document((), text, line, {"text": text}), None


def _tokenised(tokens: Sequence[str], line: int, document: Any, fields: Any = ()) -> Text:
    record = dict(fields) | {"text": " ".join(tokens), "tokens": tokens}
    return Document([Sentence(tokens, (), line)] if tokens else [], None, line, record), document


def _of_corpus(corpus: Corpus) -> Iterator[Text]:
    for number, each in enumerate(corpus.documents):
        if each.raw is None:
            yield from (_tokenised(s.tokens, s.line, number) for s in each.sentences)
        else:
            fields = _in_json_types(each.fields) | {"text": each.raw}
            yield Document((), each.raw, each.line, fields), None


def _of_records(source: Source, records: Iterator[Record], may_lack: bool) -> Iterator[Text]:
    choose, without = text_field if may_lack else choose_text_field, 0
    for line, record in records:
        name, fields = choose(source, line, record), _in_json_types(record)
        if name is None:
            without += 1
            yield Document((), "", line, fields), None
        elif isinstance(value := record[name], str) or fields[name] is None:
            if not source.options.field:  # nobody has said where else to look for the text
                fields.setdefault("text", fields[name])
            yield Document((), fields[name] or "", line, fields), None
        elif isinstance(value, list) and set(map(type, value)) <= {str, int}:
            # Gold tags do not pass through: a reader of the output would take them for ours.
            others = {key: fields[key] for key in fields if plain_name(key) not in TAG_NAMES}
            yield _tokenised(list(map(str, value)), line, record.get("document"), others)
        else:
            problem = f"the field {name!r} holds {quote(value)}, which is not text"
            raise bad_line(source.name, line, f"{problem}; write a string or a list of tokens")
    if without:
        source.notes.append(f"{without} record(s) have no field with a text")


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
    source.notes += layout.notes
    sentences = rows.read_rows(source.name, chain(head, lines), layout)
    document = 0 if layout.marks_documents else None
    for tokens, _, numbers, starts_document, _ in sentences:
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
