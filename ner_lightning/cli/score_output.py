"""The flags and the output that `ner evaluate` and `ner score` share."""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ner_lightning.text.display import printable

if TYPE_CHECKING:
    from ner_lightning.evaluation.evaluation import Evaluation

_WORST_SHOWN = 5


def count(value: str) -> int:
    """The type of a flag that takes a whole number from 0."""
    if not value.isdecimal():
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number from 0")
    return int(value)


def add_scoring_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print everything as one JSON object")
    parser.add_argument(
        "--worst", type=count, metavar="N", help="sentences to show (default: 5, or 10 in JSON)"
    )
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="rename a type in the gold and the predictions; OLD= drops it; repeat for more",
    )


def say_unused_types(names: Sequence[str]) -> None:
    if names:
        print(
            printable(f"--map names types that occur nowhere: {', '.join(names)}"), file=sys.stderr
        )


def print_scores(result: "Evaluation", flags: argparse.Namespace, **instead: float) -> None:
    from ner_lightning.evaluation.score_tables import as_report

    scores = _scores(result, flags) | instead
    print(json.dumps(scores, ensure_ascii=False) if flags.json else as_report(scores))


def print_difference(
    names: Sequence[str], results: Sequence["Evaluation"], flags: argparse.Namespace
) -> None:
    """Two systems' scores, and the second's F1 less the first's."""
    from ner_lightning.evaluation.score_tables import score_rows
    from ner_lightning.evaluation.significance import LEVEL, paired_difference
    from ner_lightning.evaluation.tables import as_text

    first, second = scores = [_scores(each, flags) for each in results]
    old, new = (each.unit_counts().counts[:1] for each in results)
    found = paired_difference(new, old)
    if flags.json:
        difference = {"f1": found.value, "interval": [found.low, found.high]}
        whole = {"files": names, "first": first, "second": second}
        whole["difference"] = difference | {"within_noise": found.is_noise}
        print(json.dumps(whole, ensure_ascii=False))
        return
    print(as_text(score_rows("file", list(zip(names, scores, strict=True)))))
    print(printable(f"F1 of {names[1]} against {names[0]}: {found}"))
    print(
        f"The {LEVEL:.0%} interval is a paired bootstrap's over sentences or texts; it cannot "
        "reflect the luck of training."
    )


def _scores(result: "Evaluation", flags: argparse.Namespace) -> dict[str, Any]:
    if flags.worst is None:
        return result.scores() if flags.json else result.scores(_WORST_SHOWN)
    return result.scores(flags.worst)
