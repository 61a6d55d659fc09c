"""A model stores checksums of what it has read, so that no name can be read off its files.

A checksum still confirms a guess. See "What a model reveals" in docs/tagging.md.
"""

import zlib
from collections.abc import Iterable


def checksum(word: str) -> int:
    return zlib.crc32(word.encode(errors="surrogatepass"))


def checksums(words: Iterable[str]) -> list[int]:
    """Sorted by value, since the order in which words came would give their sentences away."""
    return sorted(set(map(checksum, words)))


class WordSet:
    """Some words, known only by their checksums."""

    def __init__(self, stored: Iterable[int]) -> None:
        self._stored = frozenset(stored)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and checksum(word) in self._stored
