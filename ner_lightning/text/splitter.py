"""Raw text to sentences and tokens that look like a corpus's.

sentencex finds the sentences and ICU the word boundaries. Corpora differ in what they then
keep together (hyphens, `#tags`, `Corp.`) or take apart (`'s`); `learning.py` learns that from
the training split. Every visible character ends up in a token, and a token is a piece of the
text as given, whatever `normalisation.py` makes of it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import chain
from typing import Any

import regex
from icu4py.breakers import WordBreaker

from ner_lightning.text.abbreviations import IN_NAMES
from ner_lightning.text.checksums import WordSet, checksums
from ner_lightning.text.cuts import cut_word
from ner_lightning.text.line_breaks import break_rules
from ner_lightning.text.normalisation import (
    UNUSUAL,
    ZERO_WIDTH_SPACE,
    CleanText,
    dehyphenated,
    is_hyphenated,
    plain_forms,
)
from ner_lightning.text.sentences import ONE_PLAIN_SENTENCE, split_sentences
from ner_lightning.text.spans import Offsets
from ner_lightning.text.wrapping import unwrap

IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_BY_IDEOGRAPH = regex.compile(rf"{IDEOGRAPH}\p{{M}}*|(?:(?!{IDEOGRAPH}).)+")
_CHARACTER = regex.compile(r"\X")
_INITIALS = regex.compile(r"\p{Lu}|\p{L}{1,2}(\.\p{L}{1,2})+")
# Text in these scripts follows an address without a space, so an address takes in none of it.
_UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_URL_PART = rf"{_LETTER}|[-.~:/?#@!$&*+=%]|[,;](?=[0-9a-z])|\({_LETTER}*\)"
_ADDRESS = regex.compile(
    rf"(https?://|www\.)({_URL_PART})+(?<=[\w/)])"
    rf"|(?!_)[{_LETTER}.+\-]{{1,64}}@{_LETTER}[{_LETTER}.\-]*[{_LETTER}--_]",
    regex.VERSION1,
)
_EMPHASIS = regex.compile(r"(^_+|(?<!_)_+$)")  # Markdown's; ICU takes an underscore for a letter
_LAST_SPACE = regex.compile(r"(?r)\s")  # (?r) searches backwards
_CACHED_CHUNKS = 100_000
_MOST_CACHED_TOKENS = 12  # in a chunk; one with more is a phrase, and will hardly come again

SECTION = 200_000  # characters that are split at once, which bounds the memory that it takes


@dataclass
class Splitter:
    characters: bool = False  # every character is a token
    ideographs: bool = True  # every Chinese or Japanese character is a token
    joiners: str = ""  # marks that stay inside a token, such as a hyphen
    leaders: str = ""  # marks that stay at a token's head, such as #
    clitics: Sequence[str] = ("'s",)
    abbreviations: Sequence[int] = ()  # checksums of the words that keep their full stop
    language: str = "en"  # whose rules find the sentences
    cuts: Sequence[int] = ()  # checksums of the rules for cutting inside words; see cuts.py
    marks_spaces: bool = False  # the first character of each word has a space before it
    joins: Sequence[str] = ()  # rules for line breaks that end no sentence; see line_breaks.py
    verbatim: str = ""  # variants of characters that a model has learned as they are

    def __post_init__(self) -> None:
        self._cuts = WordSet(self.cuts)
        self._abbreviations = WordSet([*checksums(IN_NAMES), *self.abbreviations])
        self._chunks: dict[str, Sequence[str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Splitter, astuple(self)  # without the cache

    def split(self, text: str) -> list[list[str]]:
        """The tokens of each sentence."""
        return self._split_section(text) if len(text) <= SECTION else list(self.sentences(text))

    def sentences(self, text: str) -> Iterator[list[str]]:
        """The same, lazily. A sentence or a word that fills a whole section ends with it."""
        start = 0
        while len(text) - start > SECTION:
            space = _LAST_SPACE.search(text, start + SECTION // 2, start + SECTION)
            end = space.end() if space else start + SECTION
            sentences = self._split_section(text[start:end])
            if len(sentences) > 1:  # the last may go on, so the next section starts with it
                for token in reversed(sentences.pop()):
                    end = text.rindex(unmarked(token), start, end)
            distinct: dict[str, str] = {}  # equal tokens share one string
            for tokens in sentences:
                yield [distinct.setdefault(token, token) for token in tokens]
            start = end
        yield from self._split_section(text[start:])

    def _split_section(self, text: str) -> list[list[str]]:
        if text.isprintable() and (text.isascii() or not UNUSUAL.search(text)):
            return self._split_clean(text)
        clean = CleanText(text, self.verbatim)
        sentences = self._split_clean(clean.text)
        clean.dehyphenate()
        if clean.text == text and ZERO_WIDTH_SPACE not in text:
            return sentences
        places = clean.places
        return [
            [
                token[: len(token) - (b - a)] + text[places[a] : places[b - 1] + 1]
                for token, (a, b) in zip(tokens, offsets, strict=True)
                if token != ZERO_WIDTH_SPACE  # in Thai or Khmer it has kept two words apart
            ]
            for tokens, offsets in zip(sentences, locate(clean.text, sentences), strict=True)
        ]

    def _split_clean(self, text: str) -> list[list[str]]:
        sentences = []
        for sentence in self._find_sentences(text):
            if chunks := sentence.split():
                known = self._chunks
                tokens = [*chain.from_iterable([known.get(c) or self._cut(c) for c in chunks])]
                sentences.append(tokens)
        return sentences

    def _find_sentences(self, text: str) -> list[str]:
        if ONE_PLAIN_SENTENCE.fullmatch(text):  # a quick path: nothing in it could end a sentence
            return [text]
        sentences = []
        for paragraph in filter(None, unwrap(text, self._continues)):
            one_line = dehyphenated(paragraph).replace("\n", " ")
            sentences += split_sentences(one_line, self.language, self._abbreviations)
        return sentences

    def _continues(self, above: str, line: str, empty_lines: int) -> bool:
        if self.joins and any(rule in self.joins for rule in break_rules(above, line, empty_lines)):
            return True
        return not empty_lines and is_hyphenated(above, line)

    def plain_letters(self, word: str) -> str:
        """A word without full-width letters, ligatures and the like."""
        return word if word.isascii() else word.translate(plain_forms(self.verbatim))

    def offsets(self, text: str) -> list[Offsets]:
        """Where each token of each sentence starts and ends."""
        return list(locate(text, self.split(text)))

    def _cut(self, chunk: str) -> Sequence[str]:
        """The tokens of a run of characters without white space."""
        if self.characters:
            tokens = _CHARACTER.findall(chunk)
        elif chunk.isascii() and chunk.isalnum():
            tokens = [chunk]
        else:
            tokens, done = [], 0
            may_hold_address = "@" in chunk or "://" in chunk or "www." in chunk
            for address in _ADDRESS.finditer(chunk) if may_hold_address else ():
                tokens += [*self._words(chunk[done : address.start()]), address[0]]
                done = address.end()
            tokens += self._words(chunk[done:])
        if self.cuts:
            tokens = [part for token in tokens for part in cut_word(token, self._cuts)]
        if self.marks_spaces:
            tokens[0] = " " + tokens[0]
        if len(self._chunks) >= _CACHED_CHUNKS:
            self._chunks = {}
        if len(chunk) < 50 and len(tokens) <= _MOST_CACHED_TOKENS:
            self._chunks[chunk] = tokens
        return tokens

    def _words(self, chunk: str) -> Iterator[str]:
        pieces = list(WordBreaker(chunk, "en")) if chunk else []
        groups: list[list[str]] = []
        for i, piece in enumerate(pieces):
            if i and self._belongs_to_previous(pieces, i):
                groups[-1].append(piece)
            else:
                groups.append([piece])
        words = list(map("".join, groups))
        if "_" in chunk:
            words = [part for word in words for part in _without_emphasis(word)]
        for word in words:
            if word.isascii():
                yield from self._without_clitics(word)
                continue
            for part in _BY_IDEOGRAPH.findall(word) if self.ideographs else [word]:
                yield from self._without_clitics(part)

    def _belongs_to_previous(self, pieces: list[str], i: int) -> bool:
        previous, piece = pieces[i - 1], pieces[i]
        following = pieces[i + 1] if i + 1 < len(pieces) else ""
        if piece == previous and piece in ".-":  # an ellipsis or a dash
            return True
        if piece == ".":
            return previous in self._abbreviations or bool(_INITIALS.fullmatch(previous))
        if piece in self.joiners:
            return previous[-1].isalnum() and following[:1].isalnum()
        after_word = i > 1 and pieces[i - 2][-1].isalnum()
        return piece[0].isalnum() and previous in (self.joiners if after_word else self.leaders)

    def _without_clitics(self, word: str) -> Iterable[str]:
        plain = straight_quotes(word).lower()
        if "'" in plain and len(plain) == len(word):
            for clitic in self.clitics:
                if len(clitic) >= len(word):
                    continue
                if clitic[-1] == "'" and plain.startswith(clitic):
                    return word[: len(clitic)], word[len(clitic) :]
                if clitic[-1] != "'" and plain.endswith(clitic):
                    return word[: -len(clitic)], word[-len(clitic) :]
        return (word,)


def _without_emphasis(word: str) -> Iterable[str]:
    return [word] if word[0] in "@#" else filter(None, _EMPHASIS.split(word))


def straight_quotes(word: str) -> str:
    return word.replace("\u2019", "'")


def unmarked(token: str) -> str:
    """A token without the space that `Splitter.marks_spaces` puts before it."""
    return token.removeprefix(" ") or token


def locate(text: str, sentences: Iterable[Sequence[str]]) -> Iterator[Offsets]:
    """Where each token of each sentence starts and ends in the text that they came from."""
    end = 0
    for tokens in sentences:
        offsets = []
        for token in map(unmarked, tokens) if tokens and tokens[0][:1] == " " else tokens:
            start = text.index(token, end)
            end = start + len(token)
            offsets.append((start, end))
        yield offsets
