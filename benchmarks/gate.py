"""How often the retraining gate passes another seed, and how often it fails a damaged model.

ner train -m model=fast data.dir=CORPUS seed=1,2,3,4 hydra.sweep.dir=logs/seeds
python -m benchmarks.gate logs/seeds [more sweeps] --split test

Every ordered pair of a sweep's runs meets the gate, on the whole split and on small draws from it.
The damage is done to the new run's stored counts, for each type with ten or more gold entities.
"""

import argparse
from collections import defaultdict
from itertools import permutations

import numpy as np

from ner_lightning.evaluation.gate import changes
from ner_lightning.evaluation.tables import as_text
from ner_lightning.experiments.folders import find_runs
from ner_lightning.experiments.trials import stored_counts

RARE = 10  # gold entities
SMALL = 200  # gold entities in a small draw
DRAWS = 5


def passes(old, new, lacking=()):
    overall, by_type = changes(old, new, lacking)
    return not any(each.fails for each in (overall, *by_type.values()))


def keeping(run, rows, share, random):
    """The run with only a share of its predictions of some types."""
    counts = run.counts.copy()
    correct, wrong = counts[rows, :, 0], counts[rows, :, 1] - counts[rows, :, 0]
    counts[rows, :, 0] = correct = random.binomial(correct, share)
    counts[rows, :, 1] = correct + random.binomial(wrong, share)
    counts[0] = counts[1:].sum(0)
    return run._replace(counts=counts)


def on_units(runs, units):
    return [run._replace(counts=run.counts[:, units]) for run in runs]


def first_units(gold, entities, random):
    """Random units that hold about so many gold entities."""
    order = random.permutation(len(gold))
    return order[: 1 + np.searchsorted(gold[order].cumsum(), entities)]


def measure(runs, random):
    """Each trial's outcome, by the name of its column."""
    outcomes = defaultdict(list)
    for old, new in permutations(runs, 2):
        outcomes["passes a seed"].append(passes(old, new))
        for _ in range(DRAWS):
            small = on_units([old, new], first_units(old.counts[0, :, 2], SMALL, random))
            outcomes["on a small draw"].append(passes(*small))
        worse = keeping(new, slice(1, None), 0.8, random)
        outcomes["fails a fifth less"].append(not passes(old, worse))
    for old, new in zip(runs, [*runs[1:], runs[0]], strict=True):
        for name, own in zip(old.types, old.counts[1:], strict=True):
            if own[:, 2].sum() < RARE or not own[:, 0].any():  # else there is nothing to lose
                continue
            row = 1 + new.types.index(name)
            outcomes["half a type"].append(not passes(old, keeping(new, row, 0.5, random)))
            silent = keeping(new, row, 0, random)
            outcomes["a silent type"].append(not passes(old, silent))
            rare = on_units([old, silent], first_units(own[:, 2], RARE, random))
            if rare[0].counts[1 + old.types.index(name), :, 0].any():
                outcomes["silent, of ten"].append(not passes(*rare))
                outcomes["lacking, of ten"].append(not passes(*rare, lacking=[name]))
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", metavar="DIR", help="runs that differ only by seed")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    flags = parser.parse_args()

    found, total = {}, defaultdict(list)
    for sweep in flags.sweeps:
        runs = [stored_counts(run, flags.split) for run in find_runs([sweep])]
        found[sweep] = measure(runs, np.random.default_rng(0))
        for column, outcomes in found[sweep].items():
            total[column] += outcomes
    rows = [
        [name, *(f"{sum(own[column])}/{len(own[column])}" for column in total)]
        for name, own in (found | {"all": total}).items()
    ]
    print(as_text([["runs", *total], *rows]))
