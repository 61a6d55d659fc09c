"""The flags and the output that `ner evaluate` and `ner score` share."""

import argparse
import json
import sys
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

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


def print_scores(result: Evaluation, flags: argparse.Namespace, **instead: float) -> None:
    from ner_lightning.evaluation.score_tables import as_report

    scores = result.scores(_worst(flags)) | instead
    print(json.dumps(scores, ensure_ascii=False) if flags.json else as_report(scores))


def print_gate(
    names: Sequence[str],
    results: Sequence[Evaluation],
    flags: argparse.Namespace,
    lacking: Collection[str] = (),
) -> None:
    """Compare an old system with a new one, and exit with status 1 if the new one is worse."""
    from ner_lightning.evaluation.gate import gate
    from ner_lightning.evaluation.gate_report import as_report, verdict

    old, new = results
    found = {"files": names} | gate(old, new, _worst(flags), lacking)
    try:
        print(json.dumps(found, ensure_ascii=False) if flags.json else as_report(found), flush=True)
    finally:  # also if the reader has closed the pipe
        if not found["passed"]:
            sys.exit(verdict(found))
    print(verdict(found), file=sys.stderr)


def _worst(flags: argparse.Namespace) -> int:
    from ner_lightning.evaluation.mistakes import WORST

    default = WORST if flags.json else _WORST_SHOWN
    return default if flags.worst is None else int(flags.worst)
