"""A block of scored sentences, as each kind of decoder reads it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ner_lightning.features.arrays import Array, pad_positions, ranges, starts_of
from ner_lightning.search.beam import beam_search
from ner_lightning.search.chain import Chain
from ner_lightning.search.decoded import Spans
from ner_lightning.search.edges import IMPOSSIBLE, FixedEdges, VaryingEdges, log_sum_exp
from ner_lightning.search.histories import Histories
from ner_lightning.search.labels import LabelSet
from ner_lightning.search.scaled import ScaledSums, sums_over_paths

_CONFIDENCE_BEAM = 8  # the least width from which a recurrent decoder's probabilities come
_ROUNDING = 1e-6


class Lattice(ABC):
    """Takes and gives tags and scores flat, (N, ...); inside they are padded, (T, ..., B)."""

    def __init__(
        self,
        scores: Array,
        lengths: Array,
        labels: LabelSet,
        edges: FixedEdges,
        reverse: bool = False,
    ) -> None:
        """`edges` scores and forbids moves from tag to tag, in the direction of decoding."""
        self.scores, self.lengths, self.labels = scores, lengths, labels
        self.edges, self.reverse = edges, reverse
        self.starts = starts_of(lengths)
        self.positions, self.real = pad_positions(self.starts, lengths, reverse)

    @abstractmethod
    def _step(self, position: int, state: Array, previous: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def n_best(self, n: int) -> tuple[Array, Array]:
        """The tags (N, n) and log probabilities (n, B) of the likeliest legal sequences."""

    @abstractmethod
    def span_probabilities(self, spans: Spans) -> Array:
        """The probability of exactly each span and type, among legal sequences."""

    @abstractmethod
    def marginals(self, tags: Array) -> Array:
        """(N,) the probability that each token has the given tag, among legal sequences."""

    def viterbi(self) -> Array:
        raise NotImplementedError

    def sure_tags(self) -> Array | None:
        """What Viterbi would find, if the sums behind the confidences show that more quickly."""
        return None

    def greedy(self) -> Array:
        return self.beam(1)[0][:, 0]

    def beam(self, width: int) -> tuple[Array, Array]:
        """The tags (N, width) and scores (width, B) of the beam's sequences."""
        tags, scores = beam_search(
            self._step, self._first_state(), self.lengths, width, self.edges.matrix
        )
        return self._flat(tags.transpose(0, 2, 1)), scores

    def _first_state(self) -> Array:
        return np.full((1, len(self.lengths)), -1)

    def _flat(self, padded: Array) -> Array:
        """(T, B, ...) to (N, ...)."""
        if len(self.lengths) == 1 and not self.reverse:
            return padded[:, 0]
        flat = np.empty((len(self.scores), *padded.shape[2:]), padded.dtype)
        flat[self.positions[self.real]] = padded[self.real]
        return flat

    def sentence_of(self, positions: Array) -> Array:
        return self.starts.searchsorted(positions, "right") - 1


class ChainLattice(Lattice):
    """A decoder with a finite history. Position t of a sentence is node t + 1 of its chain."""

    state_tags: Array  # (S,) the last tag of each state

    @property
    @abstractmethod
    def chain(self) -> Chain: ...

    @property
    def sums(self) -> Chain | ScaledSums:
        """The sums over the chain's paths."""
        return self.chain

    def viterbi(self) -> Array:
        return self._flat(self.state_tags[self.chain.viterbi()[1 : len(self.real) + 1]])

    def n_best(self, n: int) -> tuple[Array, Array]:
        states, scores = self.chain.n_best(n)
        tags = self.state_tags[states[1 : len(self.real) + 1]]
        return self._flat(tags.transpose(0, 2, 1)), scores - self.sums.log_partition

    def marginals(self, tags: Array) -> Array:
        states = self.sums.marginals()[1 : len(self.real) + 1]  # (T, S, B)
        has_tag = self.state_tags[:, None] == tags[self.positions][:, None]
        return self._flat((states * has_tag).sum(1)).clip(0, 1)


