"""Mean test F1 from a list of names and unlabelled text, with no or a few labelled sentences.

python -m benchmarks.names DIR [--tasks NAME...] [--names 20] [--gold 0] [--tokens N] [--seeds 3]

DIR has a folder for each task, with train.jsonl, test.jsonl, unlabelled.jsonl and names.tsv. The
first `--names` of each type and the first `--gold` training sentences are used; with `--names 0`
the text is not. The runs share a process, so only a task's first has to encode its text.
"""

import argparse
import contextlib
import io
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import ner_lightning
from ner_lightning.formats.names import read_names


def write_inputs(task: Path, folder: Path, flags: argparse.Namespace) -> list[str]:
    """Returns the settings that name them."""
    counts: Counter[str] = Counter()
    lines: dict[str, list[str]] = {"gazetteer": [], "unlabelled": []}
    for phrase, label in read_names(task / "names.tsv"):
        counts[label] += 1
        if counts[label] <= flags.names:
            lines["gazetteer"].append(f"{phrase}\t{label}")
    tokens = 0
    for line in (task / "unlabelled.jsonl").read_text("utf-8").splitlines():
        if flags.names and tokens < flags.tokens:
            lines["unlabelled"].append(line)
            tokens += len(json.loads(line)["tokens"])
    lines["train"] = (task / "train.jsonl").read_text("utf-8").splitlines()[: flags.gold]
    for name, own in lines.items():
        (folder / name).write_text("\n".join(own), "utf-8")
    return [f"data.{name}={folder / name}" for name, own in lines.items() if own]


def measure(task: Path, seed: int, flags: argparse.Namespace) -> tuple[float, float]:
    """Test F1 in percent, and the run's seconds."""
    started, quiet = time.perf_counter(), io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
    ):
        settings = [f"model={flags.model}", f"seed={seed}", f"data.test={task / 'test.jsonl'}"]
        settings += write_inputs(task, Path(folder), flags)
        f1 = ner_lightning.train(settings, path=Path(folder, "run")).metrics["test"]["f1"]
    return 100 * f1, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=["english", "spanish", "hausa", "biomedical"])
    parser.add_argument("--model", default="pretrained")
    parser.add_argument("--names", type=int, default=20, help="of each type")
    parser.add_argument("--gold", type=int, default=0, help="labelled sentences")
    parser.add_argument("--tokens", type=int, default=60_000, help="of unlabelled text")
    parser.add_argument("--seeds", type=int, default=3)
    flags, means = parser.parse_args(), []
    for name in flags.tasks:
        runs = [measure(flags.folder / name, seed + 1, flags) for seed in range(flags.seeds)]
        means.append(statistics.mean(f1 for f1, _ in runs))
        each = ", ".join(f"{f1:.1f}" for f1, _ in runs)
        print(f"{name}: {means[-1]:.1f} ({each}); the first run {runs[0][1]:.0f} s", flush=True)
    print(f"mean: {statistics.mean(means):.1f}")


if __name__ == "__main__":
    main()
