"""Each practical preset on several corpora, through the command, the Python API and a sweep.

python -m benchmarks.interfaces CORPORA --vectors FILE [--corpora NAME...]

Each run is two epochs over a corpus's first 500 sentences, in a process of its own. A sweep
trains two seeds, and its time is halved. Tagging takes all the sentences as raw text, or for
`pretrained` the first 200.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.many_types import subdivided
from benchmarks.raw_text import detokenise
from benchmarks.results import three_digits
from benchmarks.scale import timed, timed_process
from benchmarks.worker import throughput
from ner_lightning import Tagger
from ner_lightning.evaluation.tables import as_markdown
from ner_lightning.formats.read import read_corpus
from ner_lightning.text.schemes import to_tags

CORPORA = {
    "CoNLL-2003": "conll2003/train.txt",
    "BioNLP13CG": "bionlp13cg/train.txt",
    "66 types": "conll2003/train.txt",
    "KLUE, raw Korean": "klue-ko/train.jsonl",
    "200 sentences": "small/english/train.jsonl",
}
PRESETS = ("fast", "bilstm_crf", "multilingual", "accurate", "pretrained")
_ENGLISH_ONLY = ("fast", "accurate")
_FROM_PYTHON = "import sys, ner_lightning; ner_lightning.train(sys.argv[2:], path=sys.argv[1])"


def records_and_texts(name: str, path: Path) -> tuple[list[dict[str, Any]], list[str]]:
    corpus = read_corpus(path)
    if corpus.is_raw:
        records = [{"text": each.text, "label": each.spans} for each in corpus.documents]
        return records, [each.text for each in corpus.documents]
    sentences = [(list(s.tokens), to_tags(s.spans, len(s.tokens))) for s in corpus.sentences]
    if name == "66 types":
        sentences = subdivided(path, 66)
    texts = [detokenise(tokens)[0] for tokens, _ in sentences]
    return [{"tokens": tokens, "ner_tags": tags} for tokens, tags in sentences], texts


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def measure(settings: list[str], texts: list[str], work: Path) -> list[str]:
    run = work / "command"
    seconds = [
        timed("train", *settings, f"hydra.run.dir={run}")[0],
        timed_process([sys.executable, "-c", _FROM_PYTHON, work / "python", *settings])[0],
        timed("train", "-m", *settings, "seed=1,2", f"hydra.sweep.dir={work / 'sweep'}")[0] / 2,
    ]
    tagger = Tagger.load(run)
    sizes = [sum(map(len, tagger.model.splitter.split(text))) for text in texts]
    command = sum(sizes) / timed("tag", run, write_lines(work / "raw.txt", texts))[0]
    tagger = Tagger.load(run)  # again, without the tokens that counting has cached
    python = throughput(lambda some: list(tagger.tag_many(some)), texts, sizes, len(texts))
    return [*(f"{each:.1f}" for each in seconds), three_digits(command), three_digits(python)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds " + ", ".join(CORPORA.values()))
    parser.add_argument("--vectors", required=True, help="for fast and accurate")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    flags = parser.parse_args()
    rows = [["Corpus", "Preset", "ner train, s", "train(), s", "Sweep, s", "ner tag", "tag_many"]]
    for name in flags.corpora:
        records, texts = records_and_texts(name, flags.folder / CORPORA[name])
        for preset in PRESETS:
            if "Korean" in name and preset in _ENGLISH_ONLY:
                continue
            with tempfile.TemporaryDirectory() as folder:
                train = write_lines(Path(folder, "train.jsonl"), map(json.dumps, records[:500]))
                settings = [f"model={preset}", f"data.train={train}", "trainer.max_epochs=2"]
                settings += [f"vectors.path={flags.vectors}"] * (preset in _ENGLISH_ONLY)
                some = texts[: 200 if preset == "pretrained" else None]
                rows.append([name, preset, *measure(settings, some, Path(folder))])
                print(*rows[-1], file=sys.stderr)
    print(as_markdown(rows))


if __name__ == "__main__":
    main()
