"""How much redaction doubts each token: the model's probability that it lies in an entity, put
right where a model with few labels tends to be wrong."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ner_lightning.features.arrays import Array
from ner_lightning.recognizers.base import Marginals
from ner_lightning.recognizers.phrase_search import folded
from ner_lightning.text.checksums import WordSet

# A model underrates a capitalised rare word inside a sentence, and the words on each side of it.
_CAPITAL, _BESIDE_CAPITAL = 10, 3
_LIKE_A_NAME = 0.06  # the least score of such a word, unless it is an acronym
_IN_TITLE = 100  # the most by which the other words of its title raise a word's score
_SHARED = 0.1  # of a score, what passes to the rest of a title, or to the stop in "Avda. Mayor"
_ALONE = 0.1  # what remains of the score of a sign or a short word, unless it links two doubts
_SHORT_WORD = 3  # letters
_MOST_LINKS = 2  # short words in a row within a title, as in "Ciencias de la Salud"


class OrdinaryWords:
    """Those that the training text has outside its entities, from `RecallData`'s checksums."""

    def __init__(self, checksums: Array) -> None:
        self.listed, self.has_list = WordSet(checksums.tolist()), len(checksums) > 0
        self.includes = lru_cache(maxsize=50_000)(self._includes)

    def _includes(self, word: str) -> bool:
        """Without a list, only a word's length is left to go by."""
        return folded(word) in self.listed if self.has_list else len(word) <= _SHORT_WORD


def doubtful_tokens(
    text: str, found: Marginals, ordinary: OrdinaryWords, threshold: float
) -> Iterator[tuple[int, int, float]]:
    """The start, end and score of each token that reaches the threshold and that no entity
    covers. No score depends on the threshold."""
    starts, ends = found.offsets.T.tolist()
    words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    capitals = [i for i, word in enumerate(words) if word[:1].isupper()]
    scores = [*found.in_entity.tolist(), 0.0]  # the last is the neighbour of both ends
    for i in capitals:
        if i and words[i - 1] not in ".!?" and not ordinary.includes(words[i]):
            scores[i - 1] *= _BESIDE_CAPITAL
            scores[i] *= _CAPITAL
            scores[i + 1] *= _BESIDE_CAPITAL
            if ordinary.has_list and words[i][1:2].islower():
                scores[i] = max(scores[i], _LIKE_A_NAME)
    covered = set()
    for _, _, start, end, _ in found.entities:
        for i in range(bisect_right(ends, start), bisect_left(starts, end)):
            scores[i] = 1
            if start <= starts[i] and ends[i] <= end:
                covered.add(i)
    for title in _titles(text, starts, words, capitals):
        shared = _SHARED * min(max(scores[i] for i in title), 1)
        for i in title:
            scores[i] = max(scores[i], min(_IN_TITLE * scores[i], shared))
        for left, right in pairwise(title):
            link = min(scores[left], scores[right], shared)
            scores[left + 1 : right] = [max(each, link) for each in scores[left + 1 : right]]

    for i, word in enumerate(words):
        if (scores[i] < threshold and word != ".") or i in covered:
            continue
        score, link = min(scores[i], 1), min(scores[i - 1], scores[i + 1], 1)
        if _is_link(word) and (not word.isalpha() or ordinary.includes(word)):
            score = max(_ALONE * score, min(score, link))
        if word == "." and not text.startswith(("\n", "\r"), ends[i]):
            score = max(score, _SHARED * link)
        if score >= threshold:
            yield starts[i], ends[i], score


def _is_link(word: str) -> bool:
    """A sign, or a short word of a script that has letter case; elsewhere it may be a name."""
    if len(word) == 1 and not word.isalnum():
        return True
    return len(word) <= _SHORT_WORD and word.isalpha() and word.islower()


def _titles(
    text: str, starts: Sequence[int], words: Sequence[str], capitals: Sequence[int]
) -> list[list[int]]:
    """The capitalised words of each run on one line, such as "Institute of Legal Medicine"."""
    runs = [list(capitals[:1])]
    for last, i in pairwise(capitals):
        if (
            i - last > _MOST_LINKS + 1
            or not all(w in "-&/®" or (w.isalpha() and _is_link(w)) for w in words[last + 1 : i])
            or "\n" in text[starts[last] : starts[i]]
        ):
            runs.append([])
        runs[-1].append(i)
    return [run for run in runs if len(run) > 1]
