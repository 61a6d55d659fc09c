"""What each benchmarked tagger offers. Only the standard library: peers import this too."""

from collections.abc import Iterable
from pathlib import Path

Labelled = list[tuple[list[str], list[str]]]  # the tokens and IOB2 tags of each sentence


class System:
    def __init__(self, folder: Path, name: str, threads: int) -> None:
        self.folder, self.name, self.threads = folder, name, threads

    def train(self, sentences: Labelled, options: dict[str, str]) -> dict[str, float]:
        """Train and save. Returns `epochs`, and `seconds` spent on them without validation."""
        raise NotImplementedError

    def load(self) -> None:
        raise NotImplementedError

    def tag_tokens(self, sentences: list[list[str]]) -> list[list[str]]:
        raise NotImplementedError

    def tag_document(self, sentences: list[list[str]]) -> list[list[str]] | None:
        """For a system that uses context."""
        return None

    def tag_texts(self, texts: Iterable[str]) -> int:
        """Find the entities of raw texts, and return how many there are."""
        raise NotImplementedError
