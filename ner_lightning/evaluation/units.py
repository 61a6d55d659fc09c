"""The units that the bootstrap resamples: a token file's sentences, or raw texts.

Each model splits a raw text in its own way, so its sentences could not be paired between runs.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.text.fingerprints import reduced

# A few long texts would be too few units, so a text with over this share of the whole is cut up.
_LARGEST_SHARE = 0.02
_SMALLEST_BLOCK = 100  # bytes of reduced text, about a sentence


def sum_by_unit(counts: Array, sentences: Iterable[Iterable[str]], texts: Sequence[str]) -> Array:
    """Counts (..., sentences, 3) to (..., units, 3). `sentences` are the tokens of the `texts`;
    each counts for the unit in which it starts. Without texts, it is a unit itself."""
    if not texts:
        return counts
    lengths = [len(reduced(text)) for text in texts]
    block = max(int(_LARGEST_SHARE * sum(lengths)), _SMALLEST_BLOCK)
    sizes = [size for length in lengths for size in _even_parts(length, max(length // block, 1))]
    starts = np.cumsum([0, *(len(reduced("".join(tokens))) for tokens in sentences)])[:-1]
    units = np.searchsorted(np.cumsum(sizes)[:-1], starts, side="right")
    summed = np.zeros((*counts.shape[:-2], len(sizes), 3), counts.dtype)
    np.add.at(summed.swapaxes(0, -2), units, counts.swapaxes(0, -2))
    return summed


def _even_parts(length: int, parts: int) -> list[int]:
    return [(length + part) // parts for part in range(parts)]
