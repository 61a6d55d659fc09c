"""The states of a chain: legal histories of the last few tags."""

import numpy as np

from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array

MAX_EDGES = 250_000  # states times tags: each token needs a score for every one


class Histories:
    """Every legal run of `order` tags. The last state holds only the boundary.

    An edge is a state with a next tag, numbered state * (K + 1) + tag.
    """

    def __init__(self, legal: Array, order: int) -> None:
        symbols = len(legal)
        boundary = symbols - 1
        runs: list[tuple[int, ...]] = [(tag,) for tag in range(symbols)]
        for _ in range(order):
            if len(runs) * symbols > MAX_EDGES:
                raise NerError(
                    f"decoder.order={order} with {boundary} tags needs over {MAX_EDGES:,} scores "
                    "a token; lower the order, or use decoder.scheme=iob2 or decoder=recurrent"
                )
            if len(runs[0]) < order:
                runs = [(*run, tag) for run in runs for tag in _followers(run, legal)]
        self.tags = np.array(runs)  # (S, order), the oldest first
        number = {run: state for state, run in enumerate(runs)}
        self.following = np.full((len(runs), symbols), -1)  # (S, K + 1); -1 where illegal
        for state, run in enumerate(runs):
            for tag in _followers(run, legal):
                self.following[state, tag] = number[(*run[1:], tag)]

        edges = np.flatnonzero(self.following >= 0)
        sources, targets = edges // symbols, self.following.ravel()[edges]
        illegal = int(np.flatnonzero(self.following < 0)[0])
        self.incoming = _grouped(targets, sources, edges, illegal)
        self.outgoing = _grouped(sources, targets, edges, illegal)


def _followers(run: tuple[int, ...], legal: Array) -> list[int]:
    boundary = len(legal) - 1
    if run[-1] == boundary and min(run) < boundary:
        return [boundary]  # the sentence has ended
    return np.flatnonzero(legal[run[-1]]).tolist()


def _grouped(states: Array, others: Array, edges: Array, filler: int) -> tuple[Array, Array]:
    """For each state, (P, S) the other ends of its edges, and the edges, filled up to P."""
    order = np.argsort(states, kind="stable")
    states = states[order]
    slots = np.arange(len(states)) - np.searchsorted(states, states)
    shape = (slots.max() + 1, states.max() + 1)
    ends, numbers = np.zeros(shape, np.int64), np.full(shape, filler)
    ends[slots, states], numbers[slots, states] = others[order], edges[order]
    return ends, numbers
