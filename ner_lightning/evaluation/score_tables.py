"""One set of scores and its error analysis, as tables for a terminal or a page."""

from collections.abc import Mapping, Sequence
from typing import Any

from ner_lightning.evaluation.mistakes import KINDS, NO_ENTITY
from ner_lightning.evaluation.tables import Rows, as_text
from ner_lightning.text.display import pieces, printable

SIDES = ("gold", "predicted")
_LOOSER = {"boundaries": "boundaries only", "overlap": "overlap, right type"}


def tables(scores: Mapping[str, Any]) -> dict[str, Rows]:
    """By title. `scores` is what `ner evaluate --json` prints."""
    errors = scores["errors"]
    confusion = errors["confusion"]
    types = [*scores["types"], NO_ENTITY]
    nested = [(f"all {key}", scores[key]) for key in ("outer", "inner") if key in scores]
    found = {"Entities": score_rows("type", [*scores["types"].items(), ("all", scores), *nested])}
    if "overlap" in scores:  # older runs lack these
        looser = [(name, scores[key]) for key, name in _LOOSER.items()]
        found["Looser measures"] = score_rows("match", looser)
    if errors["seen"]:  # a file of predictions does not say what its tool trained on
        phrases = [(key, errors[key]) for key in ("seen", "unseen")]
        found["Seen and unseen in training"] = score_rows("phrase", phrases)
    return found | {
        "Mistakes": [["kind", "count"], *([k.replace("_", " "), f"{errors[k]:,}"] for k in KINDS)],
        "Confusion of types": [
            ["gold \\ predicted", *types],
            *([g, *(str(confusion.get(g, {}).get(p, 0)) for p in types)] for g in types),
        ],
    }


def as_range(interval: Sequence[float] | None) -> str:
    """Runs of format 1 have no interval."""
    return f"[{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]" if interval else "-"


def score_rows(title: str, named: Sequence[tuple[str, Mapping[str, Any]]]) -> Rows:
    return [
        [title, "precision", "recall", "F1", "95% interval", "gold"],
        *(
            [
                name,
                *(f"{100 * own[k]:.2f}" for k in ("precision", "recall", "f1")),
                as_range(own.get("f1_interval")),
                f"{own['gold']:,}",
            ]
            for name, own in named
        ),
    ]


def as_report(scores: Mapping[str, Any]) -> str:
    lines = [
        f"{scores['tokens']:,} tokens, accuracy {100 * scores['accuracy']:.2f}; "
        f"F1 {100 * scores['f1']:.2f}"
    ]
    if scores["calibration_error"] is not None:
        lines[0] += f"; calibration error {scores['calibration_error']:.3f}"
    for title, rows in tables(scores).items():
        lines += ["", title, as_text(rows)]
    for number, sentence in enumerate(scores["errors"]["worst"]):
        lines += [] if number else ["", "Worst sentences"]
        lines.append(f"line {sentence['line']}, {sentence['mistakes']} mistake(s)")
        lines += [marked(side, sentence["tokens"], sentence[side]) for side in SIDES]
    return "\n".join(lines)


def marked(side: str, tokens: Sequence[str], spans: Sequence[Sequence[Any]]) -> str:
    """A line that shows one side's spans in brackets."""
    parts = (
        "".join(f"[{span[2]} " for span in opens) + " ".join(own) + "]" * len(closes)
        for own, opens, closes, _ in pieces(tokens, spans)
    )
    return printable(f"  {side:>9}: {' '.join(parts)}")
