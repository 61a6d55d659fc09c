"""Every search and probability, for every decoder, against scoring each sequence in turn."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from ner_lightning.errors import NerError
from ner_lightning.features.batch import Targets
from ner_lightning.model.decoders import Decoder
from ner_lightning.model.objectives import SoftmaxMargin, Step
from ner_lightning.search.decoding import TagDecoding, legal_edges
from ner_lightning.search.edges import IMPOSSIBLE
from ner_lightning.search.histories import Histories
from ner_lightning.search.labels import LabelSet, Spans
from ner_lightning.search.lattice import EmissionLattice
from ner_lightning.search.scaled import ScaledSums
from ner_lightning.settings.model import DecoderSettings, SearchSettings
from ner_lightning.text.schemes import from_tags, to_tags

DECODERS = {
    "softmax": ("SoftmaxDecoder", {}),
    "crf": ("CRFDecoder", {}),
    "prior": ("PriorDecoder", {"alpha": 0}),
    "recurrent": ("RecurrentDecoder", {"tag_size": 3}),
} | {
    f"structured-{order}-{way}": (
        "StructuredDecoder",
        {"tag_size": 3, "order": order, "direction": way},
    )
    for order in (1, 2, 3)
    for way in ("forward", "backward")
}
LENGTHS = np.array([4, 1, 3, 2])
WIDE = 400  # more than there are legal sequences


def build(name, labels, input_size=5, hidden_layers=1, **changes):
    class_name, options = DECODERS[name]
    settings = DecoderSettings(
        name, class_name, options | changes, labels.scheme, hidden_layers, 6, "tanh"
    )
    return Decoder.build(settings, "decoder", input_size=input_size, labels=labels)


class Case:
    def __init__(self, name, scheme, seed=0, scale=1.0):
        torch.manual_seed(seed)
        self.labels = LabelSet(["A", "B"], scheme)
        self.decoder = build(name, self.labels).double()
        for parameter in self.decoder.parameters():
            parameter.data.normal_(0, scale)
        self.states = torch.randn(LENGTHS.sum(), 5, dtype=torch.float64)
        self.slices = [
            slice(end - n, end) for n, end in zip(LENGTHS, LENGTHS.cumsum(), strict=True)
        ]

    def lattice(self):
        def run(stage, *arrays):
            tensors = [
                torch.tensor(a, dtype=torch.float64 if a.dtype.kind == "f" else None)
                for a in arrays
            ]
            with torch.no_grad():
                result = (
                    self.decoder.advance(*tensors)
                    if stage == "advance"
                    else [self.decoder(*tensors)]
                )
            return [each.numpy() for each in result]

        table = self.decoder.transitions()
        transitions = None if table is None else table.detach().numpy()
        decoding = TagDecoding(
            self.labels, self.decoder.lattice, SearchSettings("beam", WIDE), transitions, run
        )
        return decoding.lattice(self.states.numpy(), LENGTHS)

    def loss(self, objective, tags, allowed=None):
        batch = SimpleNamespace(targets=Targets(np.array(tags), allowed), lengths=LENGTHS)
        return objective(Step(SimpleNamespace(decoder=self.decoder), batch, self.states))

    def legal(self, length):
        """Legal means that writing a sequence's spans gives the sequence back."""
        for path in itertools.product(range(len(self.labels.tags)), repeat=length):
            tags = [self.labels.tags[tag] for tag in path]
            if to_tags(from_tags(tags), length, self.labels.scheme) == tags:
                yield path

    def scored(self, where):
        """Each legal sequence of a sentence with its score, by the route that training takes."""
        length = where.stop - where.start
        paths = np.array(list(self.legal(length)))
        states, tags = self.states[where].repeat(len(paths), 1), paths.ravel()
        scores = self.decoder.teacher_forced(states, tags, np.full(len(paths), length))
        if self.decoder.lattice.kind != "crf":
            scores = scores.log_softmax(1)
        total = scores[np.arange(len(tags)), tags].view(-1, length).sum(1)
        if self.decoder.lattice.kind == "crf":
            framed = np.pad(paths, ((0, 0), (1, 1)), constant_values=self.labels.boundary)
            total = total + self.decoder.transitions()[framed[:, :-1], framed[:, 1:]].sum(1)
        return paths, total


every_decoder = pytest.mark.parametrize("name", [name for name in DECODERS if name != "prior"])
both_schemes = pytest.mark.parametrize("scheme", ["iob2", "bioes"])


