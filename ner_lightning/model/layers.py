"""Small pieces that the network's parts share."""

import inspect
from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from ner_lightning.errors import bad_choice

NONLINEARITIES = {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}


class Part(nn.Module):
    """A part that a config group chooses by class name.

    Only subclasses can be named, so a saved model's settings cannot make us run other code.
    """

    @classmethod
    def choices(cls) -> dict[str, type[Self]]:
        found = {}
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
    """Dropout that gets four mask entries from each random number; drawing them is its cost."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return inputs
        size = inputs.numel()
        draws = torch.empty(size // 4 + 1, dtype=torch.int64, device=inputs.device)
        draws = draws.random_(-(2**63), None).view(torch.int16)[:size].view(inputs.shape)
        keep = draws >= int(self.rate * 2**16) - 2**15
        return inputs * keep.to(inputs.dtype).mul_(1 / (1 - self.rate))


def feedforward(sizes: list[int], nonlinearity: str) -> nn.Sequential:
    """A linear map and the nonlinearity from each size to the next."""
    layers: list[nn.Module] = []
    for inputs, outputs in zip(sizes, sizes[1:], strict=False):  # noqa: RUF007
        layers += [nn.Linear(inputs, outputs), NONLINEARITIES[nonlinearity]()]
    return nn.Sequential(*layers)
