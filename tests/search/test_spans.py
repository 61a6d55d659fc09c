"""The span decoder's candidates, selection and probabilities, against brute force."""

import itertools
import math

import numpy as np
import pytest
import torch

from ner_lightning.features.batch import Targets
from ner_lightning.model.span_decoder import SpanDecoder
from ner_lightning.search import spans as search
from ner_lightning.search.labels import LabelSet

OVERLAPS = [(), ("nested",), ("crossing",), ("crossing", "nested")]
MEMBERS = search.class_members([["A"], ["B"], ["A", "B"]], ["A", "B"])


def may_stand_together(places, overlaps):
    for first, second in itertools.combinations((set(range(*each)) for each in places), 2):
        kind = "nested" if first <= second or second <= first else "crossing"
        if first & second and kind not in overlaps:
            return False
    return True


@pytest.mark.parametrize("overlaps", OVERLAPS)
def test_selection_is_the_allowed_set_whose_surest_spans_are_surest(overlaps):
    every = list(itertools.combinations(range(9), 2))
    for seed in range(80):
        random = np.random.default_rng(seed)
        places = [every[i] for i in sorted(random.choice(len(every), 7, replace=False))]
        scores = random.random(7)
        sets = (own for size in range(8) for own in itertools.combinations(range(7), size))
        allowed = (own for own in sets if may_stand_together([places[i] for i in own], overlaps))
        best = max(allowed, key=lambda own: sorted(scores[list(own)], reverse=True))
        kept = search.select(*np.array(places).T, scores, overlaps)
        assert tuple(np.flatnonzero(kept)) == best


def test_candidates_pair_the_edges_of_one_sentence():
    lengths, sentence = np.array([5, 1, 6]), np.repeat(range(3), [5, 1, 6])
    for seed in range(40):
        may_start, may_end = np.random.default_rng(seed).random((2, 12)) < 0.4
        expected = [
            (first, last + 1)
            for first, last in itertools.combinations_with_replacement(range(12), 2)
            if may_start[first] and may_end[last] and sentence[first] == sentence[last]
        ]
        assert list(zip(*search.candidates(may_start, may_end, lengths), strict=True)) == expected


def test_an_entity_may_have_any_length_at_a_linear_cost():
    lengths, edges = np.array([3000]), np.zeros((2, 3000), bool)
    edges[0, 0] = edges[1, -1] = True
    assert np.concatenate(search.candidates(*edges, lengths)).tolist() == [0, 3000]
    assert len(search.candidates(*np.ones((2, 3000), bool), lengths)[0]) <= 32 * 3000


@pytest.mark.parametrize("overlaps", OVERLAPS)
def test_probabilities_and_the_best_sets(overlaps):
    random = np.random.default_rng(len(overlaps))
    scores = np.array([[0, 0, -9], [0, -9, -9], [-9, 0, -9], [-9, -9, 2], [0, 0, -9]], np.float32)
    places = [(0, 1), (0, 3), (1, 3), (4, 5)]
    logits = random.normal(0, 1.5, (4, 4))
    p = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    block = search.DecodedSpans(
        scores, np.array([4, 1]), "AB", MEMBERS, overlaps, lambda *_: [logits]
    )
    best = block.best()
    rows = [places.index(place) for place in zip(best.starts, best.ends, strict=True)]
    expected = [p[row, 1 + own] + p[row, 3] for row, own in zip(rows, best.types, strict=True)]
    assert rows
    assert block.span_probabilities(best) == pytest.approx(expected)
    covering = [sum(1 - p[i, 0] for i, (a, b) in enumerate(places) if a <= t < b) for t in range(5)]
    inside = 1 / (1 + np.exp(-scores[:, 2]))
    assert block.entity_probabilities() == pytest.approx(
        np.maximum(np.minimum(covering, 1), inside)
    )

    products = [
        math.prod(p[range(3), classes])
        for classes in itertools.product(range(4), repeat=3)
        if may_stand_together([places[i] for i in np.flatnonzero(classes)], overlaps)
    ]
    _, found = block.n_best(5)
    assert found[:, 0] == pytest.approx(sorted(products, reverse=True)[:5])
    assert found[:, 1] == pytest.approx([*sorted(p[3], reverse=True), np.nan], nan_ok=True)


def test_a_span_sees_its_own_tokens_only():
    torch.manual_seed(0)
    decoder = SpanDecoder(4, LabelSet(["A"], "bioes"), 0, 8, "relu").eval()
    tokens = decoder(torch.randn(9, 4) * 100)
    alone = decoder.classify(tokens[3:7], torch.tensor([0]), torch.tensor([4]))
    among = decoder.classify(tokens, torch.tensor([0, 3]), torch.tensor([2, 7]))
    torch.testing.assert_close(among[1:], alone)


def test_unknown_tags_leave_a_span_open_only_where_all_its_tokens_allow_the_type():
    labels = LabelSet(["A", "B"], "iob2")
    decoder = SpanDecoder(4, labels, 0, 8, "relu").eval()
    decoder.first.bias.data[:2] = 50  # every span is a candidate
    # A known A, a token that may be anything, one that may be O or B, and a known O.
    tags = np.array([[0, 1, 0, 0, 0], [1, 1, 1, 1, 1], [1, 0, 0, 1, 1], [1, 0, 0, 0, 0]], bool)
    targets = Targets(np.array([1, 0, 0, 0]), tags, np.array([[0, 1, 0]]))
    allowed = decoder.supervised(torch.zeros(4, 4), targets, np.array([4])).targets.allowed
    names = ["".join(np.array(["O", "A", "B"])[row]) for row in allowed]
    found = dict(zip(itertools.combinations(range(5), 2), names, strict=True))
    open_ones = {(0, 1): "A", (0, 2): "OA", (1, 2): "OAB", (1, 3): "OB", (2, 3): "OB"}
    assert found == dict.fromkeys(found, "O") | open_ones
