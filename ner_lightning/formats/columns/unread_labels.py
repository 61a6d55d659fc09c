"""Labels in a shape that no reader knows. Such a file must not pass as one without any."""

import re
from collections import Counter
from functools import lru_cache

from ner_lightning.errors import NerError, advise, bad_line, quote
from ner_lightning.formats.columns.layout import Layout, plain_name
from ner_lightning.formats.source import Source

_LABEL_NAME = re.compile(r"label|entit|annotation|mention|^(ner|ents|spans?|tags?)$|^ner(tag|id)")
PREFIXED_TAG = re.compile(r"(?<![^\s,])[BI]-[A-Z]{2}")
_MISC_TAG = re.compile(r"[\s|](\w+)=[BSU]-\w")
_MARKUP = re.compile(
    r"""[/|_'"][BI]-[A-Za-z]{2}|\w\w[/|_]O\s"""  # Mira/B-PER left/O, or a list of tags
    r"""|['"](start|begin)\w*['"]+:|\b\d+, ?\d+, ?['"]"""  # spans as JSON in a cell
    r"|^T\d+\t\S+ \d+ \d+|\t\d+\t\d+\t[^\t]+\t\w"  # offsets on lines of their own
    r"|\([A-Z_]{3,}[*)](\s|$)(?=[\s*(\d|)-]*$)"  # (PERSON* in a last column
    r"|<(ENAMEX|START:|[A-Z_]{3,}>[^<]+</)|\[[^\[\]]+\]\([A-Z_]+\)|\[[A-Z]{3,} [^\[\]]+\]"  # inline
)
_FILLERS = ("", "_", "-", "*", "0", "none", "other")  # what a column may write for O
_SAMPLE = 2000  # characters of a line


@lru_cache(maxsize=64)
def names_labels(name: str) -> bool:
    return bool(_LABEL_NAME.search(plain_name(name)))


def refuse_markup(source: Source, layout: Layout) -> None:
    lines = [
        (n, line[:_SAMPLE]) for n, line in enumerate(source.head, 1) if n > layout.skip and line
    ]
    marked = [(n, line) for n, line in lines if _MARKUP.search(line)]
    if len(marked) > len(lines) / 50:  # plain text has the odd match
        number, line = marked[0]
        raise unread(source, number, quote(line))


def refuse_labelled_rows(source: Source, layout: Layout) -> None:
    rows = layout.rows
    tokens = [row[layout.token] for row in rows if len(row) > layout.token]
    tags = [token for token in tokens if token == "O" or PREFIXED_TAG.match(token)]
    if len(set(tags)) > 1 and len(tags) > 0.9 * len(tokens):
        problem = f"{_name(layout, layout.token)} looks like labels, and there are no tokens"
        raise NerError(problem, "put each token before its tag", source.name)
    for column in range(layout.width):
        if column in (layout.token, layout.sentence, layout.document):
            continue
        cells = Counter(row[column].casefold() if column < len(row) else "" for row in rows)
        fillers = sum(cells.pop(filler, 0) for filler in _FILLERS)
        names = [cell for cell in cells if cell[0].isalpha() and "=" not in cell]
        named = layout.header and names_labels(layout.header[column])
        if (named and cells) or (names and fillers >= len(rows) / 4):
            remedy = "write O outside entities, and tags such as B-PER inside"
            if not fillers and all(map(str.isdigit, cells)):
                remedy = advise("set {}", "tag_column", str(column + 1)) or remedy
            raise unread(source, layout.skip or 1, _name(layout, column), remedy)


def refuse_labelled_misc(source: Source) -> None:
    """CoNLL-U whose last column has tags under a key that is not one of the usual ones."""
    for number, line in enumerate(source.head, 1):
        if not line.startswith("#") and (match := _MISC_TAG.search(line)):
            problem = f"the key {quote(match[1])} looks like labels, but is not read"
            raise bad_line(source.name, number, problem, "rename it to NER")


def _name(layout: Layout, column: int) -> str:
    return f"column {quote(layout.header[column]) if layout.header else column + 1}"


def unread(source: Source, line: int, where: str, remedy: str = "") -> NerError:
    seen = f"{where} looks like labels, but they are not read"
    return source.unknown_format(seen, remedy and f"if they are, {remedy}", line)
