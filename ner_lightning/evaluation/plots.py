"""Plots, as PNG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Epochs = Sequence[Mapping[str, Any]]
Points = Mapping[float, Sequence[float]]  # the values of several seeds at each x

_PANELS = {"train_loss": "Train loss", "dev_loss": "Dev loss", "dev_f1": "Dev F1"}


def plot_run(epochs: Epochs) -> bytes:
    """One run's losses and F1. Fixed margins: laying them out would double the time."""
    figure = Figure((9, 3.4))
    figure.subplots_adjust(0.08, 0.15, 0.98, 0.9, 0.25)
    losses, f1 = figure.subplots(1, 2)
    for style, (key, name) in enumerate(_PANELS.items()):
        _line(f1 if key == "dev_f1" else losses, _by_epoch([epochs], key), name, style)
    losses.legend(frameon=False)
    _epoch_axes(losses, "Loss", "nats per token")
    _epoch_axes(f1, "Dev F1", "%")
    return _png(figure)


def plot_curves(groups: Mapping[str, Sequence[Epochs]]) -> bytes:
    """Each group's mean by epoch, in a band from its lowest seed to its highest."""
    figure = Figure((12, 3.8 + 0.12 * len(groups)), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
        curves = [_by_epoch(runs, key) for runs in groups.values()]
        for style, (name, points) in enumerate(zip(groups, curves, strict=True)):
            _line(axes, points, name, style)
        _epoch_axes(axes, title, "%" if key == "dev_f1" else "nats per token")
        if key != "dev_f1":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "235" else "")
    _legend(figure, axes, list(groups))
    return _png(figure)


def plot_sweep(setting: str, lines: Mapping[str, Points], score: str) -> bytes:
    """A score, such as "Dev F1", against a swept number."""
    figure = Figure((6.5, 3.8 + 0.12 * len(lines)), layout="constrained")
    axes = figure.subplots()
    for style, (name, points) in enumerate(lines.items()):
        _line(axes, points, name, style)
    values = sorted({x for points in lines.values() for x in points})
    positive = [x for x in values if x > 0]
    if len(positive) > 1 and positive[-1] / positive[0] >= 30:
        axes.set_xscale("symlog", linthresh=positive[0], linscale=0.5)
    if len(values) <= 10:
        axes.set_xticks(values, [f"{x:g}" for x in values])
    axes.set_xlabel(setting, parse_math=False)
    axes.set_ylabel(f"{score}, %")
    axes.grid(alpha=0.3)
    if len(lines) > 1:
        _legend(figure, axes, list(lines))
    return _png(figure)


def _by_epoch(runs: Sequence[Epochs], key: str) -> Points:
    points: dict[float, list[float]] = {}
    for epoch in (epoch for epochs in runs for epoch in epochs if key in epoch):
        points.setdefault(epoch["epoch"], []).append(epoch[key] * (100 if key == "dev_f1" else 1))
    return points


def _line(axes: Axes, points: Points, name: str, style: int) -> None:
    xs, colour = sorted(points), colormaps["tab10"](style % 10)
    dashes = ("-", "--", ":", "-.")[style // 10 % 4]
    axes.plot(xs, [np.mean(points[x]) for x in xs], dashes, marker=".", color=colour, label=name)
    if any(len(values) > 1 for values in points.values()):
        low, high = ([pick(points[x]) for x in xs] for pick in (min, max))
        axes.fill_between(xs, low, high, color=colour, alpha=0.2, linewidth=0)


def _epoch_axes(axes: Axes, title: str, unit: str) -> None:
    axes.set(title=title, xlabel="Epoch", ylabel=unit)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.grid(alpha=0.3)


def _legend(figure: Figure, axes: Axes, names: list[str]) -> None:
    columns = max(1, min(len(names), int(figure.get_figwidth() * 11) // (8 + max(map(len, names)))))
    legend = figure.legend(
        axes.lines, names, loc="outside lower center", ncols=columns, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a $ in a run's name is not a formula


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
