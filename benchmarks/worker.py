"""One measurement of one system, in a process of its own: WORK SYSTEM TASK THREADS."""

import contextlib
import importlib
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.ours import SETTINGS
from benchmarks.system import System

CLASSES = {
    **dict.fromkeys(SETTINGS, "ours.Ours"),
    "CRFsuite": "peers.crfsuite.CRFsuite",
    "CRFsuite, vectors": "peers.crfsuite.CRFsuiteWithVectors",
    "spaCy": "peers.spacy_ner.Spacy",
    "Flair": "peers.flair_ner.Flair",
    "BERT": "peers.bert.Bert",
}
SENTENCE = "John Smith of Acme visited Pittsburgh on Friday with two colleagues from Germany ."
SECONDS = 5  # a slow system stops after the part of an input that it reaches by then


def peak_megabytes(pid: int | str = "self") -> float:
    """From Linux's own count; getrusage would start from the parent's peak."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def throughput(tag: Callable[[Any], Any], items: list[Any], sizes: list[int], part: int) -> float:
    started, done = time.perf_counter(), 0
    while done < len(items) and time.perf_counter() - started < SECONDS:
        tag(items[done : done + part])
        done += part
    return sum(sizes[:done]) / (time.perf_counter() - started)


def milliseconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 2000 and sum(times) < 1:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def folder_of(work: Path, name: str) -> Path:
    return work / name.replace(", ", "-")


def measure(system: System, task: str, work: Path) -> dict[str, Any]:
    def read(name: str) -> Any:
        return json.loads((work / f"{name}.json").read_text())

    if task == "train":
        return system.train(read("train"), read("dev"), read("options"))
    system.load()
    if task == "score":
        return {"tags": system.tag_documents(read("test"))}
    if task == "cold":
        return {"tags": system.tag_tokens([SENTENCE.split()])}
    if task != "small":  # some parts load on first use, which only a first pass should count
        system.tag_tokens([SENTENCE.split()])
    if task == "sentence":
        result = {"tokens": milliseconds(lambda: system.tag_tokens([SENTENCE.split()]))}
        with contextlib.suppress(NotImplementedError):
            result["text"] = milliseconds(lambda: system.tag_texts([SENTENCE]))
        return result
    part = 256 if system.name.startswith(("BERT", "pretrained")) else 8000  # sentences a call
    if task == "small":
        sentences = [tokens for document in read("test") for tokens in document]
    else:
        sentences = [list(map(sys.intern, line.split("\t"))) for line in read("large")]
    sizes = list(map(len, sentences))
    if task == "raw":
        texts = (work / "raw.txt").read_text("utf-8").split("\n")[:-1]
        return {"speed": throughput(system.tag_texts, texts, sizes, part)}
    return {"speed": throughput(system.tag_tokens, sentences, sizes, part)}


def main(work: str, name: str, task: str, threads: str) -> None:
    module, _, class_name = f"benchmarks.{CLASSES[name]}".rpartition(".")
    system_class = getattr(importlib.import_module(module), class_name)
    system = system_class(folder_of(Path(work), name), name, int(threads))
    result = measure(system, task, Path(work))
    print(f"\n{json.dumps(result | {'megabytes': peak_megabytes()})}")


if __name__ == "__main__":
    main(*sys.argv[1:])
