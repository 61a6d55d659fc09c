"""F1 and tagging speed on a nested corpus: `fast` beside spaCy's span categorizer.

python -m benchmarks.nested DIR --vectors FILE --work DIR

DIR has train.jsonl, dev.jsonl and test.jsonl. Both get the same sentences and tokens, and are timed
on the test split at their best of three passes. Models in `--work` are used again.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import ner_lightning
from benchmarks.raw_text import PEERS
from ner_lightning.evaluation.counts import entity_scores
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.spans import Span

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vectors", required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--longest", nargs="+", default=["3", "8"], help="spaCy's candidates")
    parser.add_argument("--steps", default="20000", help="the most that spaCy trains for")
    flags = parser.parse_args()
    flags.work.mkdir(exist_ok=True)
    for split in ("train", "dev", "test"):
        sentences = read_corpus(flags.folder / f"{split}.jsonl").sentences
        (flags.work / f"{split}.json").write_text(json.dumps([each[:2] for each in sentences]))

    def report(name: str, found: list[list[Span]], seconds: float) -> None:
        gold = [set(each.spans) for each in sentences]
        correct = sum(len(own & set(spans)) for own, spans in zip(gold, found, strict=True))
        f1 = entity_scores(correct, sum(map(len, found)), sum(map(len, gold)))["f1"]
        speed = sum(len(each.tokens) for each in sentences) / seconds
        print(f"{name}: F1 {100 * f1:.1f}, {speed:,.0f} tokens/s", flush=True)

    if not (flags.work / "fast").exists():
        settings = {"model": "fast", "vectors.path": flags.vectors, "data.dir": flags.folder}
        ner_lightning.train(settings, path=flags.work / "fast")
    tagger, seconds = ner_lightning.Tagger.load(flags.work / "fast"), []
    for _ in range(3):
        started = time.perf_counter()
        (ours,) = tagger.tag_documents([[each.tokens for each in sentences]])
        seconds.append(time.perf_counter() - started)
    report("fast", [[Span(*span[:3]) for span in spans] for spans in ours], min(seconds))
    for longest in flags.longest:
        arguments = [flags.work, flags.vectors, longest, flags.steps]
        output = subprocess.check_output([PEERS, "-m", "benchmarks.peers.spacy_spans", *arguments])
        result = json.loads(output.splitlines()[-1])
        found = [list(map(Span._make, spans)) for spans in result["spans"]]
        report(f"spaCy, spans of up to {longest} tokens", found, result["seconds"])
