"""The span decoder's loss on sentences that a list of names has labelled.

A match is an entity. Any other span is probably none, but may be a name that the list lacks. So
its loss is a small weight times its probability of being an entity. Unlike cross-entropy, that
hardly pulls on a span of which the model is sure (Ghosh, Kumar and Sastry 2017).
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ner_lightning.features.arrays import Array
from ner_lightning.search.spans import ENDS, INSIDE

# The weights of what is doubtful; a span that cuts through a match is surely none, and weighs 1.
_UNMATCHED = 0.005
_AROUND_A_MATCH = 0.03  # as "cancer cells" is around "cells"
_UNMATCHED_TOKEN = 0.05  # that it starts no entity, ends none, and lies in none


def token_loss(logits: Tensor, wanted: Array, weights: Array) -> Tensor:
    """Of each token's own `logits` (N, 3). `weights` (N,) are 0 in gold sentences."""
    weights = np.where(wanted[:, INSIDE], weights, _UNMATCHED_TOKEN * weights)
    is_wanted = torch.as_tensor(wanted, device=logits.device)
    losses = torch.where(is_wanted, -logsigmoid(logits), logits.sigmoid())
    return (losses.sum(1) * torch.as_tensor(weights).to(losses)).sum()


def span_loss(
    logits: Tensor, spans: Array, wanted: Array, weights: Array, unknown: Array
) -> Tensor:
    """Of the `logits` (C, K) of `spans` (3, C), each a start, an end and a class. A token that is
    neither in a match nor `unknown` (N,) lies in a phrase that the list calls no entity."""
    starts, ends, classes = spans

    def covers(flags: Array) -> Array:
        sums = np.pad(flags.cumsum(), (1, 0))
        return sums[ends] > sums[starts]

    is_within = np.pad(wanted[:, INSIDE] & ~wanted[:, ENDS], (1, 0))  # of each gap between tokens
    is_refused = ~covers(unknown | wanted[:, INSIDE])
    is_sure = is_within[starts] | is_within[ends] | is_refused
    doubtful = np.where(covers(wanted[:, INSIDE]), _AROUND_A_MATCH, _UNMATCHED)
    doubtful *= np.maximum(weights[starts], weights[ends - 1])
    own_weights = np.where(classes > 0, weights[starts], np.where(is_sure, 1, doubtful))

    index = torch.as_tensor(classes, device=logits.device)
    log_likelihoods = logits.float().log_softmax(1).gather(1, index[:, None])[:, 0]
    is_listed = torch.as_tensor((classes > 0) | is_refused, device=logits.device)
    losses = torch.where(is_listed, -log_likelihoods, 1 - log_likelihoods.exp())
    return (losses * torch.as_tensor(own_weights).to(losses)).sum()
