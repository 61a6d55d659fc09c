"""Viterbi and the forward algorithm as a textbook has them. Read these first.

They take one sentence, and are what the tests check the other searches against. `chain.py` does
the same for many sentences at once.

A sequence of tags y scores the sum of `emissions[t, y[t]]` over its tokens, and of
`transitions[y[t - 1], y[t]]` over its moves. With K tags, `emissions` is (T, K) and `transitions`
is (K + 1, K + 1): its last row holds the moves from the sentence's start, and its last column those
to its end.
"""

import numpy as np

from ner_lightning.features.arrays import Array


def viterbi(emissions: Array, transitions: Array) -> list[int]:
    """The sequence with the highest score."""
    start, moves, end = transitions[-1, :-1], transitions[:-1, :-1], transitions[:-1, -1]
    best = start + emissions[0]  # (K,) the best score of a sequence so far, by its last tag
    backpointers = []
    for emission in emissions[1:]:
        candidates = best[:, None] + moves  # (previous tag, next tag)
        backpointers.append(candidates.argmax(axis=0))
        best = candidates.max(axis=0) + emission
    tags = [int((best + end).argmax())]
    for previous in reversed(backpointers):
        tags.append(int(previous[tags[-1]]))
    return tags[::-1]


def forward(emissions: Array, transitions: Array) -> float:
    """log Z: the log of the sum of exp(score) over all sequences. It is Viterbi with a sum in the
    place of the maximum. A sequence's log probability is its score less this."""
    start, moves, end = transitions[-1, :-1], transitions[:-1, :-1], transitions[:-1, -1]
    total = start + emissions[0]  # (K,) of all sequences so far, by their last tag
    for emission in emissions[1:]:
        total = np.logaddexp.reduce(total[:, None] + moves, axis=0) + emission
    return float(np.logaddexp.reduce(total + end))