class EmissionLattice(ChainLattice):
    """Scores (N, K) for each token alone, with fixed transitions: softmax and CRF."""

    @cached_property
    def state_tags(self) -> Array:  # type: ignore[override]
        return np.arange(self.labels.boundary + 1)

    @cached_property
    def chain(self) -> Chain:
        steps, size = self.real.shape
        nodes = np.empty((steps + 2, self.labels.boundary + 1, size))
        by_token = nodes.transpose(0, 2, 1)
        by_token[1:-1, :, :-1] = self.scores.take(self.positions, 0)
        by_token[1:-1, :, -1] = IMPOSSIBLE
        by_token[0] = by_token[-1] = self.edges.on_boundary
        if steps * size > len(self.scores):
            by_token[1:-1][~self.real] = self.edges.on_boundary
        return Chain(nodes, self.edges)

    @cached_property
    def sums(self) -> Chain | ScaledSums:
        # The boundary's score is 0.
        highest, lowest = self.scores.max(initial=0), self.scores.min(initial=0)
        if lowest < IMPOSSIBLE / 2:  # partial labels have ruled out some tags
            lowest = self.scores.min(initial=0, where=self.scores > IMPOSSIBLE / 2)
        return sums_over_paths(self.chain, float(highest - lowest))

    def sure_tags(self) -> Array | None:
        """Each token's likeliest tag, if these provably form the best sequence.

        That sequence's probability is at least 1 minus the sum of its tags' chances of being
        wrong. Any other sequence uses a runner-up tag somewhere, so its probability is at most
        the largest runner-up's marginal. The test pays only for a single sentence, where
        Viterbi is many small calls.
        """
        if len(self.lengths) > 1:
            return None
        marginals = self.sums.marginals()[1:-1, :, 0]
        ranked = np.sort(marginals)
        at_least, any_other = 1 - len(ranked) + ranked[:, -1].sum(), ranked[:, -2].max()
        return marginals.argmax(1) if at_least > any_other + _ROUNDING else None

    def _step(self, position: int, state: Array, previous: Array) -> tuple[Array, Array]:
        return self.scores[self.positions[position]], state

    def span_probabilities(self, spans: Spans) -> Array:
        """Here a span is one path: the ways to its first tag, its own moves, and the ways on."""
        tags = self.labels.encode(spans, len(self.scores))
        matrix, sums = self.edges.matrix, self.sums
        firsts, lasts, sentences = spans.starts, spans.ends - 1, self.sentence_of(spans.starts)
        moves = matrix[tags[:-1], tags[1:]] + self.scores[np.arange(1, len(tags)), tags[1:]]
        along = np.concatenate([[0], moves.cumsum()])
        shift = 1 - self.starts[sentences]  # from flat positions to the chain's
        through = sums.up_to((firsts + shift, tags[firsts], sentences))
        through += along[lasts] - along[firsts] - sums.log_partition[sentences]
        probabilities = np.exp(through + sums.after((lasts + shift, tags[lasts], sentences)))
        if self.labels.scheme == "iob2":  # no tag marks the end, so take away the longer spans
            inside = tags[firsts] + 1
            beyond = (spans.ends + shift, inside, sentences)
            onward = matrix[tags[lasts], inside] + self.chain.nodes[beyond] + sums.after(beyond)
            probabilities -= np.exp(through + onward)
        return np.minimum(np.maximum(probabilities, 0), 1)


class SoftmaxLattice(EmissionLattice):
    def greedy(self) -> Array:
        """Each token's best tag, legal or not."""
        return self.scores.argmax(1)


class PriorLattice(EmissionLattice):
    def __init__(self, *args: Any, prior: Array) -> None:
        """`prior` (K + 1, K + 1) is alpha times Pr(next tag | tag), and zero at the boundary."""
        super().__init__(*args)
        self.prior = prior

    def greedy(self) -> Array:
        """The report's rule, which adds probabilities and not their logarithms."""
        probabilities = np.exp(self.scores - log_sum_exp(self.scores.T)[:, None])

        def step(position: int, state: Array, _previous: Array) -> tuple[Array, Array]:
            return probabilities[self.positions[position]], state

        return self._flat(
            beam_search(step, self._first_state(), self.lengths, 1, self.prior)[0][:, 0]
        )


