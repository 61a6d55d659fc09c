"""Teach `fast` with a hub model on GMB's text alone, and compare the two on other GMB text.

python -m benchmarks.taught ner_dataset.csv FOLDER --sentences 6000 vectors.path=glove.txt.gz

If FOLDER holds the finished run, only the speeds are measured again.
"""

import argparse
import contextlib
import sys
import time
from pathlib import Path

import ner_lightning
from ner_lightning.data.holdout import select
from ner_lightning.formats.options import ReadOptions
from ner_lightning.formats.read import read_corpus
from ner_lightning.formats.write import to_conll
from ner_lightning.text.type_map import TypeMap

TEACHER = "dslim/bert-base-NER"
# GMB's gpe is mostly adjectives of nationality, which CoNLL-2003 calls MISC.
AS_CONLL = TypeMap.parse(["geo=LOC,per=PER,org=ORG,gpe=MISC,art=MISC,eve=MISC,nat=MISC,tim="])


def write_data(source, folder, sentences, test_sentences):
    """The first sentences without their labels, and the last ones with."""
    corpus = read_corpus(source, ReadOptions("cp1252"))
    count, lines = len(corpus.sentences), (" ".join(s.tokens) + "\n" for s in corpus.sentences)
    test = AS_CONLL.corpus(select(corpus, range(count - test_sentences, count)))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "text.txt").write_text("".join(list(lines)[:sentences]), "utf-8")
    (folder / "test.conll").write_text("".join(to_conll(test, "iob2")), "utf-8")


def words_per_second(model, texts):
    """Of raw text, on one thread, by the process's CPU time."""
    recognizer = ner_lightning.load_recognizer(model, threads=1)
    recognizer.tag("A first call starts the engine.")
    started = time.process_time()
    list(recognizer.tag_many(texts))
    return sum(len(text.split()) for text in texts) / (time.process_time() - started)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="GMB's ner_dataset.csv")
    parser.add_argument("folder", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--sentences", type=int, default=6000)
    parser.add_argument("--test-sentences", type=int, default=1000)
    flags = parser.parse_intermixed_args()

    run, text = ner_lightning.Run(flags.folder / "run"), flags.folder / "text.txt"
    if not run.finished:
        write_data(flags.file, flags.folder, flags.sentences, flags.test_sentences)
        settings = ["model=fast", f"teacher={TEACHER}", f"data.unlabelled={text}"]
        with contextlib.redirect_stdout(sys.stderr):
            test = flags.folder / "test.conll"
            ner_lightning.train([*settings, *flags.overrides], test=test, path=run.path)
    texts = text.read_text("utf-8").splitlines()
    ours, its = words_per_second(run.path, texts), words_per_second(TEACHER, texts[:200])
    print(f"taught on {run.metrics['taught']['sentences']:,} sentences")
    print(f"teacher: F1 {100 * run.metrics['teacher']['test']['f1']:.1f}, {its:,.0f} words/s")
    print(f"student: F1 {100 * run.metrics['test']['f1']:.1f}, {ours:,.0f} words/s")
    print(f"the student is {ours / its:,.0f} times as fast")
