"""What exists only to make a CPU train faster. It computes in bfloat16 where that is native, so
results differ from full precision's by rounding, and from one kind of processor to another.

`round_block` and `Linear` act in bfloat16 alone. There oneDNN compiles, and keeps, a kernel for
every new tensor shape, which would cost half of each step. So they pad to a few fixed sizes.
`python -m benchmarks.cpu_tricks` measures the gains.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from ner_lightning.features.arrays import Array

_SMALL_PRODUCT = 10_000_000  # multiplications
_SMALL_BATCH = 300  # tokens


def best_precision() -> str:
    """bfloat16 on a CPU that computes it natively; elsewhere it is slower than full precision."""
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def auto_threads(tokens_per_batch: float, large_model: bool) -> int:
    """Threads with too little to do only wait for each other, most of all on a busy machine."""
    cores = torch.get_num_threads()  # or the share that a launcher has given this process
    if large_model:
        return cores
    return min(cores, 4) if tokens_per_batch > _SMALL_BATCH else 1


@contextmanager
def training_threads(threads: int) -> Iterator[None]:
    """Give torch its threads and NumPy one, and put both back afterwards. NumPy's own threads
    would spin beside torch's after each of the CRF's matrix products."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with ThreadpoolController().select(prefix="libscipy_openblas").limit(limits=1):
            yield
    finally:
        torch.set_num_threads(before)


def in_bfloat16(inputs: Tensor) -> bool:
    return inputs.is_cpu and torch.is_autocast_enabled("cpu")


def round_block(positions: Array, real: Array) -> tuple[Array, Array]:
    """Pad a block (T, B) to multiples of four."""
    steps, size = real.shape
    extra = ((0, -steps % 4), (0, -size % 4 if size > 2 else 0))
    return np.pad(positions, extra), np.pad(real, extra)


class Linear(nn.Linear):
    """Pads a large product to one of a few sizes, and leaves a small one in full precision."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not in_bfloat16(inputs):
            return super().forward(inputs)
        rows = inputs.flatten(0, -2)
        if len(rows) * self.weight.numel() < _SMALL_PRODUCT:
            with torch.autocast("cpu", enabled=False):
                return super().forward(inputs.float())
        padding = -len(rows) % (1 << max(len(rows).bit_length() - 3, 0))
        outputs = super().forward(nn.functional.pad(rows, (0, 0, 0, padding)))
        return outputs[: len(rows)].unflatten(0, inputs.shape[:-1])