@every_decoder
@both_schemes
def test_searches_and_probabilities(name, scheme):
    for seed in range(2):
        case = Case(name, scheme, seed)
        lattice = case.lattice()
        beam, (n_best, log_probabilities) = lattice.beam(WIDE)[0][:, 0], lattice.n_best(5)
        found = [beam] if name == "recurrent" else [beam, lattice.viterbi()]
        for i, where in enumerate(case.slices):
            paths, scores = case.scored(where)
            exact = scores.log_softmax(0).detach().numpy()
            order = np.argsort(-exact)[:5]
            for tags in found:
                assert tags[where].tolist() == paths[order[0]].tolist()
            assert n_best[where].T[: len(order)].tolist() == paths[order].tolist()
            np.testing.assert_allclose(log_probabilities[: len(order), i], exact[order], atol=1e-4)
            assert (log_probabilities[len(order) :, i] < IMPOSSIBLE / 2).all()

            by_span = {}
            for path, probability in zip(paths, np.exp(exact), strict=True):
                for span in from_tags(case.labels.tags[tag] for tag in path):
                    by_span[span] = by_span.get(span, 0) + probability
            for (start, end, label), probability in by_span.items():
                row = [[where.start + start], [where.start + end], ["AB".index(label)]]
                got = lattice.span_probabilities(Spans(*np.array(row)))
                assert got[0] == pytest.approx(probability, abs=1e-4)


@every_decoder
def test_several_spans_at_once_equal_one_at_a_time(name):
    lattice = Case(name, "iob2").lattice()
    spans = Spans(np.array([0, 3, 4, 5, 8]), np.array([3, 4, 5, 7, 10]), np.array([0, 0, 1, 1, 0]))
    alone = [lattice.span_probabilities(Spans(*(c[[i]] for c in spans)))[0] for i in range(5)]
    np.testing.assert_allclose(lattice.span_probabilities(spans), alone)


@both_schemes
@pytest.mark.parametrize("scale", [1, 6, 12, 300], ids=["mild", "large", "larger", "huge"])
@pytest.mark.parametrize("costs", [(0, 0), (0.7, 2)], ids=["cross-entropy", "margin"])
def test_crf_loss_and_its_gradient(scheme, scale, costs):
    case = Case("crf", scheme, scale=scale)
    expected, gold = 0, []
    for where in case.slices:
        paths, scores = case.scored(where)
        chosen = len(paths) * 2 // 3
        wrong = paths != paths[chosen]
        cost = torch.tensor((wrong * (costs[0] + costs[1] * (paths == 0))).sum(1))
        expected = expected + (scores + cost).logsumexp(0) - scores[chosen]
        gold += paths[chosen].tolist()
    loss = case.loss(SoftmaxMargin(*costs), gold)
    torch.testing.assert_close(loss, expected, rtol=1e-6, atol=1e-5)
    parameters = list(case.decoder.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(loss, parameters),
        torch.autograd.grad(expected, parameters),
        rtol=1e-5,
        atol=1e-4,
    )


