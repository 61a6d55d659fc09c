"""Recognising a sentence again, however it is tokenised, cased, punctuated or accented."""

import hashlib
import unicodedata
from collections.abc import Iterable, Set

import regex

from ner_lightning.text.corpus import Corpus

# Marks stay where they are a script's vowels, as in Hindi and Thai. Accents, and the optional
# vowel points of Arabic and Hebrew, go. So do letters that serve as apostrophes or as padding.
_IGNORED = regex.compile(
    r"-[lr][rsc]b-"  # the Penn Treebank's brackets
    r"|[^\p{L}\p{N}\p{M}]"
    r"|[\p{Script=Inherited}\p{Default_Ignorable_Code_Point}"
    r"[\p{M}&&[\p{Script=Arabic}\p{Script=Hebrew}]][\p{Lm}&&\p{Script=Common}]]",
    regex.VERSION1,
)
# Unicode does not take these apart into a letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"\N{LATIN SMALL LETTER DOTLESS I}": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
)
_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}")
_SHORTEST_PART = 32  # bytes; shorter stretches between full stops recur by chance


def reduced(text: str) -> bytes:
    """Its letters and digits alone, without case and accents, in UTF-8."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    return _IGNORED.sub("", folded).translate(_PLAIN_LETTERS).encode()


def fingerprint(tokens: Iterable[str]) -> int:
    """A 64-bit checksum of the reduced text. Saved models hold these, so it must never change."""
    text = "".join(tokens)
    return _checksum(reduced(text) or ascii("".join(text.split())).encode())


def corpus_fingerprints(corpus: Corpus) -> set[int]:
    """Of its sentences, and of what another splitter may take for a sentence: whole documents,
    and the long stretches between full stops, within a sentence or across several."""
    found: set[int] = set()
    running = []
    for document in corpus.documents:
        sentences = ["".join(sentence.tokens) for sentence in document.sentences]
        found.update(*map(_with_parts, sentences))
        if len(sentences) > 1:
            found.add(fingerprint(sentences))
        running += sentences
    return found | _with_parts("".join(running))


def recognised(corpus: Corpus, fingerprints: Set[int]) -> set[int]:
    """The numbers of the sentences that are known, whole or in part, by `corpus_fingerprints`."""
    known: list[bool] = []
    for document in corpus.documents:
        sentences = ["".join(sentence.tokens) for sentence in document.sentences]
        whole = len(sentences) > 1 and fingerprint(sentences) in fingerprints
        known += [whole or not fingerprints.isdisjoint(_with_parts(each)) for each in sentences]
    return {number for number, is_known in enumerate(known) if is_known}


def _with_parts(text: str) -> set[int]:
    parts = _FULL_STOP.split(text.rstrip("."))
    long = (
        [part for part in map(reduced, parts) if len(part) >= _SHORTEST_PART] if parts[1:] else []
    )
    return {fingerprint([text]), *map(_checksum, long)}


def _checksum(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "big")
