"""Finding held-out sentences in running text, wherever its lines and sentences happen to end."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import accumulate

import regex

from ner_lightning.data.holdout import copy_key, select
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.fingerprints import reduced
from ner_lightning.text.splitter import Splitter

# In bytes of reduced text. A long sentence counts wherever it occurs. A shorter one, such as
# "New Zealand", must begin or end where a sentence may; one such as "Yes" must do both.
_LONG = 16
_SHORT = 8
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?!\w)")


def leaving_out(
    splits: Mapping[str, Corpus], splitter: Splitter, version: int
) -> Callable[[Corpus], Corpus]:
    """A filter for copies of labelled sentences, and for any that overlaps one of dev or test."""
    key = partial(copy_key, version=version)
    labelled, held_out = [], []
    for name, corpus in splits.items():
        sentences = [" ".join(sentence.tokens) for sentence in corpus.sentences]
        labelled += [*sentences, *(each.raw for each in corpus.documents if each.raw)]
        if name != "train":  # as raw text, one may be taken for several sentences
            parts = (part for sentence in sentences for part in splitter.split(sentence))
            held_out += [*sentences, *map("".join, parts)]
    keys = {key([text]) for text in (*labelled, *held_out)}

    def without(corpus: Corpus) -> Corpus:
        is_copy: list[bool] = []
        for document in corpus.documents:
            whole = key(token for each in document.sentences for token in each.tokens)
            is_copy += [whole in keys or key(each.tokens) in keys for each in document.sentences]
        kept = {number for number, copied in enumerate(is_copy) if not copied}
        if version > 2:
            kept -= overlapping([" ".join(each.tokens) for each in corpus.sentences], held_out)
        return select(corpus, kept)

    return without


def overlapping(sentences: Sequence[str], held_out: Iterable[str]) -> set[int]:
    """The numbers of the `sentences`, read as one text, that have a share in a held-out one."""
    wanted = set(map(reduced, held_out)) - {b""}
    parts = [list(map(reduced, _SENTENCE_END.split(sentence))) for sentence in sentences]
    text = b"".join(part for own in parts for part in own)
    breaks = {0, *accumulate(len(part) for own in parts for part in own)}
    ends = list(accumulate(sum(map(len, own)) for own in parts))
    matches = list(_long_matches(text, wanted))
    breaks.update(*matches)  # where a held-out sentence begins or ends, another may
    found: set[int] = set()
    for start, end in (*matches, *_short_matches(text, wanted, breaks)):
        # A closing full stop on a line of its own goes too.
        after = max(bisect_left(ends, end) + 1, bisect_right(ends, end))
        found.update(range(bisect_right(ends, start), after))
    return found


def _long_matches(text: bytes, wanted: Set[bytes]) -> Iterator[tuple[int, int]]:
    """One look-up at each place tells which lengths are worth comparing there."""
    lengths = defaultdict(set)
    for sentence in wanted:
        if len(sentence) >= _LONG:
            lengths[sentence[:_LONG]].add(len(sentence))
    for start in range(len(text)):
        for length in lengths.get(text[start : start + _LONG], ()):
            if start + length <= len(text) and text[start : start + length] in wanted:
                yield start, start + length


def _short_matches(text: bytes, wanted: Set[bytes], breaks: Set[int]) -> Iterator[tuple[int, int]]:
    lengths = {len(sentence) for sentence in wanted if len(sentence) < _LONG}
    for place in breaks:
        for length in lengths:
            for start, end in ((place, place + length), (place - length, place)):
                fits = 0 <= start < end <= len(text) and text[start:end] in wanted
                if fits and (length >= _SHORT or {start, end} <= breaks):
                    yield start, end
