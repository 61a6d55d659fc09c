"""Tag a large collection on Dask: python examples/tag_with_dask.py RUN 'texts/*.txt' OUTPUT

Each input line is a text. Each partition becomes one JSON Lines file in OUTPUT.
"""

import json
import sys

import dask
import dask.bag

from ner_lightning import Tagger


def tag_partition(lines: list[str], tagger: Tagger) -> list[str]:
    texts = [line.rstrip("\r\n") for line in lines]
    return [
        json.dumps({"text": text, "entities": [entity._asdict() for entity in entities]})
        for text, entities in zip(texts, tagger.tag_many(texts), strict=True)
    ]


if __name__ == "__main__":
    run, pattern, output = sys.argv[1:]
    # The tagger travels to the workers by pickle, so they need no copy of its folder.
    # Dask gives each core a worker, so each tagger gets one thread.
    tagger = dask.delayed(Tagger.load(run, threads=1))
    lines = dask.bag.read_text(pattern, blocksize="16MiB", encoding="utf-8")
    lines.map_partitions(tag_partition, tagger).to_textfiles(f"{output}/*.jsonl")
