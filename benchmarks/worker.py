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

from benchmarks.system import System

CLASSES = {
    **dict.fromkeys(("fast", "accurate", "flair-size"), "ours.Ours"),
    "CRFsuite": "peers.crfsuite.CRFsuite",
    "spaCy": "peers.spacy_ner.Spacy",
    "Flair": "peers.flair_ner.Flair",
    "BERT": "peers.bert.Bert",
}
SENTENCE = "John Smith of Acme visited Pittsburgh on Friday with two colleagues from Germany ."
_SECONDS = 12  # a slow system stops after the part of the large input that it reaches by then


def peak_megabytes(pid: int | str = "self") -> float:
    """From Linux's own count; getrusage would start from the parent's peak."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def _throughput(tag: Callable[[Any], Any], items: list[Any], sizes: list[int], part: int) -> float:
    started, done = time.perf_counter(), 0
    while done < len(items) and time.perf_counter() - started < _SECONDS:
        tag(items[done : done + part])
        done += part
    return sum(sizes[:done]) / (time.perf_counter() - started)


def _milliseconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 2000 and sum(times) < 2:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def measure(system: System, task: str, work: Path) -> dict[str, Any]:
    def read(name: str) -> Any:
        return json.loads((work / f"{name}.json").read_text())

    if task == "train":
        return system.train(read("train"), read("options"))
    system.load()
    if task == "cold":
        return {"tags": system.tag_tokens([SENTENCE.split()])}
    if task == "sentence":
        result = {"tokens": _milliseconds(lambda: system.tag_tokens([SENTENCE.split()]))}
        with contextlib.suppress(NotImplementedError):
            result["text"] = _milliseconds(lambda: system.tag_texts([SENTENCE]))
        return result
    if task == "small":
        documents = read("test")
        sentences = [tokens for document in documents for tokens in document]
        started = time.perf_counter()
        tags = system.tag_tokens(sentences)
        speed = sum(map(len, sentences)) / (time.perf_counter() - started)
        in_context = [
            each for document in documents for each in system.tag_document(document) or []
        ]
        return {"speed": speed, "tags": in_context or tags, "tags_alone": tags}
    part = 200 if system.name == "BERT" else 8000
    if task == "large":
        sentences = [list(map(sys.intern, line.split("\t"))) for line in read("large")]
        return {"speed": _throughput(system.tag_tokens, sentences, list(map(len, sentences)), part)}
    texts = (work / "raw.txt").read_text("utf-8").split("\n")[:-1]
    sizes = [line.count("\t") + 1 for line in read("large")]
    return {"speed": _throughput(system.tag_texts, texts, sizes, part)}


def main(work: str, name: str, task: str, threads: str) -> None:
    module, _, class_name = f"benchmarks.{CLASSES[name]}".rpartition(".")
    system = getattr(importlib.import_module(module), class_name)(
        Path(work, name), name, int(threads)
    )
    result = measure(system, task, Path(work))
    Path(work, "result.json").write_text(json.dumps(result | {"megabytes": peak_megabytes()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
