"""Whether a full stop only closes an abbreviation, or its sentence too."""

from collections.abc import Container

import regex

# These start place names, which keep their spelling in text of any language.
IN_NAMES = frozenset({"St", "Ste", "Mt", "Ft"})
# A longer learned word is more often a whole one, whose full stop the corpus left attached.
_LONGEST_TRUSTED = 6  # letters
_WORD_WITH_STOP = regex.compile(r"(?r)(\w(?:[\w.-]{0,30}\w)?)\.\s*\Z")  # (?r) matches backwards
_FIRST_WORD = regex.compile(r"[\p{Pi}\p{Ps}\"'¿¡]*(\w+\.?)")

# Words that have a capital only when they open a sentence. Those that also start surnames,
# such as De, Van and Le, are left out.
_OPENERS = {
    "de": "Aber Auch Das Der Die Diese Doch Ein Eine Er Es Ich Im In Sie Und Wir",
    "en": "A After Although An And As At But For He Her His However I If In It Its On Our She "
    "So That The Their Then There These They This Those We What When While You",
    "es": "Además El Ella En Es Esta Este La Las Los No Para Pero Por Se Según Sin Su Un Una",
    "fr": "Ce Ces Cette Dans Elle Elles En Et Il Ils Je Les Mais Nous On Pour Un Une",
    "it": "Gli Il In Lei Lui Ma Nel Non Per Questa Questo Si Un Una",
    "nl": "Dat Deze Die Dit Een En Er Het Hij Ik In Maar We Wij Ze Zij",
    "pt": "A As Ela Ele Em Esta Este Mas Na No Não O Os Para Por Um Uma",
}
_OPENER_SETS = {language: frozenset(words.split()) for language, words in _OPENERS.items()}


def runs_on(before: str, after: str, language: str, learned: Container[str]) -> bool:
    """Whether two supposed sentences are one, cut after an abbreviation. In doubt they are:
    a tagger copes with two sentences together, but cannot find a name that was cut in two."""
    last = _WORD_WITH_STOP.match(before)
    if not last:
        return False
    word = last[1] if last[1] in learned else last[1].rpartition("-")[2]  # as in "ex-Gov."
    is_initial = len(word) == 1 and word.isupper()
    if not (is_initial or word in learned or word in IN_NAMES):
        return False
    first = _FIRST_WORD.match(after)
    following = first[1] if first else ""
    if len(word) > _LONGEST_TRUSTED and word.isalpha():
        return following[:1].islower() or following[:1].isdigit()
    return following not in _OPENER_SETS.get(language, ())
