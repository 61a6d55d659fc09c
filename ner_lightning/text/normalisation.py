"""What PDFs and web pages do to words, and how to undo it.

They add invisible characters, hyphenate words at the end of a line, and write letters in other
forms: full-width, ligatures, mathematical bold. A model reads words without all that. Tokens and
entities stay as they are in the text, so that their offsets hold.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import regex

ZERO_WIDTH_SPACE = "\u200b"
# The soft hyphen, zero-width spaces and joiners, direction marks, and the byte-order mark.
_INVISIBLE = r"\xad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
# Kangxi radicals, ligatures, Arabic presentation forms, other widths, and mathematical letters.
_VARIANTS = (
    *((0x2F00, 0x2FD5), (0xFB00, 0xFDFF), (0xFE70, 0xFEFC), (0xFF01, 0xFFEE)),
    (0x1D400, 0x1D7FF),
)
_ANY_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
UNUSUAL = re.compile(rf"[{_INVISIBLE}\ud800-\udfff{''.join(f'{a:c}-{b:c}' for a, b in _VARIANTS)}]")

_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_HAS_CJK = regex.compile(_CJK)
_DIVIDED_BY_ZERO_WIDTH = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# In Persian, in the scripts of India and in emoji, a joiner or non-joiner is part of the spelling.
_SPELLED_WITH_JOINERS = (
    rf"[\p{{Lo}}\p{{M}}\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}--{_CJK}--[\u0300-\u036f]]"
)
_SPACES = r"[\t\x1f\p{Zs}]*"
_BREAK = rf"{_SPACES}(?:\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]){_SPACES}"  # as for str.splitlines
_MEANINGLESS = regex.compile(
    rf"""[{_INVISIBLE}]
    (?<!{_SPELLED_WITH_JOINERS}[\u200c\u200d])
    (?!(?<={_DIVIDED_BY_ZERO_WIDTH}\u200b){_DIVIDED_BY_ZERO_WIDTH})
    (?!(?<=\p{{L}}\p{{M}}*\xad){_BREAK}\p{{L}})""",
    regex.VERSION1 | regex.VERBOSE,
)
_CONJUNCTION = r"(?:and|or|to|und|oder|bis|bzw|sowie|och|og|eller|ja|tai|és)\b"  # pre- and post-war
_HYPHENATION = regex.compile(
    rf"""\xad{_BREAK}(?=\p{{L}})
    # Ger-many loses its hyphen
    | [-\u2010] (?<=[\p{{L}}\p{{M}}]\p{{Ll}}\p{{M}}{{0,2}}.) (?<!-\p{{L}}{{1,20}}.)
      {_BREAK} (?=\p{{Ll}}) (?!{_CONJUNCTION})
    # Baden-Württemberg and state-of-the-art keep theirs
    | [-\u2010] (?<=\p{{Ll}}\p{{M}}{{0,2}}.) \K {_BREAK} (?=\p{{L}}) (?!{_CONJUNCTION})""",
    regex.VERBOSE,
)


@cache
def plain_forms(verbatim: str = "") -> dict[int, str]:
    """A table for `str.translate`, from each variant of a character to its plain form. Full NFKC
    would also rewrite what people mean as it stands, such as m² and nº."""
    codes = (code for first, last in _VARIANTS for code in range(first, last + 1))
    forms = {code: unicodedata.normalize("NFKC", chr(code)) for code in codes}
    return {
        code: plain
        for code, plain in forms.items()
        if plain != chr(code) and " " not in plain and chr(code) not in verbatim
    }


@cache
def _stand_ins(verbatim: str, punctuation: bool) -> dict[int, str]:
    """Only the forms of the same length. Libraries take only valid Unicode, so half of a
    surrogate pair gets a stand-in too."""
    return dict.fromkeys(range(0xD800, 0xE000), "\ufffd") | {
        code: plain
        for code, plain in plain_forms(verbatim).items()
        if len(plain) == 1 and (punctuation or plain.isalnum())
    }


def without_invisibles(text: str) -> str:
    """Without any of them, whatever they may mean."""
    return text if text.isascii() else _ANY_INVISIBLE.sub("", text)


def dehyphenated(text: str) -> str:
    """With each word that a line break has hyphenated in one piece."""
    return text if text.isprintable() else _HYPHENATION.sub("", text)


def is_hyphenated(above: str, line: str) -> bool:
    """Whether a word runs from the end of one line to the next."""
    ends_in_hyphen = above.endswith(("-", "\u2010", "\xad"))
    return ends_in_hyphen and bool(_HYPHENATION.search(f"{above[-25:]}\n{line.lstrip()[:25]}"))


def plain_word(word: str) -> str:
    """A token without its invisible characters and hyphenation, unless nothing would be left."""
    if _ANY_INVISIBLE.search(word):
        word = _MEANINGLESS.sub("", word) or word
    return dehyphenated(word)


class CleanText:
    """A text as the splitter sees it, and where each of its characters is in the text as given."""

    def __init__(self, given: str, verbatim: str = "") -> None:
        """The characters in `verbatim` keep their form."""
        self.text = given
        self.places: Sequence[int] = range(len(given))
        if not given.isascii() and UNUSUAL.search(given):
            # Full-width punctuation is what Chinese and Japanese are written with.
            self.text = given.translate(_stand_ins(verbatim, not _HAS_CJK.search(given)))
            self._delete(_MEANINGLESS)

    def dehyphenate(self) -> None:
        self._delete(_HYPHENATION)

    def _delete(self, pattern: regex.Pattern[str]) -> None:
        edges = [0, *(edge for match in pattern.finditer(self.text) for edge in match.span())]
        if len(edges) > 1:
            kept = list(zip(edges[::2], [*edges[1::2], len(self.text)], strict=True))
            self.places = [place for a, b in kept for place in self.places[a:b]]
            self.text = "".join(self.text[a:b] for a, b in kept)
