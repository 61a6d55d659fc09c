"""What each format is cut into."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Piece[T: (str, bytes)](NamedTuple):
    """A part of a file, such as a row. Each piece is written once, and in order."""

    texts: Sequence[str]  # one document
    write: Callable[[Sequence[str]], T]  # the piece, with these in the place of `texts`
    size: int  # of all that it keeps in memory, in characters


def unchanged(written: str) -> Piece[str]:
    return Piece((), lambda _: written, len(written))


def plain_text(written: str) -> Piece[str]:
    text = written.rstrip("\r\n")
    return Piece([text], lambda new: new[0] + written[len(text) :], len(written))
