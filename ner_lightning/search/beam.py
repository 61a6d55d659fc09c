"""Left-to-right beam search over a block of sentences. Greedy search is a beam of one."""

from collections.abc import Callable

import numpy as np

from ner_lightning.features.arrays import Array
from ner_lightning.search.edges import IMPOSSIBLE

# (position, each entry's state (width, B, ...), its previous tag (width, B))
#   -> the scores of its next tag (width, B, K), its next state
Step = Callable[[int, Array, Array], tuple[Array, Array]]


def beam_search(
    step: Step, state: Array, lengths: Array, width: int, transitions: Array
) -> tuple[Array, Array]:
    """The tags (T, width, B) and scores (width, B) of the beam's sequences, best first.

    `state` is (1, B, ...). `transitions` (K + 1, K + 1) is added to every move, those from and
    to the boundary too; it is where illegal moves are forbidden.
    """
    tags = len(transitions) - 1
    sentences = np.arange(len(lengths))
    previous, totals = np.full((1, len(lengths)), tags), np.zeros((1, len(lengths)))
    resting = np.array([0] + [IMPOSSIBLE] * (tags - 1))  # an ended sentence is padded with tag 0
    trail = []
    for position in range(lengths.max()):
        scores, state = step(position, state, previous)
        scores = scores + transitions[previous, :tags]
        scores[:, lengths == position + 1] += transitions[:tags, tags]
        scores[:, lengths <= position] = resting
        grown = (scores + totals[:, :, None]).transpose(1, 0, 2).reshape(len(lengths), -1)
        if width < grown.shape[1]:
            keep = np.argpartition(-grown, width - 1, axis=1)[:, :width].T
        else:
            keep = np.broadcast_to(np.arange(grown.shape[1])[:, None], grown.T.shape)
        totals = grown[sentences, keep]
        parents, previous = np.divmod(keep, tags)
        state = state[parents, sentences]
        trail.append((previous, parents))
    rank = np.argsort(-totals, axis=0, kind="stable")
    totals = totals[rank, sentences]
    path = []
    for chosen, parents in reversed(trail):
        path.append(chosen[rank, sentences])
        rank = parents[rank, sentences]
    return np.array(path[::-1]), totals
