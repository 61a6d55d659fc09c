"""The units that the bootstrap resamples: a token file's sentences, or raw texts.

Each model splits a raw text in its own way, so its sentences could not be paired between runs.
"""

from collections.abc import Sequence

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Sentence
from ner_lightning.text.fingerprints import reduced

# A few long texts would be too few units, so a text with over this share of the whole is cut up.
_LARGEST_SHARE = 0.02
_SMALLEST_BLOCK = 100  # bytes of reduced text, about a sentence


def sum_by_unit(counts: Array, sentences: Sequence[Sentence], gold: Corpus) -> Array:
    """Counts (rows, sentences, 3) to (rows, units, 3). The sentences are the gold's as they were
    scored, perhaps split or joined anew; each counts for the unit in which it starts."""
    if gold.is_raw:
        lengths = [len(reduced(each.text)) for each in gold.documents]
        block = max(int(_LARGEST_SHARE * sum(lengths)), _SMALLEST_BLOCK)
        sizes = [size for each in lengths for size in _even_parts(each, max(each // block, 1))]
    elif len(sentences) == len(gold.sentences):
        return counts
    else:
        sizes = _lengths(gold.sentences)
    starts = np.cumsum([0, *_lengths(sentences)])[:-1]
    units = np.searchsorted(np.cumsum(sizes)[:-1], starts, side="right")
    summed = np.zeros((len(counts), len(sizes), 3), counts.dtype)
    np.add.at(summed.swapaxes(0, 1), units, counts.swapaxes(0, 1))
    return summed


def _lengths(sentences: Sequence[Sentence]) -> list[int]:
    return [len(reduced("".join(each.tokens))) for each in sentences]


def _even_parts(length: int, parts: int) -> list[int]:
    return [(length + part) // parts for part in range(parts)]
