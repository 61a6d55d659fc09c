"""Compare the runs under some folders.

Runs that differ only by seed form a group. The table ranks the groups by dev F1, or by test F1 if
they share only a test file, and says whether each differs from the baseline by more than noise.
The report holds curves and mistakes.

  ner compare logs/my-sweep --baseline model=birnn
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR")
    parser.add_argument("--baseline", help="a group's name or a run's folder (default: the best)")
    parser.add_argument(
        "--output", metavar="DIR", help="for the report (default: first DIR/report)"
    )


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.experiments.folders import find_runs
    from ner_lightning.experiments.report import compare_and_report

    output = Path(flags.output or Path(flags.folders[0]) / "report").expanduser()
    compare_and_report(find_runs(flags.folders), output, flags.baseline)
