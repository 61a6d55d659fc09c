"""Measure ner-lightning and its peers side by side, on an idle Linux machine.

Each system is trained and scored once, on one core, and kept in the output folder.
Every run then times their tagging.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

from benchmarks.raw_text import PEERS, detokenise
from benchmarks.results import PUBLISHED_F1, plot, tables
from benchmarks.scale import timed
from benchmarks.worker import CLASSES, SECONDS, folder_of
from ner_lightning.evaluation.counts import count_totals, overall_scores
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.document import Sentence
from ner_lightning.text.schemes import from_tags, to_tags


def prepare(work: Path, flags: argparse.Namespace) -> None:
    """Write the inputs that all systems share."""
    large = read_corpus(flags.gmb, ReadOptions("cp1252")).sentences
    test = read_corpus(Path(flags.conll, "test.txt"))
    inputs: dict[str, Any] = {
        "options": {"conll": flags.conll, "vectors": flags.vectors},
        "test": [
            [sentence.tokens for sentence in document.sentences] for document in test.documents
        ],
        "large": ["\t".join(sentence.tokens) for sentence in large],
    }
    for name in ("train", "dev"):
        sentences = read_corpus(Path(flags.conll, f"{name}.txt")).sentences
        inputs[name] = [(s.tokens, to_tags(s.spans, len(s.tokens))) for s in sentences]
    for name, content in inputs.items():
        (work / f"{name}.json").write_text(json.dumps(content))
    texts = (detokenise(sentence.tokens)[0] + "\n" for sentence in large)
    (work / "raw.txt").write_text("".join(texts), "utf-8")


def run_worker(work: Path, name: str, task: str, threads: int = 2) -> dict[str, Any]:
    python = PEERS if CLASSES[name].startswith("peers") else sys.executable
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    command = [python, "-m", "benchmarks.worker", str(work), name, task, str(threads)]
    started = time.perf_counter()
    done = subprocess.run(command, env=os.environ | limits, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{name} failed at {task}:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1]) | {"process_seconds": seconds}


def trained(work: Path, name: str, gold: list[Sentence]) -> dict[str, float]:
    """The figures of a system's training, which takes place only if they are not yet stored."""
    stored = folder_of(work, name).with_suffix(".json")
    if not stored.exists():
        row = {}
        if name != "BERT":
            figures = run_worker(work, name, "train", threads=1)
            row = {f"train_{key}": value for key, value in figures.items()}
        if name in (*PUBLISHED_F1, "flair-size"):  # these stop after an epoch or two
            del row["train_process_seconds"]
        else:
            tags = run_worker(work, name, "score", threads=1)["tags"]
            row["f1"] = 100 * overall_scores(count_totals(gold, map(from_tags, tags)))["f1"]
        stored.write_text(json.dumps(row))
    return json.loads(stored.read_text())


def time_tagging(work: Path, name: str) -> dict[str, float]:
    large, sentence = run_worker(work, name, "large"), run_worker(work, name, "sentence")
    repeats = 3 if large["speed"] > 100_000 else 1  # such a system's first pass is over in a blink
    first_passes = sorted(run_worker(work, name, "small")["speed"] for _ in range(repeats))
    row = {
        "small": first_passes[repeats // 2],
        "large": large["speed"],
        "megabytes": large["megabytes"],
        "sentence": sentence["tokens"],
        "cold": min(run_worker(work, name, "cold")["process_seconds"] for _ in range(2)),
    }
    if "text" in sentence:
        row["sentence_text"], row["raw"] = sentence["text"], run_worker(work, name, "raw")["speed"]
    if CLASSES[name].startswith("ours"):
        sizes = (line.count("\t") + 1 for line in json.loads((work / "large.json").read_text()))
        totals = list(takewhile(lambda total: total < SECONDS * row["raw"], accumulate(sizes)))
        texts = (work / "raw.txt").read_text("utf-8").split("\n")[: len(totals)]
        (work / "head.txt").write_text("\n".join(texts), "utf-8")
        row["command"] = totals[-1] / timed("tag", folder_of(work, name), work / "head.txt")[0]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conll", default="data/conll2003", help="holds train, dev and test.txt")
    parser.add_argument("--gmb", default="data/gmb/ner_dataset.csv")
    parser.add_argument("--vectors", default="data/glove.6B.50d.txt", help="plain or .gz")
    parser.add_argument("--systems", nargs="+", choices=CLASSES, default=list(CLASSES))
    parser.add_argument("--only-train", action="store_true", help="and time nothing")
    parser.add_argument("--output", type=Path, default=Path("benchmarks/results"))
    flags = parser.parse_args()
    for path in (flags.conll, flags.gmb, flags.vectors):
        if not Path(path).exists():
            parser.exit(1, f"error: {path} is missing; see docs/benchmarks.md for the inputs\n")
    work = flags.output.absolute() / "work"
    if not (work / "raw.txt").exists():
        work.mkdir(parents=True, exist_ok=True)
        prepare(work, flags)
    gold = read_corpus(Path(flags.conll, "test.txt")).sentences
    with ThreadPoolExecutor(2) as pool:
        figures = pool.map(lambda name: trained(work, name, gold), flags.systems)
        rows = dict(zip(flags.systems, figures, strict=True))
    if flags.only_train:
        return
    for name, row in rows.items():
        row |= {} if name == "flair-size" else time_tagging(work, name)
        print(name, json.dumps({k: round(v, 3) for k, v in row.items()}), file=sys.stderr)
    (flags.output / "results.json").write_text(json.dumps(rows, indent=1))
    (flags.output / "results.md").write_text(tables(rows))
    plot(rows).savefig(flags.output / "f1_by_speed.png", dpi=110)
    print(tables(rows))


if __name__ == "__main__":
    main()