@both_schemes
@pytest.mark.parametrize("name", ["crf", "softmax"])
@pytest.mark.parametrize("scale", [1, 12, 300], ids=["mild", "large", "huge"])
@pytest.mark.parametrize("costs", [(0, 0), (0.7, 2)], ids=["cross-entropy", "margin"])
def test_the_partial_likelihood_and_its_gradient(name, scheme, scale, costs):
    case, random = Case(name, scheme, scale=scale), np.random.default_rng(0)
    allowed = random.random((LENGTHS.sum(), len(case.labels.tags))) < 0.4
    allowed[::3], expected = True, 0
    for where in case.slices:
        paths, scores = case.scored(where)
        steps = np.arange(where.start, where.stop)
        allowed[steps, paths[len(paths) // 2]] = True
        if name == "softmax":  # it is normalised over all sequences, legal or not
            paths = np.array(list(itertools.product(range(allowed.shape[1]), repeat=len(steps))))
            scores = case.decoder(case.states)[steps, paths].sum(1)
        wrong = ~allowed[steps, paths]
        cost = torch.tensor((wrong * (costs[0] + costs[1] * (paths == 0))).sum(1))
        expected = expected + (scores + cost).logsumexp(0) - scores[~wrong.any(1)].logsumexp(0)
    loss = case.loss(SoftmaxMargin(*costs), np.zeros(len(allowed), int), allowed)
    torch.testing.assert_close(loss.double(), expected, rtol=1e-5, atol=1e-4)
    ours, exact = (
        torch.autograd.grad(each, list(case.decoder.parameters())) for each in (loss, expected)
    )
    torch.testing.assert_close(ours, exact, rtol=1e-3, atol=1e-3 * scale)


def test_softmax_margin_for_each_token():
    case = Case("softmax", "iob2")
    gold = np.arange(LENGTHS.sum()) % 5
    scores = case.decoder(case.states)
    expected = 0
    for row, wanted in zip(scores.tolist(), gold, strict=True):
        costs = [0 if tag == wanted else 2.5 if tag == 0 else 0.5 for tag in range(5)]
        expected += np.log(np.exp(np.add(row, costs)).sum()) - row[wanted]
    loss = case.loss(SoftmaxMargin(0.5, 2), gold)
    assert loss.item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("name", ["softmax", "crf"])
def test_huge_scores_over_500_tokens_give_a_finite_loss(name, dtype):
    decoder = Case(name, "bioes").decoder.float()
    scores = (1e4 * torch.randn(500, 9)).to(dtype).requires_grad_()
    loss = decoder.negative_log_likelihood(scores, Targets(np.zeros(500, int)), np.array([500]))
    loss.backward()
    assert 0 <= loss.item() < np.inf
    assert scores.grad.isfinite().all()
    assert scores.grad.abs().max() <= 1.001


@pytest.mark.parametrize(("scheme", "favoured"), [("iob2", "I-A"), ("bioes", "B-A")])
def test_scores_that_favour_an_illegal_sequence(scheme, favoured):
    case = Case("softmax", scheme)
    case.decoder.rest[-1].bias.data[case.labels.tags.index(favoured)] = 1000
    lattice = case.lattice()
    assert set(lattice.greedy()) == {case.labels.tags.index(favoured)}
    for tags in (lattice.viterbi(), lattice.beam(1)[0][:, 0], lattice.beam(3)[0][:, 0]):
        for where in case.slices:
            assert tuple(tags[where]) in set(case.legal(len(tags[where])))


def test_prior_at_zero_is_greedy_softmax():
    case = Case("prior", "iob2")
    case.decoder.count(np.array([1, 2, 0, 0]), np.array([4]))
    assert case.lattice().greedy().tolist() == case.decoder(case.states).argmax(1).tolist()


@pytest.mark.parametrize(("alpha", "expected"), [(0.1, [1, 0, 0]), (0.5, [1, 2, 0])])
def test_prior_on_a_worked_example(alpha, expected):
    labels = LabelSet(["A"], "iob2")  # O, B-A, I-A
    decoder = build("prior", labels, input_size=1, hidden_layers=0, alpha=alpha)
    # After B: I three times, O once. After I: O twice. No count crosses a sentence's end.
    decoder.count(np.array([1, 2, 0, 1, 2, 0, 1, 2, 1, 0]), np.array([3, 3, 2, 2]))
    assert decoder.prior[:3, :3].tolist() == [[0, 0, 0], [0.25, 0, 0.75], [1, 0, 0]]
    # Second token: O has 0.5 + alpha / 4 against I's 0.4 + 3 alpha / 4, so I wins from 0.2 up.
    probabilities = np.array([[0.3, 0.4, 0.3], [0.5, 0.1, 0.4], [0.4, 0.3, 0.3]])
    decoding = TagDecoding(
        labels,
        decoder.lattice,
        SearchSettings("greedy", 1),
        decoder.prior.numpy(),
        lambda _, x: [x],
    )
    assert decoding.lattice(np.log(probabilities), np.array([3])).greedy().tolist() == expected


def test_only_legal_histories_are_states_and_too_many_are_refused():
    legal = LabelSet(list("ABCD"), "bioes").legal
    assert len(Histories(legal, 3).tags) < 18**3 / 6
    with pytest.raises(NerError, match="lower the order"):
        Histories(legal, 50)


@pytest.mark.parametrize("scale", [0.1, 3, 15])
def test_rescaled_products_equal_log_space_over_a_long_sentence(scale):
    random, labels = np.random.default_rng(0), LabelSet(["A", "B"], "bioes")
    edges = legal_edges(labels, random.normal(size=labels.legal.shape))
    scores = random.normal(0, scale, (700, 9))
    lattice = EmissionLattice(scores, np.array([400, 300]), labels, edges)
    assert isinstance(lattice.sums, ScaledSums)
    np.testing.assert_allclose(lattice.sums.log_partition, lattice.chain.log_partition)
    np.testing.assert_allclose(lattice.sums.marginals(), lattice.chain.marginals(), atol=1e-9)