class HistoryLattice(ChainLattice):
    """Log probabilities (N, S, K) of each tag after each history: the structured decoder."""

    def __init__(self, *args: Any, histories: Histories) -> None:
        super().__init__(*args)
        self.histories, self.state_tags = histories, histories.tags[:, -1]

    @cached_property
    def chain(self) -> Chain:
        states, order = self.histories.tags.shape
        steps, size = self.real.shape
        nodes = np.full((1 + steps + order, states, size), IMPOSSIBLE)
        nodes[0, -1] = 0
        ended = self.state_tags == self.labels.boundary
        nodes[1:] = np.where(ended, 0, IMPOSSIBLE)[:, None]
        nodes[1 : steps + 1].transpose(0, 2, 1)[self.real] = np.where(ended, IMPOSSIBLE, 0)
        table = np.zeros((steps + order, states, self.labels.boundary + 1, size), np.float32)
        table[:steps, :, :-1] = self.scores[self.positions].transpose(0, 2, 3, 1)
        table[:, self.histories.following < 0] = IMPOSSIBLE
        edges = VaryingEdges(
            table.reshape(steps + order, -1, size), self.histories.incoming, self.histories.outgoing
        )
        return Chain(nodes, edges)

    def _step(self, position: int, state: Array, previous: Array) -> tuple[Array, Array]:
        state = self.histories.following[state, previous]
        return self.scores[self.positions[position], state], state

    def span_probabilities(self, spans: Spans) -> Array:
        # A span is its own tags, and a token after it that does not continue it.
        tags = self.labels.encode(spans, len(self.scores))
        sentences, sizes = self.sentence_of(spans.starts), spans.ends - spans.starts
        stops = ~self.labels.continues(tags[spans.ends - 1], self.state_tags[:, None])  # (S, spans)
        after = spans.ends - self.starts[sentences]
        firsts = self.lengths[sentences] - after if self.reverse else after - sizes + 1

        def allowed(offset: int, which: Array) -> Array:
            size = sizes[which]
            inside = size - offset if self.reverse else offset
            wanted = tags[spans.starts[which] + np.minimum(inside, size - 1)]
            return np.where(inside == size, stops[:, which], self.state_tags[:, None] == wanted)

        return self.chain.stretch_probabilities(sentences, firsts, firsts + sizes, allowed)


class RecurrentLattice(Lattice):
    """Projected states (N, U) for a decoder whose own state has no finite history."""

    def __init__(self, *args: Any, advance: Callable[..., list[Array]], width: int) -> None:
        """`advance(inputs, states, previous tags)` gives log probabilities and the next states."""
        super().__init__(*args)
        self.advance, self.width = advance, max(width, _CONFIDENCE_BEAM)
        self._beams: dict[int, tuple[Array, Array]] = {}

    def _first_state(self) -> Array:
        return np.zeros((1, len(self.lengths), self.scores.shape[1]), np.float32)

    def _step(self, position: int, state: Array, previous: Array) -> tuple[Array, Array]:
        inputs = np.tile(self.scores[self.positions[position]], (len(state), 1))
        scores, state = self.advance(inputs, state.reshape(inputs.shape), previous.ravel())
        return scores.reshape(*previous.shape, -1), state.reshape(*previous.shape, -1)

    def beam(self, width: int) -> tuple[Array, Array]:
        if width not in self._beams:
            self._beams[width] = super().beam(width)
        return self._beams[width]

    def n_best(self, n: int) -> tuple[Array, Array]:
        tags, scores = self.beam(max(n, self.width))
        return tags[:, :n], (scores - log_sum_exp(scores))[:n]

    def marginals(self, tags: Array) -> Array:
        """The share of the beam's weight on the sequences with each tag."""
        sequences, log_probabilities = self.n_best(self.width)
        weights = np.exp(log_probabilities).T.repeat(self.lengths, axis=0)  # (N, beam)
        return (weights * (sequences == tags[:, None])).sum(1).clip(0, 1)

    def span_probabilities(self, spans: Spans) -> Array:
        """The share of the beam's weight on the sequences that hold each span."""
        tags, log_probabilities = self.n_best(self.width)
        sizes, sentences = spans.ends - spans.starts, self.sentence_of(spans.starts)
        inside = ranges(spans.starts, sizes)
        same = tags[inside] == self.labels.encode(spans, len(tags))[inside, None]
        holds = np.logical_and.reduceat(same, starts_of(sizes))
        goes_on = self.labels.continues(tags[spans.ends - 1], tags[spans.ends % len(tags)])
        holds &= ~goes_on | (spans.ends == (self.starts + self.lengths)[sentences])[:, None]
        return (holds * np.exp(log_probabilities[:, sentences].T)).sum(1)
