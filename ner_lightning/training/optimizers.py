"""Optimizers and learning-rate schedules."""

from collections.abc import Mapping
from typing import Any

from torch import nn, optim

_PRETRAINED = "network.transformer."


def build_optimizer(module: nn.Module, settings: Mapping[str, Any], fused: bool) -> optim.Optimizer:
    trained = [(name, p) for name, p in module.named_parameters() if p.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [p for name, p in trained if not name.startswith(_PRETRAINED)]}
    ]
    if pretrained := [p for name, p in trained if name.startswith(_PRETRAINED)]:
        groups.append({"params": pretrained, "lr": settings["transformer_lr"]})
    common = {"lr": settings["lr"], "weight_decay": settings["weight_decay"]}
    match settings["name"]:
        case "sgd":
            return optim.SGD(groups, momentum=settings["momentum"], fused=fused, **common)
        case "adagrad":
            return optim.Adagrad(groups, **common)
        case "rmsprop":
            return optim.RMSprop(groups, **common)
        case "adam":
            return optim.Adam(groups, fused=fused, **common)
        case _:
            return optim.AdamW(groups, fused=fused, **common)


def rate_factor(settings: Mapping[str, Any], steps: int, step: int) -> float:
    """The share of the learning rate that applies at one of `steps` steps."""
    match settings["schedule"]:
        case "constant":
            return 1.0
        case "step":  # the report's: a third from half-way, a ninth from three quarters
            return 1 / 9 if step >= 0.75 * steps else 1 / 3 if step >= 0.5 * steps else 1.0
        case _:
            warm = max(1.0, settings["warmup"] * steps)
            return float(max(0, min((step + 1) / warm, (steps - step) / max(steps - warm + 1, 1))))
