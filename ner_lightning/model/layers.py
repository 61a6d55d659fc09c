"""Small pieces that the network's parts share."""

import inspect
from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from ner_lightning.errors import bad_choice

NONLINEARITIES = {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}
_SMALL_PRODUCT = 10_000_000  # multiplications


class Part(nn.Module):
    """A part that a config group chooses by class name.

    Only subclasses can be named, so a saved model's settings cannot make us run other code.
    """

    @classmethod
    def choices(cls) -> dict[str, type[Self]]:
        found: dict[str, type[Self]] = {}
        for subclass in cls.__subclasses__():
            found |= {subclass.__name__: subclass, **subclass.choices()}
        return found

    @classmethod
    def build(cls, settings: Mapping[str, Any], **context: Any) -> Self:
        """Make `settings["class"]` from the settings that its constructor names."""
        choices = cls.choices()
        if settings["class"] not in choices:
            raise bad_choice(f"{cls.__name__.lower()}.class", settings["class"], choices)
        chosen = choices[settings["class"]]
        wanted = inspect.signature(chosen).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
        given = {**settings, **context}
        return chosen(**{key: value for key, value in given.items() if takes_all or key in wanted})


class Dropout(nn.Module):
    """Dropout that gets eight mask entries from each random number; drawing them is its cost.
    The rate is rounded to a 256th."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.p = rate  # named as torch names it, since hub models read it
        self.level = min(round(rate * 256), 255)

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.level):
            return inputs
        size = inputs.numel()
        draws = torch.empty(size // 8 + 1, dtype=torch.int64, device=inputs.device)
        draws = draws.random_(-(2**63), None).view(torch.uint8)[:size].view(inputs.shape)
        return inputs * draws.ge_(self.level).to(inputs.dtype) * (256 / (256 - self.level))


class Linear(nn.Linear):
    """In mixed precision a CPU compiles, and keeps, a kernel for every new shape. So a large
    product is padded to one of few sizes, and a small one stays in full precision."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not (inputs.is_cpu and torch.is_autocast_enabled("cpu")):
            return super().forward(inputs)
        rows = inputs.flatten(0, -2)
        if len(rows) * self.weight.numel() < _SMALL_PRODUCT:
            with torch.autocast("cpu", enabled=False):
                return super().forward(inputs.float())
        padding = -len(rows) % (1 << max(len(rows).bit_length() - 3, 0))
        outputs = super().forward(nn.functional.pad(rows, (0, 0, 0, padding)))
        return outputs[: len(rows)].unflatten(0, inputs.shape[:-1])


def feedforward(sizes: list[int], nonlinearity: str) -> nn.Sequential:
    """A linear map and the nonlinearity from each size to the next."""
    layers: list[nn.Module] = []
    for inputs, outputs in zip(sizes, sizes[1:], strict=False):  # noqa: RUF007
        layers += [Linear(inputs, outputs), NONLINEARITIES[nonlinearity]()]
    return nn.Sequential(*layers)
