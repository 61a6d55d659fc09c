"""F1 on a labelled file turned back into ordinary text, with our splitter and with others.

python -m benchmarks.raw_text RUN FILE
"""

import json
import re
import subprocess
import sys
import textwrap
import time
from collections.abc import Sequence
from pathlib import Path

from ner_lightning import Tagger
from ner_lightning.evaluation.counts import entity_scores
from ner_lightning.evaluation.evaluation import Evaluation
from ner_lightning.evaluation.tables import as_markdown
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.document import Document

PEERS = ".venv-peers/bin/python"
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]]|\.\.\.|n't|'(s|re|ve|ll|d|m)?", re.IGNORECASE)

Place = tuple[int, int, str]  # an entity's characters and type


def detokenise(tokens: Sequence[str]) -> tuple[str, list[int]]:
    """A sentence as a person would type it, and where each token starts."""
    text, starts, quoted, glued = "", [], False, True
    for token in tokens:
        closes = token == '"' and quoted
        quoted ^= token == '"'
        text += "" if glued or closes or _JOINS_LEFT.fullmatch(token) else " "
        starts.append(len(text))
        text += token
        glued = token in ("(", "[", "$") or (token == '"' and quoted)
    return text, starts


def as_text(document: Document, layout: str) -> tuple[str, set[Place]]:
    text, places = "", set()
    for tokens, spans, *_ in document.sentences:
        sentence, starts = detokenise(tokens)
        for first, after, label in spans:
            end = starts[after - 1] + len(tokens[after - 1])
            places.add((len(text) + starts[first], len(text) + end, label))
        # In running text, only a line without closing punctuation ends in a line break.
        runs_on = layout != "lines" and sentence[-1] in '.!?"'
        text += sentence + (" " if runs_on else "\n")
    if layout == "wrapped":
        options = {"break_long_words": False, "break_on_hyphens": False}
        text = "\n".join(textwrap.fill(line, 72, **options) for line in text.split("\n"))  # type: ignore[arg-type]
    return text, places


def f1(tagger: Tagger, texts: list[tuple[str, set[Place]]], split: list[list[list[str]]]) -> str:
    correct = predicted = 0
    for (text, gold), sentences, found in zip(
        texts, split, tagger.tag_documents(split), strict=True
    ):
        position = 0
        for tokens, spans in zip(sentences, found, strict=True):
            edges = []
            for token in tokens:  # other libraries may respell a token
                start = text.find(token, position, position + len(token) + 9)
                position = position if start < 0 else start + len(token)
                edges.append((start, position))
            predicted += len(spans)
            correct += sum(
                (edges[a][0], edges[b - 1][1], label) in gold for a, b, label, _ in spans
            )
    return f"{100 * entity_scores(correct, predicted, sum(len(g) for _, g in texts))['f1']:.2f}"


def main(run: str, file: str) -> None:
    tagger, corpus = Tagger.load(run), read_corpus(file)
    layouts = {
        "A text for each sentence": [as_text(Document([s]), "lines") for s in corpus.sentences],
        "A line for each sentence": [as_text(each, "lines") for each in corpus.documents],
        "Running text": [as_text(each, "running") for each in corpus.documents],
        "Wrapped at 72": [as_text(each, "wrapped") for each in corpus.documents],
    }
    rows: dict[str, list[str]] = {}
    speeds: dict[str, float] = {}
    for texts in layouts.values():
        plain, started = [text for text, _ in texts], time.perf_counter()
        ours = list(map(tagger.model.splitter.split, plain))
        results = {"sentencex and ICU": [ours, time.perf_counter() - started]}
        if Path(PEERS).exists():
            command = [PEERS, "-m", "benchmarks.peers.splitters"]
            results |= json.loads(
                subprocess.check_output(command, input=json.dumps(plain), text=True)
            )
        for name, (split, seconds) in results.items():
            rows.setdefault(name, []).append(f1(tagger, texts, split))
            speeds.setdefault(name, corpus.word_counts.total() / seconds)
    body = [[name, *scores, f"{round(speeds[name], -4):,.0f}"] for name, scores in rows.items()]
    print(as_markdown([["Splitter", *layouts, "Tokens/s"], *body]))
    scores = Evaluation.run(tagger, corpus).scores()
    score, error = 100 * scores["f1"], scores["calibration_error"]
    print(f"Gold tokens: F1 {score:.2f}, calibration error {error:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
