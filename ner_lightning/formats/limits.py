"""Limits on input, well above real use. Past them a file is refused at once."""

from ner_lightning.errors import NerError, bad_line

MAX_LINE = 100_000_000  # characters; a JSON export is often a single line
MAX_ROW = 100_000  # characters in one row of a column file
MAX_NESTING = 100  # levels of JSON
MAX_TYPES = 500  # a wrong tag column gives thousands
MAX_NAME = 1000  # characters in a gazetteer's phrase
MAX_GROWTH = 100  # times, when a file is unpacked; real corpora grow 3 to 30 times
SMALL_FILE = 20_000_000  # bytes, to which any file may grow


def too_many_types(source: str, line: int) -> NerError:
    remedy = "check that these are the labels, or merge some"
    return bad_line(source, line, f"more than {MAX_TYPES} entity types", remedy)


def most_unpacked(packed: int) -> int:
    return max(SMALL_FILE, MAX_GROWTH * packed)


def check_growth(source: str, packed: int, unpacked: int) -> None:
    """Refuse a decompression bomb before it fills the memory."""
    if unpacked > most_unpacked(packed):
        problem = f"unpacks to over {MAX_GROWTH} times its size"
        raise NerError(f"{source}: {problem}; if you trust it, give its content as a plain file")
