"""Marks that some corpora add to every token. Raw text has none, so a model must not see them."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class TokenMark(NamedTuple):
    pattern: re.Pattern[str]
    meaning: str


_LANGUAGE = TokenMark(  # WikiANN: en:Oslo
    re.compile(r"^([a-z]{2,3}(-[a-z]+)*|simple):(?=.)"), "the language before"
)
_PLACE_IN_WORD = TokenMark(re.compile(r"(?<=.)[0-9]{1,2}$"), "the place in its word after")  # Weibo
_FIRST_OF_WORD = re.compile("[\u3400-\u9fff]0")


def find_token_mark(tokens: Sequence[str]) -> TokenMark | None:
    """The mark that nearly all of these tokens carry, if there is one."""

    def carry(mark: TokenMark) -> bool:
        return sum(bool(mark.pattern.search(token)) for token in tokens) >= 0.9 * len(tokens)

    if len(set(tokens)) < 2:
        return None
    if carry(_LANGUAGE):
        return _LANGUAGE
    if carry(_PLACE_IN_WORD) and any(map(_FIRST_OF_WORD.fullmatch, tokens)):
        return _PLACE_IN_WORD
    return None
