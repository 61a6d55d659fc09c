"""Active learning: choosing the texts whose labels would teach a model most.

A token's uncertainty is the probability that the model is wrong about it, outside entities too. A
text's worth is its uncertainty for each token that must be read. Texts are chosen one at a time,
and a word counts for less once a chosen text has it, so one puzzling name does not fill the list.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from ner_lightning.labelling.known_texts import KnownTexts
from ner_lightning.recognizers.base import Marginals, Recognizer
from ner_lightning.text.document import Document

_OVERHEAD = 5  # tokens: what opening a text costs; without it, one-word texts would always win
_LEAST_UNCERTAINTY = 1e-3  # for a token to be remembered by its word
_DISCOUNT = 0.3  # what is left of a word's uncertainty after each chosen text that has it


def suggest(
    recognizer: Recognizer, pool: Iterable[Document], known: KnownTexts
) -> Iterator[Document]:
    """The texts of the pool, the most valuable first. Each is added to `known`."""
    texts = [each for each in pool if not all(map(known.has, each.tokens(recognizer.splitter)))]
    uncertain, costs = [], []
    for document, marginals in zip(texts, recognizer.marginals(texts), strict=True):
        uncertain.append(_uncertainty_by_word(document.text, marginals))
        costs.append(_OVERHEAD + len(marginals.offsets))
    times_chosen: Counter[str] = Counter()

    def worth(number: int) -> float:
        own = uncertain[number].items()
        return sum(value * _DISCOUNT ** times_chosen[word] for word, value in own) / costs[number]

    # Worth only ever falls, so it is enough to compute it again for the text at the front.
    queue = sorted((-worth(number), number) for number in range(len(texts)))
    while queue:
        before, number = heapq.heappop(queue)
        if (now := -worth(number)) > before:
            heapq.heappush(queue, (now, number))
        elif texts[number].text.strip() and not known.has_similar(texts[number].text):
            known.add(texts[number].text)
            times_chosen.update(uncertain[number].keys())
            yield texts[number]


def _uncertainty_by_word(text: str, marginals: Marginals) -> dict[str, float]:
    found: dict[str, float] = {}
    unsure = 1 - marginals.certainty >= _LEAST_UNCERTAINTY
    places, certainties = marginals.offsets[unsure].tolist(), marginals.certainty[unsure].tolist()
    for (start, end), certainty in zip(places, certainties, strict=True):
        found[text[start:end]] = max(1 - certainty, found.get(text[start:end], 0))
    return found
