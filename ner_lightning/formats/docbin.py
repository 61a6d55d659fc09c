"""spaCy's `.spacy` files: texts with their tokens, sentences and entities."""

import zlib
from itertools import groupby
from typing import Any

from ner_lightning.errors import NerError, advise
from ner_lightning.formats.limits import check_growth, most_unpacked
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.examples import CODE_POINTS, Example, WrittenSpan
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import Offsets


def recognises(source: Source) -> bool:
    return source.first_bytes.startswith(b"\x78\x9c")  # zlib's header


def read(source: Source) -> Corpus:
    """The entities are `doc.ents`, or the span group that `tag_column` names."""
    docs, group = _load(source), source.options.tag_column
    groups = sorted({name for doc in docs for name in doc.spans if doc.spans[name]})
    has_entities = any(token.ent_iob for doc in docs for token in doc)
    if group not in (None, "none", *groups) or (group is None and groups and not has_entities):
        problem = f"its span groups are {', '.join(groups) or 'none'}"
        raise NerError(problem, advise("choose one with {}", "tag_column"), source.name)
    if group is None and groups:
        chooses = advise("; {} chooses", "tag_column")
        source.notes.append(f"left out the span groups {groups}{chooses}")
    tagged = has_entities or group is not None
    examples = [_example(n, doc, group if tagged else "none") for n, doc in enumerate(docs, 1)]
    corpus = corpus_of_examples(source, examples, "spaCy's DocBin", tagged)

    # With spaCy's own sentences.
    return corpus.map_documents(lambda d: d.with_spans(d.spans, _sentences(docs[d.line - 1])))


def _load(source: Source) -> list[Any]:
    data = source.stream.read()
    with source.read_with("spacy"):
        unpacked = zlib.decompressobj().decompress(data, most_unpacked(len(data)) + 1)
        check_growth(source.name, len(data), len(unpacked))
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        return list(DocBin().from_bytes(data).get_docs(Vocab()))


def _example(number: int, doc: Any, group: str | None) -> Example:
    entities = doc.ents if group is None else doc.spans.get(group, [])
    spans = [WrittenSpan(e.start_char, e.end_char, e.label_, None, number) for e in entities]
    unknown = []
    for is_known, run in groupby(doc, key=lambda token: token.ent_iob != 0):
        if group is None and not is_known and (offsets := _offsets(run)):
            unknown.append((offsets[0][0], offsets[-1][1]))
    tokens = _offsets(doc)
    return Example(doc.text, spans, number, tokens, True, unknown=unknown, convention=CODE_POINTS)


def _sentences(doc: Any) -> list[Offsets]:
    sentences = doc.sents if doc.has_annotation("SENT_START") else [doc]
    return [offsets for sentence in sentences if (offsets := _offsets(sentence))]


def _offsets(tokens: Any) -> Offsets:
    """spaCy makes tokens of line breaks and extra spaces. They stay in the text."""
    return [(token.idx, token.idx + len(token)) for token in tokens if token.text.strip()]
