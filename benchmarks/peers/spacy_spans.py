"""spaCy's span categorizer in its efficiency config, with static vectors. It runs in .venv-peers.

python -m benchmarks.peers.spacy_spans FOLDER VECTORS LONGEST STEPS

FOLDER has train.json, dev.json and test.json: sentences, each as its tokens and its spans. Spans
of up to LONGEST tokens are candidates. It prints the test sentences' spans, and the seconds taken.
"""

import json
import sys
import time
from pathlib import Path

from benchmarks.peers.spacy_ner import efficiency_config, train_with  # first, as it hides torch

# isort: split
import spacy
from spacy.tokens import Doc, DocBin, Span


def train(folder: Path, work: Path, vectors: str, longest: int, steps: int) -> None:
    config, vocab = efficiency_config("spancat", work, vectors)
    config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, longest + 1))
    config["training"]["max_steps"] = steps
    for name in ("train", "dev"):
        config["corpora"][name]["gold_preproc"] = False  # it would drop the span groups
        docs = DocBin()
        for tokens, spans in json.loads((folder / f"{name}.json").read_text()):
            doc = Doc(vocab, tokens, sent_starts=[True] + [False] * (len(tokens) - 1))
            doc.spans["sc"] = [Span(doc, *span) for span in spans]
            docs.add(doc)
        docs.to_disk(work / f"{name}.spacy")
    train_with(config, work)


if __name__ == "__main__":
    folder, vectors, longest, steps = Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:])
    work = folder / f"spacy-{longest}"
    if not (work / "model-best").exists():
        train(folder, work, vectors, longest, steps)
    nlp, sentences = spacy.load(work / "model-best"), json.loads((folder / "test.json").read_text())
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        docs = list(nlp.pipe((Doc(nlp.vocab, tokens) for tokens, _ in sentences), batch_size=256))
        seconds.append(time.perf_counter() - started)
    found = [[(span.start, span.end, span.label_) for span in doc.spans["sc"]] for doc in docs]
    print(json.dumps({"spans": found, "seconds": min(seconds)}))
