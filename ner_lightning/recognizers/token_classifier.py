"""Another library's model that gives a tag to each word piece, as a recognizer."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, tee

import numpy as np

from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array
from ner_lightning.features.pieces import Pieces
from ner_lightning.features.windows import Passage, make_windows, run_windows
from ner_lightning.features.words import canonical
from ner_lightning.recognizers.base import Marginals, Recognizer, offset_array
from ner_lightning.text.document import Document, Tokens
from ner_lightning.text.schemes import OUTSIDE, Tag, decode, to_role
from ner_lightning.text.spans import Entity

_WINDOW = 256  # pieces; most such models have trained on single sentences, so on no more
_SENTENCES_AT_ONCE = 512
_OUTSIDE_NAMES = ("O", "0", "OUT", "OUTSIDE", "NONE", "OTHER")
# Classes for padding and for a word's later pieces, which no word has.
_NO_TAG = re.compile(r"X|PAD|\[\w+\]|</?\w+>")
_SPELLINGS = (
    re.compile(r"(?P<role>[BIESMLU])[-_](?P<type>.+)", re.IGNORECASE),
    re.compile(r"(?P<type>.+)[-_](?P<role>[BIESMLU])", re.IGNORECASE),
)


class TokenClassifier(Recognizer):
    """It reads sentence by sentence, and a word has the likeliest tag of its first piece."""

    def __init__(
        self,
        classify: Callable[[Array], Array],
        tags: Sequence[Tag | None],
        pieces: Pieces,
        longest: int,
    ) -> None:
        """`classify` takes pieces (B, T) to logits (B, T, K), for T up to `longest`. `tags` says
        what the K classes mean, as `read_labels` does."""
        self._classify, self._pieces, self._window = classify, pieces, min(longest, _WINDOW)
        self._classes = [number for number, tag in enumerate(tags) if tag]
        self._tags = list(filter(None, tags))
        self._is_entity = np.array([tag != OUTSIDE for tag in self._tags])
        self.types = sorted({label for _, label in self._tags if label})

    def annotate(self, documents: Iterable[Document]) -> Iterator[list[Entity]]:
        return (each.entities for each in self.marginals(documents))

    def marginals(self, documents: Iterable[Document]) -> Iterator[Marginals]:
        behind, ahead = tee(documents)
        sentences = chain.from_iterable(each.tokens(self.splitter) for each in ahead)
        found = self._in_chunks(filter(len, sentences))
        for document in behind:
            entities, offsets, beliefs = [], [offset_array([])], [np.zeros((2, 0))]
            for own in filter(len, document.token_offsets(self.splitter)):
                probabilities = next(found)
                certainty = probabilities.max(1)
                for first, after, label in decode(self._tags[k] for k in probabilities.argmax(1)):
                    start, end = own[first][0], own[after - 1][1]
                    confidence = round(float(certainty[first:after].prod()), 6)
                    entities.append(Entity(document.text[start:end], label, start, end, confidence))
                offsets.append(offset_array([own]))
                beliefs.append(np.stack([probabilities @ self._is_entity, certainty]))
            yield Marginals(entities, np.concatenate(offsets), *np.hstack(beliefs).clip(0, 1))
        next(found, None)  # raises what ended the documents early

    def _in_chunks(self, sentences: Iterator[Tokens]) -> Iterator[Array]:
        """(T, K) for each sentence. Chunks grow, so that a stream's first results come soon."""
        size = 1
        while True:
            chunk: list[Tokens] = []
            try:
                chunk.extend(islice(sentences, size))
            except NerError:  # what came before a bad line is still tagged
                yield from self._probabilities(chunk)
                raise
            if not chunk:
                return
            yield from self._probabilities(chunk)
            size = min(8 * size, _SENTENCES_AT_ONCE)

    def _probabilities(self, sentences: Sequence[Tokens]) -> list[Array]:
        """(T, K) each sentence's words' probabilities of each tag."""
        lengths = list(map(len, sentences))
        if not lengths:
            return []
        words = (self._pieces.split(list(map(canonical, tokens))) for tokens in sentences)
        passages = [Passage(own, 0, len(own)) for own in words]
        windows = make_windows(self._pieces, passages, self._window, self._window // 8)
        logits = run_windows(self._classify, windows)[:, self._classes].astype(np.float64)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return np.split(odds / odds.sum(1, keepdims=True), np.cumsum(lengths)[:-1])


def read_labels(labels: Sequence[str], model: str) -> list[Tag | None]:
    """Each class's role and type, from names such as B-PER, PER_B or a bare PER."""
    if not labels or any(re.fullmatch(r"LABEL_\d+", name) for name in labels):
        raise NerError(
            f"{model} does not name its labels, but numbers them (LABEL_0, ...)",
            "write names such as O and B-PER under id2label in its config.json",
        )
    outside = next((name for name in _OUTSIDE_NAMES if name in map(str.upper, labels)), None)
    named = [name for name in labels if name.upper() != outside and not _NO_TAG.fullmatch(name)]
    if outside is None or not named:
        raise NerError(
            f"{model} has the labels {', '.join(labels[:5])}{', ...' * (len(labels) > 5)}, "
            "which are not O and entity tags",
            "choose a model for named entities",
        )
    # One spelling for all, so that a bare E_MAIL beside NAME and CITY is not the end of a MAIL.
    tags = {name: ("I", name) for name in named}
    for spelling in _SPELLINGS:
        if 2 * len(matches := list(filter(None, map(spelling.fullmatch, named)))) > len(named):
            tags |= {each[0]: (to_role(each["role"].upper()), each["type"]) for each in matches}
            break
    return [OUTSIDE if name.upper() == outside else tags.get(name) for name in labels]
