"""Opening what was saved in format 2, which listed its words and did not normalise text."""

from collections import Counter
from collections.abc import Iterator

import regex

from ner_lightning.storage.old_settings import Stored
from ner_lightning.text.checksums import checksum
from ner_lightning.text.normalisation import plain_forms
from ner_lightning.text.sentences import split_sentences
from ner_lightning.text.splitter import Splitter
from ner_lightning.text.wrapping import unwrap

_INVISIBLE_EDGES = regex.compile(r"(^\p{Cf}+|(?<!\p{Cf})\p{Cf}+$)")


def upgrade_words(stored: Stored) -> Stored:
    """The content of `words.json`, with checksums in the place of words."""
    vocabularies = stored["words.vocabularies"]
    splitter = stored["splitter"] | {"verbatim": _learned_variants(vocabularies["word"])}
    for rules in splitter.keys() & {"abbreviations", "cuts"}:
        splitter[rules] = sorted(map(checksum, splitter[rules]))
    checksums = {form: list(map(checksum, entries)) for form, entries in vocabularies.items()}
    return stored | {"splitter": splitter, "words.vocabularies": checksums}


def _learned_variants(words: list[str]) -> str:
    """The variants of characters that a model knows as well as their plain forms, as a Chinese
    one knows the full-width comma. It must go on reading them as they are."""
    counts = Counter("".join(words).lower())
    return "".join(
        chr(code)
        for code, plain in plain_forms().items()
        if counts[chr(code).lower()] >= max(counts[plain[0].lower()], 1)
    )


class OldSplitter(Splitter):
    """How raw text was split for reading. A stopped run's held-out split depends on it."""

    def _split_section(self, text: str) -> list[list[str]]:
        return self._split_clean(text)

    def _find_sentences(self, text: str) -> list[str]:
        paragraphs = (each.replace("\n", " ") for each in unwrap(text, lambda *_: False) if each)
        return [s for each in paragraphs for s in split_sentences(each, "en", self._abbreviations)]

    def _without_clitics(self, word: str) -> Iterator[str]:
        for part in filter(None, _INVISIBLE_EDGES.split(word)):
            yield from super()._without_clitics(part)
