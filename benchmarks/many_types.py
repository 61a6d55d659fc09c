"""How the speed of `fast` depends on the number of entity types, beside CRFsuite's and that of
`decoder=span`.

python -m benchmarks.many_types --conll DIR --gmb FILE --vectors FILE [--work DIR] [TYPES...]

The types are CoNLL-2003's four, subdivided by a hash of each entity's first word. Training is
timed on one thread, and tagging on every core. CRFsuite must be installed. Models in `--work` are
used again.
"""

import argparse
import json
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import ner_lightning
from benchmarks.system import Labelled
from benchmarks.worker import peak_megabytes, throughput
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Span

CONLL_TYPES = ("LOC", "MISC", "ORG", "PER")


def subdivided(path: Path, types: int) -> Labelled:
    """A CoNLL-2003 file's sentences, with at most so many types."""
    sentences = []
    for sentence in read_corpus(path).sentences:
        spans = []
        for start, end, label in sentence.spans:
            own = range(CONLL_TYPES.index(label), types, len(CONLL_TYPES))
            number = own[zlib.crc32(sentence.tokens[start].encode()) % len(own)]
            spans.append(Span(start, end, f"{label}{number}"))
        sentences.append((list(sentence.tokens), to_tags(spans, len(sentence.tokens))))
    return sentences


def train(
    sentences: Labelled, folder: Path, flags: argparse.Namespace, decoder: str
) -> dict[str, float]:
    from lightning import Callback

    class Stopwatch(Callback):
        def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
            self.started = time.process_time()

        def on_train_batch_end(self, trainer: Any, module: Any, *_: Any) -> None:
            if trainer.is_last_batch:
                elapsed = time.process_time() - self.started
                self.tokens_per_second = float(module.train_loss.sums[1]) / elapsed

    records = [{"tokens": tokens, "ner_tags": tags} for tokens, tags in sentences]
    settings = {
        "model": "fast",
        "decoder": decoder,
        "vectors.path": flags.vectors,
        "data.batch_size": flags.batch_size,
        "trainer.max_epochs": flags.epochs,
        "trainer.accelerator": "cpu",
        "threads": 1,
        "logger": "none",
    }
    stopwatch = Stopwatch()
    ner_lightning.train(
        settings, train=records[200:], dev=records[:200], callbacks=[stopwatch], path=folder
    )
    return {"training, last epoch": stopwatch.tokens_per_second, "training MB": peak_megabytes()}


def speeds(tag: Callable[[Any], Any], flags: argparse.Namespace) -> tuple[float, float]:
    """Tokens a second in a first pass over CoNLL-2003's test set, and then over GMB."""
    found = []
    for path in (flags.conll / "test.txt", flags.gmb):
        corpus = read_corpus(path, ReadOptions("cp1252"))
        sentences = [list(map(sys.intern, each.tokens)) for each in corpus.sentences]
        del corpus
        found.append(throughput(tag, sentences, list(map(len, sentences)), 8000))
    return found[0], found[1]


def tag(folder: Path, flags: argparse.Namespace) -> dict[str, float]:
    first, large = speeds(ner_lightning.Tagger.load(folder).tag_tokens, flags)
    tagger = ner_lightning.Tagger.load(folder)
    _, confident = speeds(lambda sentences: list(tagger.tag_documents([sentences])), flags)
    return {"first pass": first, "large": large, "with confidences": confident}


def crfsuite(sentences: Labelled, folder: Path, flags: argparse.Namespace) -> dict[str, float]:
    from benchmarks.peers.crfsuite import CRFsuite

    peer = CRFsuite(folder, "CRFsuite", 1)
    if not folder.exists():
        peer.train(sentences, [], {"passes": "30"})
    peer.load()
    first, large = speeds(peer.tag_tokens, flags)
    return {"CRFsuite, first pass": first, "CRFsuite, large": large}


def in_new_process(task: Callable[..., dict[str, float]], *arguments: Any) -> dict[str, float]:
    """So that each task has a peak of memory of its own."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(task, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="*", type=int, default=[4, 16, 66, 500])
    parser.add_argument("--conll", type=Path, required=True, help="has train.txt and test.txt")
    parser.add_argument("--gmb", type=Path, required=True)
    parser.add_argument("--vectors", required=True, help="a file of word vectors")
    parser.add_argument("--work", type=Path, help="keeps the models")
    parser.add_argument("--sentences", type=int, default=4000, help="to train on")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--peer-types", type=int, default=66, help="the most that CRFsuite gets")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = flags.work or Path(scratch)
        for types in flags.types:
            sentences = subdivided(flags.conll / "train.txt", types)[: flags.sentences]
            folder, results = work / f"fast-{types}", {}
            if not folder.exists():
                results |= in_new_process(train, sentences, folder, flags, "crf")
            results |= in_new_process(tag, folder, flags)
            if not (folder := work / f"span-{types}").exists():
                in_new_process(train, sentences, folder, flags, "span")
            results["spans, with confidences"] = in_new_process(tag, folder, flags)[
                "with confidences"
            ]
            if types <= flags.peer_types:
                results |= in_new_process(crfsuite, sentences, work / f"crfsuite-{types}", flags)
            figures = {name: round(value) for name, value in results.items()}
            print(json.dumps({"types": types} | figures, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
