"""Training two independent layers at once on a CPU, each on a thread of its own.

A small recurrent layer's steps are too short to share among cores, which then spend their time
waiting for each other. Its two directions need meet only twice in a training step.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

T = TypeVar("T")


def side_by_side(
    helper: Executor, layers: Sequence[nn.Module], inputs: Tensor, lengths: Tensor | None
) -> tuple[Tensor, ...]:
    """Each of two layers' `layer(inputs, lengths)`; the second runs on `helper`."""
    parameters = [parameter for layer in layers for parameter in layer.parameters()]
    return _SideBySide.apply(helper, layers, lengths, inputs, *parameters)


def _both(helper: Executor, work: Callable[[int], T]) -> tuple[T, T]:
    second = helper.submit(work, 1)
    return work(0), second.result()


class _SideBySide(torch.autograd.Function):
    """Autograd would run both backward passes on one thread, so each keeps a graph of its own."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> tuple[Tensor, ...]:
        ctx.helper, ctx.layers, lengths, inputs, *_ = arguments
        ctx.inputs = inputs.detach().requires_grad_()
        dtype, mixed = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

        def run(side: int) -> Tensor:
            with torch.enable_grad(), torch.autocast("cpu", dtype, mixed):  # both are per thread
                return ctx.layers[side](ctx.inputs, lengths)

        ctx.outputs = _both(ctx.helper, run)
        return tuple(output.detach() for output in ctx.outputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        def run(side: int) -> tuple[Tensor, ...]:
            wanted = [ctx.inputs, *ctx.layers[side].parameters()]
            return torch.autograd.grad(ctx.outputs[side], wanted, outer[side])

        first, second = _both(ctx.helper, run)
        return None, None, None, first[0] + second[0], *first[1:], *second[1:]
