"""A comparison's table on the terminal, and its report in a folder."""

import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from ner_lightning.atomic import write_file
from ner_lightning.evaluation import score_tables
from ner_lightning.evaluation.plots import plot_curves, plot_sweep
from ner_lightning.evaluation.tables import as_csv, as_markdown, as_text
from ner_lightning.experiments.comparison import Comparison
from ner_lightning.pages import render
from ner_lightning.storage.run import RunFolder
from ner_lightning.text.display import printable

_WIDTH = 100
# The columns that a terminal can do without, the least needed first. The report has them all.
_OPTIONAL = (
    *("training", "parameters", "dev accuracy", "dev precision", "dev recall"),
    *("test F1 interval", "dev F1 interval"),
)


def compare_and_report(
    runs: Sequence[RunFolder], folder: Path, baseline: str | None = None
) -> None:
    comparison = Comparison.of(runs, baseline)
    rows, notes = comparison.table(), comparison.notes()
    tables = "\n\n".join(map(_for_terminal, _by_split(rows)))
    print(tables, *map(printable, notes), sep="\n", flush=True)

    plots = {}
    curves = {
        group.name: [run.metrics["epochs"] for run in group.runs] for group in comparison.groups
    }
    if any(map(any, curves.values())):
        plots["Curves by epoch"] = plot_curves(curves)
        write_file(folder / "curves.png", plots["Curves by epoch"])
    score = f"{comparison.ranked_by.title()} F1"
    for setting, lines in comparison.sweeps().items():
        plots[f"{score} against {setting}"] = png = plot_sweep(setting, lines, score)
        write_file(folder / "f1_by_{}.png".format(re.sub(r"\W", "_", setting)), png)
    analyses, types = [], dict[str, object]()
    for group in comparison.groups:
        split = "dev" if group.data("dev") else "test"
        runs = sorted(group.runs, key=lambda run: run.metrics[split]["f1"])
        median = runs[len(runs) // 2]
        scores, shown = median.metrics[split], f"{median.path.name}, on {split}"
        analyses.append((group.name, shown, score_tables.tables(scores), scores["errors"]["worst"]))
        types |= scores["types"]
    page = render(
        "comparison.html", list(types), rows=rows, notes=notes, plots=plots, analyses=analyses
    )
    write_file(folder / "table.md", as_markdown(rows))
    write_file(folder / "table.csv", as_csv(comparison.numbers()))
    write_file(folder / "report.html", "".join(page))
    print(f"Report: {folder / 'report.html'}", file=sys.stderr)


def _by_split(rows: list[list[str]]) -> list[list[list[str]]]:
    """Two columns of differences are too wide for a terminal, so test gets its own table."""
    if not rows[0][-2].endswith("against baseline"):
        return [rows]
    test = [i for i, name in enumerate(rows[0]) if name.startswith("test ")]
    return [[row[:-1] for row in rows], [[row[i] for i in (0, *test)] for row in rows]]


def _for_terminal(rows: list[list[str]]) -> str:
    """Leave out columns until the table fits. If it still does not, wrap the groups' names."""

    def excess() -> int:
        return max(map(len, as_text(rows, last_is_text=True).splitlines())) - _WIDTH

    for name in _OPTIONAL:
        if excess() > 0 and name in rows[0]:
            column = rows[0].index(name)
            rows = [row[:column] + row[column + 1 :] for row in rows]
    room = max(len(printable(row[0])) for row in rows) - excess()
    wrapped = []
    for name, *cells in rows:
        first, *rest = textwrap.wrap(printable(name), room, subsequent_indent=" ")
        wrapped += [[first, *cells], *([line, *[""] * len(cells)] for line in rest)]
    return as_text(wrapped, last_is_text=True)
