"""What is in a corpus, and what is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from ner_lightning.text.corpus import Corpus
from ner_lightning.text.fingerprints import fingerprint
from ner_lightning.text.spans import Span, gaps

RARE = 20  # entities of a type; fewer are too few to learn from
_SHOWN = 10


def summarise(corpus: Corpus) -> dict[str, Any]:
    types = corpus.type_counts
    return {
        "file": corpus.source,
        "format": corpus.format,
        "scheme": corpus.scheme,
        "documents": len(corpus.documents) if corpus.has_documents else None,
        "sentences": len(corpus.sentences),
        "tokens": corpus.word_counts.total(),
        "longest_sentence": max(len(sentence.tokens) for sentence in corpus.sentences),
        "entities": types.total(),
        "types": dict(types.most_common()),
        "repairs": len(corpus.repairs),
        "repair_lines": list(corpus.repairs),
        "nested_spans": corpus.nested,
        "notes": list(corpus.notes),
    }


def rare_types(train: Corpus) -> dict[str, int]:
    return {name: count for name, count in train.type_counts.most_common() if count < RARE}


def missing_types(corpus: Corpus, known: Collection[str]) -> dict[str, int]:
    return {name: count for name, count in corpus.type_counts.most_common() if name not in known}


def shared_sentences(first: Corpus, second: Corpus) -> int:
    """How many of the second's sentences also occur in the first."""
    later = Counter(fingerprint(sentence.tokens) for sentence in second.sentences)
    return sum(later.pop(fingerprint(sentence.tokens), 0) for sentence in first.sentences)


def unknown_word_rate(corpus: Corpus, train: Corpus) -> float:
    """The share of tokens that the training file lacks, as written."""
    counts = corpus.word_counts
    return sum(n for word, n in counts.items() if word not in train.word_counts) / counts.total()


def inconsistent_phrases(corpus: Corpus) -> list[dict[str, Any]]:
    """Entity phrases that also have another type, or none (O); the most disputed first. For each
    label, how often the phrase has it, and the lines where those sentences start."""
    lines: dict[tuple[str, ...], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for tokens, spans, line, *_ in corpus.sentences:
        for start, end, label in spans:
            lines[tuple(tokens[start:end])][label].append(line)
    sizes = defaultdict(set)  # of the phrases that start with a word
    for phrase in lines:
        sizes[phrase[0]].add(len(phrase))
    for tokens, spans, line, unknowns, _ in corpus.sentences:
        for start, end in gaps(
            [*spans, *(Span(*unknown[:3]) for unknown in unknowns)], len(tokens)
        ):
            for at in range(start, end):
                for size in sizes.get(tokens[at], ()):
                    if at + size <= end and (phrase := tuple(tokens[at : at + size])) in lines:
                        lines[phrase]["O"].append(line)
    disputed: list[dict[str, Any]] = []
    for phrase, by_label in lines.items():
        if len(by_label) > 1:
            labels = sorted(by_label, key=lambda label: -len(by_label[label]))
            disputed.append(
                {
                    "phrase": " ".join(phrase),
                    "labels": {label: len(by_label[label]) for label in labels},
                    "lines": {label: sorted(set(by_label[label])) for label in labels},
                }
            )
    return sorted(disputed, key=lambda d: max(d["labels"].values()) - sum(d["labels"].values()))


def list_counts(counts: Mapping[str, int], most: int = _SHOWN) -> str:
    shown = [f"{name} {count:,}" for name, count in counts.items()]
    return ", ".join(shown[:most]) + ", ..." * (len(shown) > most)


def findings_that_affect_scores(splits: Mapping[str, Corpus], types: Collection[str]) -> list[str]:
    """`splits` starts with the training split; `types` are those that the model will know."""
    findings = []
    (first, train), *held_out = splits.items()
    if rare := rare_types(train):
        findings.append(f"Types with under {RARE} training examples: {list_counts(rare)}.")
    for name, corpus in splits.items():
        if missing := list_counts(missing_types(corpus, types)):
            findings.append(f"Types in {name} that training lacks, each a miss: {missing}.")
    for name, corpus in held_out:
        if shared := shared_sentences(train, corpus):
            findings.append(
                f"{shared:,} of {len(corpus.sentences):,} sentences of {name} also occur in "
                f"{first}, which flatters its scores."
            )
    return findings
