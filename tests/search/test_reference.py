"""The textbook algorithms against brute force, and the quick ones against the textbook's."""

import itertools

import numpy as np
import pytest

from ner_lightning.search import reference
from ner_lightning.search.decoding import legal_edges
from ner_lightning.search.labels import LabelSet
from ner_lightning.search.lattice import EmissionLattice


@pytest.mark.parametrize("length", [1, 2, 5])
def test_the_reference_agrees_with_scoring_every_sequence(length):
    random = np.random.default_rng(length)
    emissions, transitions = random.normal(size=(length, 3)), random.normal(size=(4, 4))
    scores = {
        tags: emissions[range(length), tags].sum() + transitions[[3, *tags], [*tags, 3]].sum()
        for tags in itertools.product(range(3), repeat=length)
    }
    assert tuple(reference.viterbi(emissions, transitions)) == max(scores, key=scores.get)
    total = np.logaddexp.reduce(list(scores.values()))
    assert reference.forward(emissions, transitions) == pytest.approx(total)


@pytest.mark.parametrize("scheme", ["iob2", "bioes"])
@pytest.mark.parametrize("types", [2, 30])
def test_blocks_of_long_sentences_agree_with_the_reference(scheme, types):
    random, labels = np.random.default_rng(types), LabelSet(list(map(str, range(types))), scheme)
    lengths = np.array([60, 31, 7, 1])
    emissions = random.normal(0, 3, (lengths.sum(), len(labels.tags)))
    edges = legal_edges(labels, random.normal(size=labels.legal.shape))
    lattice = EmissionLattice(emissions, lengths, labels, edges)
    sentences = np.split(emissions, lengths.cumsum()[:-1])
    best = [tag for each in sentences for tag in reference.viterbi(each, edges.matrix)]
    assert lattice.viterbi().tolist() == best
    totals = [reference.forward(each, edges.matrix) for each in sentences]
    assert lattice.sums.log_partition == pytest.approx(totals)
