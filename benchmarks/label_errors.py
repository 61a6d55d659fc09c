"""Plant wrong types in a corpus, and count how many of the first reported errors are planted.

python -m benchmarks.label_errors FILE FOLDER model=fast trainer.max_epochs=3
"""

import argparse
import contextlib
import random
import sys
from pathlib import Path

from ner_lightning.cli.main import main
from ner_lightning.experiments.folders import find_runs
from ner_lightning.formats.read import read_corpus
from ner_lightning.formats.write import to_conll
from ner_lightning.labelling.audit import choose_folds, likely_errors


def plant(source: str, target: Path, share: float, seed: int) -> set[tuple[int, int, int]]:
    """Write the corpus with some types changed. Returns each one's sentence line, start and end."""
    corpus, chance = read_corpus(source), random.Random(seed)
    types = sorted(corpus.type_counts)

    def spoil(span):
        others = [name for name in types if name != span.label]
        return span._replace(label=chance.choice(others)) if chance.random() < share else span

    spoiled = corpus.map_sentences(lambda each: each._replace(spans=list(map(spoil, each.spans))))
    target.write_text("".join(to_conll(spoiled, "iob2")), "utf-8")
    pairs = zip(corpus.sentences, read_corpus(target).sentences, strict=True)
    return {(new.line, *span[:2]) for old, new in pairs for span in {*new.spans} - {*old.spans}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("folder", type=Path, help="for the changed file and the sweep")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--share", type=float, default=0.05)
    parser.add_argument("--seed", type=int, default=0, help="of the planting")
    flags = parser.parse_args()

    flags.folder.mkdir(parents=True, exist_ok=True)
    noisy, sweep = flags.folder / "noisy.conll", flags.folder / "folds"
    planted = plant(flags.file, noisy, flags.share, flags.seed)
    folds = [f"data.train={noisy}", "data.fold=0,1,2,3,4", f"hydra.sweep.dir={sweep}"]
    with contextlib.redirect_stdout(sys.stderr):
        main(["train", "-m", *folds, *flags.overrides])
    errors = likely_errors(choose_folds(find_runs([sweep]))[0], count=len(planted))
    hits = [any((each["line"], *span[:2]) in planted for span in each["gold"]) for each in errors]
    print(f"{len(planted):,} planted errors")
    for first in (100, 500, len(planted)):
        print(f"of the first {first:,} reported, {sum(hits[:first]):,} are planted")
