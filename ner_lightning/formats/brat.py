"""brat's standoff files: `a.ann` holds the spans of the text in `a.txt`."""

import codecs
import re
from collections import Counter
from pathlib import Path

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.lines import ending, open_bytes, read_lines
from ner_lightning.formats.offsets.annotations import corpus_of_examples
from ner_lightning.formats.offsets.evidence import count_bad_edges
from ner_lightning.formats.offsets.examples import Example, WrittenSpan
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus

# T1<tab>PER 0 4;10 14<tab>Mira Holt
_ENTITY = re.compile(r"T\S+\t(\S+) (\d{1,18} \d{1,18}(?:;\d{1,18} \d{1,18})*)(?:\t(.*))?")
_BROKEN_ENTITY = re.compile(r"\s*T\d+\b|.*\b\d+\s+\d+\t")
_OTHER = re.compile(r"([REAMN#]\S*|\*)\t")


def recognises(source: Source) -> bool:
    """Either file of a pair stands for both, and a folder for all its pairs."""
    if source.path.is_dir():
        return any(source.path.rglob("*.ann"))
    if ending(source.path) == ".txt":
        return _beside(source.path, ".ann").is_file()
    return ending(source.path) == ".ann"


def read(source: Source) -> Corpus:
    path, encoding = source.path, source.options.encoding
    files = sorted(path.rglob("*.ann")) if path.is_dir() else [_beside(path, ".ann")]
    examples = []
    counts: Counter[str] = Counter()
    for file in files:
        if not (text_file := _beside(file, ".txt")).is_file():
            raise NerError(f"{file}: brat's spans need their text; put it in {text_file}")
        text = "".join(read_lines(text_file, encoding, keep_ends=True))
        with source.record(file=str(file)):
            spans = _spans(source, file, counts) if source.reads_labels else []
            example = Example(text, (), line=1, file=str(file))
            shift = 0
            if _has_mark(text_file):  # decoding took it away; some tools count it, and some do not
                shift = min(0, 1, key=lambda n: count_bad_edges(_with_spans(example, spans, n)))
            if broken := sum(len(_on_text(each, text, shift)) > 1 for each in spans if each[1:]):
                counts["read {} discontinuous span(s) as an entity for each piece"] += broken
            examples.append(_with_spans(example, spans, shift))
    source.notes += [note.format(count) for note, count in counts.items()]
    return corpus_of_examples(source, examples, "brat standoff")


def _beside(path: Path, suffix: str) -> Path:
    """The file of the same name with this ending, whether plain or packed."""
    if ending(path) == suffix:
        return path
    stem = Path(path.name.removesuffix(".gz")).stem
    plain, packed = path.parent / f"{stem}{suffix}", path.parent / f"{stem}{suffix}.gz"
    return packed if packed.is_file() and not plain.is_file() else plain


def _has_mark(file: Path) -> bool:
    with open_bytes(file) as stream:
        return stream.peek().startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _spans(source: Source, file: Path, counts: Counter[str]) -> list[list[WrittenSpan]]:
    """The pieces of each span."""
    spans = []
    for number, written in enumerate(read_lines(file, source.options.encoding), 1):
        line = written.lstrip("\ufeff")
        if match := _ENTITY.fullmatch(line):
            spans.append(_pieces(match, number))
        elif _OTHER.match(line):
            counts["left out {} relation(s), event(s), attribute(s) and note(s)"] += 1
        elif _BROKEN_ENTITY.match(line):  # without it, its words would be taken for O
            problem = f"{quote(line)} is not an annotation"
            raise BadRecordError(problem, "write T1, a tab, and PER 0 9", line=number)
        elif line.strip():
            counts["passed over {} line(s) that are no annotations"] += 1
    return spans


def _pieces(match: re.Match[str], line: int) -> list[WrittenSpan]:
    label, places, quoted = match.groups()
    ranges = [(int(start), int(end)) for start, end in map(str.split, places.split(";"))]
    if len(ranges) == 1:
        return [WrittenSpan(*ranges[0], label, quoted or None, line)]
    pieces, position = [], 0
    for start, end in ranges:  # the quotation has a space between the pieces
        words = quoted[position : position + end - start] if quoted else None
        pieces.append(WrittenSpan(start, end, label, words, line))
        position += end - start + 1
    return pieces


def _with_spans(example: Example, spans: list[list[WrittenSpan]], shift: int) -> Example:
    placed = [span for pieces in spans for span in _on_text(pieces, example.text, shift)]
    return example._replace(spans=placed)


def _on_text(pieces: list[WrittenSpan], text: str, shift: int) -> list[WrittenSpan]:
    """brat also cuts a span at each line break, so pieces with only white space between join."""
    joined: list[WrittenSpan] = []
    for written in sorted(pieces, key=lambda piece: piece.start):
        piece = written._replace(start=max(written.start - shift, 0), end=written.end - shift)
        if piece.quoted:
            piece = piece._replace(quoted=_whole_quote(piece.quoted, text[piece.start : piece.end]))
        if joined and text[joined[-1].end : piece.start].isspace():
            words = f"{joined[-1].quoted} {piece.quoted}" if piece.quoted else None
            joined[-1] = joined[-1]._replace(end=piece.end, quoted=words)
        else:
            joined.append(piece)
    return joined


def _whole_quote(quoted: str, covered: str) -> str:
    """A quote that was written with its line break goes on in a stray line."""
    quoted = quoted.lstrip("\ufeff")
    return covered if covered.splitlines()[:1] == [quoted] else quoted
