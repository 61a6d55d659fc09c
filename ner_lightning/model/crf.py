"""The CRF's negative log-likelihood, with the chain's marginals as its gradient."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ner_lightning.features.arrays import Array, ranges, similar_lengths, starts_of
from ner_lightning.search.decoding import legal_edges
from ner_lightning.search.labels import LabelSet
from ner_lightning.search.lattice import EmissionLattice


class CRFLoss(torch.autograd.Function):
    """Summed over sentences, over legal sequences only. It runs on the host in double
    precision, whatever the network's device and precision."""

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, transitions: Tensor, tags: Array, lengths: Array, labels: LabelSet
    ) -> Tensor:
        """Scores (N, K), transitions (K + 1, K + 1) and gold tags (N,)."""
        emissions = scores.detach().cpu().double().numpy()
        edges = legal_edges(labels.legal, transitions.detach().cpu().numpy())
        starts, tokens = starts_of(lengths), np.arange(len(tags))
        path = np.append(np.insert(tags, starts, labels.boundary), labels.boundary)
        loss = -emissions[tokens, tags].sum() - edges.matrix[path[:-1], path[1:]].sum()

        marginals, counts = np.zeros_like(emissions), np.zeros_like(edges.matrix)
        for block in similar_lengths(lengths, max_tokens=20_000, max_padding=1500):
            positions = ranges(starts[block], lengths[block])
            lattice = EmissionLattice(emissions[positions], lengths[block], labels, edges)
            loss += lattice.chain.log_partition.sum()
            if any(ctx.needs_input_grad):
                padded = lattice.chain.marginals()[1:-1, :-1].transpose(2, 0, 1)
                marginals[positions] = padded[lattice.real.T]
                counts += lattice.chain.edge_counts()
        marginals[tokens, tags] -= 1
        moves = path[:-1] * len(counts) + path[1:]
        counts -= np.bincount(moves, minlength=counts.size).reshape(counts.shape)
        counts[-1, -1] = 0  # padding
        ctx.save_for_backward(scores.new_tensor(marginals), transitions.new_tensor(counts))
        return transitions.new_tensor(np.maximum(loss, 0))  # rounding can dip below zero

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        by_scores, by_transitions = ctx.saved_tensors
        return outer[0] * by_scores, outer[0] * by_transitions, None, None, None
