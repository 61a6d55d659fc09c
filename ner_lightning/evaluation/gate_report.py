"""The gate's findings as text. `found` is what `ner evaluate --against --json` prints."""

from collections.abc import Mapping
from typing import Any

from ner_lightning.evaluation.score_tables import SIDES, marked, score_rows
from ner_lightning.evaluation.significance import LEVEL, Difference
from ner_lightning.evaluation.tables import as_text
from ner_lightning.text.display import printable


def as_report(found: Mapping[str, Any]) -> str:
    (old_name, new_name), old, new = found["files"], found["first"], found["second"]
    overall = found["difference"]
    rows = [["type", "gold", "old F1", "new F1", "difference", "tolerance", "gate"]]
    for name, change in overall["types"].items():
        rows.append(_row(name, old["types"][name], new["types"][name], change))
    rows.append(_row("all", old, new, overall))
    lines = [
        as_text(score_rows("file", [(old_name, old), (new_name, new)])),
        printable(f"F1 of {new_name} against {old_name}: {_difference(overall)}"),
        "",
        as_text(rows, last_is_text=True),
        f"Brackets hold {LEVEL:.0%} paired bootstrap intervals; the types' hold all at once.",
        "A row fails if even its interval's best end is a loss beyond the tolerance, which allows",
        "for the luck of training. A type also fails if it is no longer predicted at all.",
        "",
        f"The new one makes new mistakes in {found['broken']['sentences']:,} sentence(s).",
    ]
    for sentence in found["broken"]["worst"]:
        tokens = sentence["tokens"]
        mistakes = (
            f"{verb} [{label} {' '.join(tokens[start:end])}]"
            for verb, key in (("misses", "newly_missed"), ("wrongly finds", "newly_wrong"))
            for start, end, label in sentence[key]
        )
        lines.append(printable(f"line {sentence['line']}: {', '.join(mistakes)}"))
        lines += [marked(side, tokens, sentence[side]) for side in SIDES]
    return "\n".join(lines)


def verdict(found: Mapping[str, Any]) -> str:
    """One line, which starts with "passed:" or "failed:" and so never looks like an error."""
    (old, new), overall = found["files"], found["difference"]
    if found["passed"]:
        return printable(f"passed: {new} shows no real loss against {old}")
    losses = (
        f"{name} {'lost' if change['lost'] else format(100 * change['f1'], '+.2f')}"
        for name, change in [("overall F1", overall), *overall["types"].items()]
        if change["fails"]
    )
    return printable(f"failed: {new} is worse than {old}: {', '.join(losses)}")


def _row(
    name: str, old: Mapping[str, Any], new: Mapping[str, Any], change: Mapping[str, Any]
) -> list[str]:
    return [
        name,
        f"{old['gold']:,}",
        *(f"{100 * each['f1']:.2f}" for each in (old, new)),
        _difference(change).as_numbers(),
        f"{100 * change['tolerance']:.2f}",
        "fails: lost" if change["lost"] else "fails" if change["fails"] else "passes",
    ]


def _difference(change: Mapping[str, Any]) -> Difference:
    low, high = change["interval"]
    return Difference(change["f1"], low, high, reflects_seeds=False)
