"""Addresses and numbers that redaction hides whatever a model makes of them.

The validators give a number its type. One that they all reject is hidden too, as a NUMBER: it may
be mistyped, foreign, or an account without a check digit.
"""

import ipaddress
import re
from collections.abc import Iterator

import phonenumbers
import regex
from stdnum import iban, luhn

from ner_lightning.text.phrases import UNSPACED
from ner_lightning.text.spans import Span

TYPES = ("EMAIL", "IP", "PHONE", "CARD", "IBAN", "NUMBER")

_LETTER = rf"[\w--{UNSPACED.pattern}]"
_EMAIL = regex.compile(  # from the @ outwards, so that the time is linear
    rf"(?<=({_LETTER}[{_LETTER}.+%'&=\-]*))@{_LETTER}[{_LETTER}.\-]*(?<![.\-])",
    regex.VERSION1,
)
_MAY_HOLD_NUMBER = re.compile(r"\d|::")
_IP = re.compile(
    r"(?<![0-9a-f:])[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?:(?:\.\d{1,3}){3})?"
    r"|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)",
    re.IGNORECASE,
)
_IBAN = re.compile(r"(?<![a-z\d])(?=([a-z]{2}\d\d(?:[ -]?[a-z\d]){11,30}))", re.IGNORECASE)
_SEPARATOR = r"[-\s./()\u2012\u2013\u2212]{0,3}"
_NUMBER = re.compile(
    rf"(?:(?<![A-Za-z])[A-Z]{{1,4}}|\(?\+|\()?\d(?:{_SEPARATOR}\d){{6,}}"
    r"(?:[A-Z]{1,2}\b| ?(?:x|ext\.? ?)\d{1,6})?"
)
_LONG_NUMBER = re.compile(rf"\d(?:{_SEPARATOR}\d){{6}}")  # a quicker search comes first
_IBAN_START = re.compile(r"\d\d(?<=[A-Za-z]{2}..)")
_DIGITS = re.compile(r"\d+")
_LONGEST = 40  # characters; more are several numbers, and one may be a phone's
_DAY = r"(?:(?:19|20)\d\d[-./][01]?\d[-./][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d)"
_NO_IDENTIFIER = re.compile(
    rf"""\(?(?: {_DAY} (?:\s\d\d?|{_SEPARATOR}{_DAY})?  # a date, and an hour or another date
    | (?:19|20)\d\d \s?[-/\u2013]\s? (?:19|20)\d\d  # years
    | \d\d?\.\d+ | \d+\.\d\d?  # a fraction
    | [1-9]\d? (?:[.\s]\d{{3}}){{2}}  # millions
    )""",
    re.VERBOSE,
)
# Where a number without a country code may be from. Otherwise es is ES, de is DE, and so on.
_REGIONS = {"en": ("US", "GB"), "zh": ("CN",), "ja": ("JP",), "ko": ("KR",), "pt": ("PT", "BR")}


def find_identifiers(text: str, language: str) -> Iterator[Span]:
    """They may overlap. `text` is a `PlainText`'s."""
    if "@" in text:
        yield from (Span(m.start(1), m.end(), "EMAIL") for m in _EMAIL.finditer(text))
    if not _MAY_HOLD_NUMBER.search(text):
        return
    yield from _ip_addresses(text) if text.count(".") > 2 or text.count(":") > 1 else ()
    if _LONG_NUMBER.search(text):
        yield from _numbers(text, language)
    if _IBAN_START.search(text):
        yield from _ibans(text)


def _numbers(text: str, language: str) -> Iterator[Span]:
    for match in _NUMBER.finditer(text):
        if label := _type_of(match[0], language):
            is_bracketed = match[0][0] == "(" and ")" not in match[0]
            yield Span(match.start() + is_bracketed, match.end(), label)


def _ip_addresses(text: str) -> Iterator[Span]:
    for match in _IP.finditer(text):
        for address in (match[0], match[0].rpartition(":")[0]):  # a colon or a port may follow
            try:
                ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", address))
            except ValueError:
                continue
            if re.search(r"\d", address):  # and so not Face::add
                yield Span(match.start(), match.start() + len(address), "IP")
            break


def _ibans(text: str) -> Iterator[Span]:
    for match in _IBAN.finditer(text):
        ends = [word.end() for word in re.finditer(r"\w+", match[1]) if word.end() >= 15]
        for end in ends:  # the next word may have been taken in
            if iban.is_valid(match[1][:end], check_country=False):
                yield Span(match.start(), match.start() + end, "IBAN")


def _type_of(number: str, language: str) -> str:
    """Empty for a date, an amount, or a row of small numbers."""
    if number[0].isalpha() or len(number) > _LONGEST:
        return "NUMBER"
    groups = _DIGITS.findall(number.partition("x")[0])  # without an extension
    digits = "".join(groups)
    digits = digits if digits.isascii() else phonenumbers.normalize_digits_only(digits)
    if "+" in number[:2]:
        return "PHONE" if phonenumbers.is_possible_number_string(f"+{digits}", "") else "NUMBER"
    is_row = len(groups) > 2 and 2 * [*map(len, groups)].count(1) >= len(groups)
    if is_row or _NO_IDENTIFIER.fullmatch(number):
        return ""
    if 12 < len(digits) < 20 and luhn.is_valid(digits):
        return "CARD"
    for region in _REGIONS.get(language, (language.upper(),)):
        # Parsing would take as long as tagging a short text does.
        national = digits.removeprefix(phonenumbers.ndd_prefix_for_region(region, True) or "")
        phone = phonenumbers.PhoneNumber(
            phonenumbers.country_code_for_region(region), int(national or 0)
        )
        if phonenumbers.is_valid_number_for_region(phone, region):
            return "PHONE"
    return "NUMBER"
