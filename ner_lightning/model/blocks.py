"""Running a module that needs padded sentences over a batch's flat tokens."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ner_lightning.features.arrays import Array, pad_positions, similar_lengths, starts_of

# Padding that costs about as much as one more call of a recurrent layer.
_MAX_PADDING = 250
_MAX_TOKENS = 20_000


def map_blocks(
    module: Callable[[Tensor, Tensor | None], Tensor], inputs: Tensor, lengths: Array
) -> Tensor:
    """(N, D) to (N, H) through `module(padded (T, B, D), lengths (B,) or None if all equal)`."""
    starts, device = starts_of(lengths), inputs.device
    outputs, done = [], 0
    origins = np.empty(len(inputs), np.int64)
    for block in similar_lengths(lengths, _MAX_TOKENS, _MAX_PADDING):
        positions, real = pad_positions(starts[block], lengths[block])
        padded = inputs.index_select(0, torch.as_tensor(positions.ravel(), device=device))
        own = None if real.all() else torch.as_tensor(lengths[block], device=device)
        outputs.append(module(padded.view(*real.shape, -1), own).flatten(0, 1))
        origins[positions[real]] = done + np.flatnonzero(real)
        done += real.size
    joined = outputs[0] if len(outputs) == 1 else torch.cat(outputs)
    return joined.index_select(0, torch.as_tensor(origins, device=device))
