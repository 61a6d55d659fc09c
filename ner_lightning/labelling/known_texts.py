"""Telling whether a text is a copy, or nearly one, of some known texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

import regex

from ner_lightning.text.corpus import Corpus
from ner_lightning.text.fingerprints import fingerprint
from ner_lightning.text.splitter import IDEOGRAPH

_NEAR = 0.7  # the share of their words that two near-duplicates have in common (Jaccard)
_WORD = regex.compile(rf"{IDEOGRAPH}|[\w--{IDEOGRAPH}]+", regex.VERSION1)
_NUMBER = regex.compile(r"\d+")


class KnownTexts:
    def __init__(self, corpora: Iterable[Corpus] = ()) -> None:
        """Of a corpus, both the documents and their sentences are known."""
        self._fingerprints: set[int] = set()
        self._sizes: list[int] = []  # of each text's set of words
        self._texts_with: dict[str, list[int]] = defaultdict(list)
        for document in (document for corpus in corpora for document in corpus.documents):
            sentences = [" ".join(sentence.tokens) for sentence in document.sentences]
            for text in {*sentences, " ".join(sentences)}:
                self.add(text)

    def add(self, text: str) -> None:
        self._fingerprints.add(fingerprint([text]))
        words = _words(text)
        for word in words:
            self._texts_with[word].append(len(self._sizes))
        self._sizes.append(len(words))

    def has(self, tokens: Iterable[str]) -> bool:
        """The same text, however it is tokenised, cased, punctuated or accented."""
        return fingerprint(tokens) in self._fingerprints

    def has_similar(self, text: str) -> bool:
        if self.has([text]):
            return True
        words = _words(text)
        shared = Counter(chain.from_iterable(self._texts_with.get(word, ()) for word in words))
        return any(
            count >= _NEAR * (len(words) + self._sizes[number] - count)
            for number, count in shared.items()
        )


def _words(text: str) -> set[str]:
    """Without case and punctuation, and with all numbers alike."""
    return set(_WORD.findall(_NUMBER.sub("0", text.casefold())))
