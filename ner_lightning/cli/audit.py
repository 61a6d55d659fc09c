"""List the labels that are most likely wrong.

In a cross-validation, each sentence meets a model that did not train on it. These are the places
where that model is surest that the gold is wrong, each with the line where its sentence starts.

  ner train -m data.train=FILE data.fold=0,1,2,3,4 hydra.sweep.dir=logs/folds
  ner audit logs/folds --count 100
"""

import argparse
import sys

from ner_lightning.cli.score_output import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the sweep's folder")
    parser.add_argument("--count", type=count, default=50, help="places to list (default: 50)")
    parser.add_argument("--json", action="store_true", help="print a JSON record for each")
    parser.add_argument("--device", default="cpu", help="such as cuda")


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.experiments.folders import find_runs
    from ner_lightning.formats.write import json_line
    from ner_lightning.labelling.audit import choose_folds, describe, likely_errors

    folds, missing = choose_folds(find_runs(flags.folders))
    errors = likely_errors(folds, flags.count, flags.device)
    if missing:
        numbers = ",".join(map(str, missing))
        print(f"Part of the data is not checked; train data.fold={numbers} too.", file=sys.stderr)
    for error in errors:
        sys.stdout.write(json_line(error) if flags.json else "\n".join(describe(error)) + "\n")
