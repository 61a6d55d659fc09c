"""ner-lightning on its own: decoders, reading, growth with size, sweeps and kills.

python -m benchmarks.scale [--conll DIR] [--gmb FILE] [PART...]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.worker import peak_megabytes
from ner_lightning import Tagger
from ner_lightning.formats.read import read_corpus

NER = [sys.executable, "-m", "ner_lightning"]


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one of our commands."""
    return timed_process([*NER, *arguments])


def timed_process(arguments: list[object]) -> tuple[float, float]:
    started, peak = time.perf_counter(), 0.0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, arguments)), **quiet) as process:  # type: ignore[call-overload]
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.02)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, peak


def metrics(run: Path) -> Any:
    return json.loads((run / "metrics.json").read_text())


def tenfold(work: Path, gmb: str) -> Path:
    header, _, rows = Path(gmb).read_bytes().partition(b"\n")
    (work / "tenfold.csv").write_bytes(header + b"\n" + rows * 10)
    return work / "tenfold.csv"


def decoders(work: Path, flags: argparse.Namespace) -> None:
    names = ["softmax", "structured", "crf", "prior", "recurrent"]
    size = ["model=bilstm", "decoder.hidden_layers=1", "trainer.max_epochs=2"]
    grid = ["-m", f"decoder={','.join(names)}", f"hydra.sweep.dir={work}"]
    timed("train", *grid, *size, f"data.dir={flags.conll}")
    for name in names:
        speed = metrics(work / f"decoder={name}")["epochs"][-1]["tokens_per_second"]
        print(f"decoder={name} trains at {speed:,} tokens/s")
    sentences = [each.tokens for each in read_corpus(Path(flags.conll, "test.txt")).sentences]
    tagger, started = Tagger.load(work / "decoder=recurrent"), time.perf_counter()
    tokens = sum(map(len, tagger.tag_tokens(sentences)))
    print(f"a recurrent beam of 8 tags {tokens / (time.perf_counter() - started):,.0f} tokens/s")


def reading(work: Path, flags: argparse.Namespace) -> None:
    seconds, _ = timed("check", *(Path(flags.conll, f"{n}.txt") for n in ("train", "dev", "test")))
    print(f"ner check on CoNLL-2003: {seconds:.2f} s")
    for name, file in {"GMB": flags.gmb, "GMB ten times": tenfold(work, flags.gmb)}.items():
        seconds, peak = timed("convert", file, "--encoding", "cp1252")
        print(f"ner convert on {name}: {seconds:.1f} s, {peak:.0f} MB")
    print(f"the slowest --help: {max(timed(c, '--help')[0] for c in ('train', 'tag')):.2f} s")


def growth(work: Path, flags: argparse.Namespace) -> None:
    for name, file in {"GMB": flags.gmb, "GMB ten times": tenfold(work, flags.gmb)}.items():
        data = [f"data.train={file}", "data.encoding=cp1252", f"hydra.run.dir={work / name}"]
        _, peak = timed("train", *data, "model=bilstm_crf", "trainer.max_epochs=1")
        print(
            f"an epoch on {name}: {metrics(work / name)['training_seconds']:.1f} s, {peak:.0f} MB"
        )


def sweep(work: Path, _: argparse.Namespace) -> None:
    beyond = {}
    for jobs in (1, 7):
        grid = [
            "-m",
            f"seed=range({jobs})",
            "trainer.max_epochs=2",
            f"hydra.sweep.dir={work}/{jobs}",
        ]
        seconds, _peak = timed("train", *grid)
        runs = (path.parent for path in work.glob(f"{jobs}/*/metrics.json"))
        beyond[jobs] = seconds - sum(metrics(run)["training_seconds"] for run in runs)
    print(f"a sweep's job costs {(beyond[7] - beyond[1]) / 6:.2f} s beyond its training")


def kills(work: Path, _: argparse.Namespace) -> None:
    """Kill at a random moment after the run has taken its folder, then resume."""
    settings, chance, trials, same = ["train", "trainer.max_epochs=8"], random.Random(0), 20, 0
    seconds, _peak = timed(*settings, f"hydra.run.dir={work}/whole")
    for trial in range(trials):
        run = work / str(trial)
        command = [*NER, *settings, f"hydra.run.dir={run}"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            while not (run / ".hydra/config.yaml").exists():
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.9 * seconds))
            process.kill()
        timed("train", f"resume={run}")
        files = ("predictions/dev.conll", "predictions/test.conll", "model/model.json")
        same += all((run / f).read_bytes() == (work / "whole" / f).read_bytes() for f in files)
    print(f"{same} of {trials} killed runs resumed to the same model and predictions")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (decoders, reading, growth, sweep, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--conll", default="data/conll2003")
    parser.add_argument("--gmb", default="data/gmb/ner_dataset.csv")
    options = parser.parse_args()
    for chosen in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[chosen](Path(folder), options)
