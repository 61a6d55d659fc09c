"""Mean test F1 and whole-run seconds on small corpora, beside fine-tuning the usual way.

python -m benchmarks.few_labels DIR [--systems NAME...] [--seeds 3]

DIR has a folder for each task, with train, dev and test files, unlabelled.jsonl and names.tsv.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.scale import NER, timed_process

SYSTEMS = {
    "default": "",
    "default+names": "data.gazetteer={task}/names.tsv",
    "multilingual": "model=multilingual",
    "multilingual+text": "model=multilingual data.unlabelled={task}/unlabelled.jsonl",
    "pretrained": "model=pretrained",
    "pretrained+names": "model=pretrained data.gazetteer={task}/names.tsv",
    "pretrained+text": "model=pretrained data.unlabelled={task}/unlabelled.jsonl",
    "pretrained_large": "model=pretrained_large",
    "fine-tuned": None,
}


def measure(system: str, task: Path, seed: int) -> tuple[float, float]:
    """Test F1 in percent, and the seconds of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        if (settings := SYSTEMS[system]) is None:
            command = [sys.executable, "-m", "benchmarks.peers.fine_tuning", task, seed, folder]
        else:
            own = [each.format(task=task) for each in settings.split()]
            command = [
                *NER,
                "train",
                f"data.dir={task}",
                *own,
                f"seed={seed}",
                f"hydra.run.dir={folder}",
            ]
        seconds, _ = timed_process(command)
        return 100 * json.loads(Path(folder, "metrics.json").read_text())["test"]["f1"], seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--tasks", nargs="+", help="default: every folder")
    parser.add_argument("--seeds", type=int, default=3)
    flags = parser.parse_args()
    tasks = [flags.folder / name for name in flags.tasks or ()] or sorted(flags.folder.glob("*/"))
    for name in flags.systems:
        results = [[measure(name, task, seed + 1) for seed in range(flags.seeds)] for task in tasks]
        means = [statistics.mean(f1 for f1, _ in runs) for runs in results]
        longest = max(seconds for runs in results for _, seconds in runs)
        cells = (f"{task.name} {f1:.1f}" for task, f1 in zip(tasks, means, strict=True))
        summary = f"mean {statistics.mean(means):.1f}; at most {longest:.0f} s"
        print(f"{name}: {', '.join(cells)}; {summary}")
