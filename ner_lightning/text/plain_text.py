"""A text in the form that patterns are matched in, so that no typography hides a match."""

import unicodedata
from bisect import bisect_right

import regex

from ner_lightning.text.normalisation import CleanText, dehyphenated, plain_forms

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_MARKS = str.maketrans("\u2010\u2011\u2019", "--'")
_SPACE = regex.compile(r"\p{Zs}")
_ACCENT = r"[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]"  # whatever joins a letter
_ODD = regex.compile(
    rf".?{_ACCENT}+|[{_INVISIBLE.pattern}\u2010\u2011\u2019\u2f00-\u2fd5\ufb00-\uffee"
    r"\U0001d400-\U0001d7ff[\p{Zs}--[ ]]]",
    regex.VERSION1,
)


class PlainText:
    """Without invisible characters, hyphenation, full-width forms or loose accents."""

    def __init__(self, given: str) -> None:
        self.text = given
        self._clean: CleanText | None = None
        if (given.isascii() or not _ODD.search(given)) and dehyphenated(given) == given:
            return
        self._clean = CleanText(given)
        self._clean.dehyphenate()
        # Each piece that changes: its start and end in `text`, and then in the clean text.
        self._edits = [(0, 0, 0, 0)]
        self.text = _ODD.sub(self._edit, self._clean.text)

    def _edit(self, match: regex.Match[str]) -> str:
        plain = _SPACE.sub(" ", _INVISIBLE.sub("", match[0]))
        plain = unicodedata.normalize("NFC", plain.translate(plain_forms()).translate(_MARKS))
        _, end, _, clean_end = self._edits[-1]
        start = end + match.start() - clean_end
        self._edits.append((start, start + len(plain), *match.span()))
        return plain

    def place(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]`, which is not empty, lies in the text as given."""
        if self._clean is None:
            return start, end
        places = self._clean.places
        return places[self._source(start)[0]], places[self._source(end - 1)[1]] + 1

    def _source(self, at: int) -> tuple[int, int]:
        """The first and last of the clean text's characters that have become `text[at]`."""
        number = bisect_right(self._edits, at, key=lambda edit: edit[0]) - 1
        _, end, clean_start, clean_end = self._edits[number]
        return (clean_start, clean_end - 1) if at < end else (clean_end + at - end,) * 2
