"""What redaction leaks and what else it hides, from the masked text alone.

python -m benchmarks.redaction RUN TEST             on one thread
python -m benchmarks.redaction RUN TEST --draws 50  also thresholds from 20 draws of 50 dev texts
python -m benchmarks.redaction RUN TEST --presidio en_core_web_lg
"""

import argparse
import json
import os
import re
import subprocess
import time
from collections import Counter

import numpy as np

from ner_lightning import Redactor, Tagger
from ner_lightning.evaluation.leaks import score_documents
from ner_lightning.formats.read import read_corpus
from ner_lightning.recognizers.suspects import SuspectFinder
from ner_lightning.search.recall import choose_threshold


def report(name, tagger, documents, hidden, seconds):
    """`hidden` has each text's hidden stretches. Every system is scored on our tokens."""
    leaks, gold, others, lost, leaking, excess = Counter(), 0, 0, 0, 0, Counter()
    for document, stretches in zip(documents, hidden, strict=True):
        text, before = document.text, leaks.total()
        is_hidden, is_gold = np.zeros((2, len(text)), bool)
        for start, end in stretches:
            is_hidden[start:end] = True
        for start, end, label in document.spans:
            is_gold[start:end] = True
            leaks[label] += not all(is_hidden[i] or text[i].isspace() for i in range(start, end))
            gold += 1
        leaking += leaks.total() > before
        for start, end in (each for own in document.token_offsets(tagger.splitter) for each in own):
            if not is_gold[start:end].any():
                others += 1
                excess[text[start:end]] += int(is_hidden[start:end].any())
    lost, words = excess.total(), sum(len(each.text.split()) for each in documents)
    print(
        f"{name}: hides {1 - leaks.total() / gold:.2%} of {gold:,} spans ({leaks.total()} leak, in "
        f"{leaking} of {len(documents)} texts) and {lost / others:.2%} of other tokens; "
        f"{words / seconds:,.0f} words/s\n  leaks: {(+leaks).most_common(9)}"
        f"\n  in excess: {excess.most_common(12)}"
    )


def draws(tagger, documents, size, recall=0.95):
    dev, random = tagger.recall_data, np.random.default_rng(0)
    finder = SuspectFinder(tagger.splitter.language, dev.ordinary_words, 0, set())
    scored = list(score_documents(tagger, finder, documents))
    test = np.array([score for each in scored for _, score in each.entities])
    others = np.concatenate([each.other_tokens for each in scored])
    for count in size:
        found = []
        for _ in range(20):
            drawn = np.isin(dev.documents, random.choice(np.unique(dev.documents), count, False))
            threshold, is_measured = choose_threshold(
                dev.scores[drawn], dev.documents[drawn], recall
            )
            found.append([(test >= threshold).mean(), (others >= threshold).mean(), is_measured])
        recalls, lost, measured = np.array(found).T
        print(
            f"{count} dev texts: {(recalls < recall).sum()} of 20 fall short of {recall}; recall "
            f"{recalls.min():.2%} to {recalls.max():.2%}; other tokens {np.median(lost):.2%} at "
            f"the median; {measured.sum():.0f} thresholds from dev"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("test")
    parser.add_argument("--recall", type=float, nargs="+", default=[0.99])
    parser.add_argument("--draws", type=int, nargs="+", metavar="TEXTS")
    parser.add_argument("--presidio", metavar="MODEL", help="spaCy's, as a name or a folder")
    parser.add_argument("--peers", default=".venv-peers/bin/python")
    flags = parser.parse_args()
    corpus = read_corpus(flags.test)
    documents, texts = corpus.documents, [each.text for each in corpus.documents]
    for recall in flags.recall:
        tagger = Tagger.load(flags.run, threads=1)  # anew, since it caches words
        redactor = Redactor(tagger, recall, "mask")
        redactor.redact("Warm up with Ana Ruiz at a@example.org or 415 555 2671.")
        started = time.process_time()
        masked = [text for (text,) in redactor.redact_many([text] for text in texts)]
        seconds = time.process_time() - started
        hidden = [[match.span() for match in re.finditer("█+", text)] for text in masked]
        print(*redactor.notes)
        report(f"recall {recall}", tagger, documents, hidden, seconds)
    if flags.presidio:
        unwanted = ["DATE_TIME"] * ("DATE" not in corpus.type_counts)
        command = [flags.peers, "-m", "benchmarks.peers.presidio_spans", flags.presidio, *unwanted]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        answer = subprocess.check_output(command, input=json.dumps(texts).encode(), env=one_thread)
        report("Presidio", tagger, documents, *json.loads(answer).values())
    if flags.draws:
        draws(tagger, documents, flags.draws)


if __name__ == "__main__":
    main()
