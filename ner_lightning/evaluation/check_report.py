"""What `ner check` finds in a set of files, and how it reads on a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from ner_lightning.evaluation import checks
from ner_lightning.evaluation.checks import list_counts
from ner_lightning.features.vectors import WordVectors
from ner_lightning.features.words import canonical
from ner_lightning.text.corpus import Corpus

_PHRASES = 10  # disputed phrases that are listed for each file


def examine(
    corpora: Sequence[Corpus], vectors: WordVectors | None, every_phrase: bool = False
) -> dict[str, Any]:
    """The first corpus is taken as the training split. `every_phrase` adds all the inconsistent
    phrases, with their lines."""
    train, files = corpora[0], []
    for corpus in corpora:
        found, disputed = checks.summarise(corpus), checks.inconsistent_phrases(corpus)
        most = [{key: each[key] for key in ("phrase", "labels")} for each in disputed[:_PHRASES]]
        found |= {"inconsistent_phrases": len(disputed), "most_inconsistent": most}
        if every_phrase:
            found["inconsistent"] = disputed
        if corpus is train:
            found["rare_types"] = checks.rare_types(corpus)
        else:
            found["types_missing_from_train"] = checks.missing_types(corpus, train.type_counts)
            found["unknown_word_rate"] = checks.unknown_word_rate(corpus, train)
        if vectors:
            counts = corpus.word_counts
            rows = vectors.rows(list(map(canonical, counts)))
            covered = sum(n for n, row in zip(counts.values(), rows, strict=True) if row >= 0)
            found["vector_coverage"] = covered / counts.total()
        files.append(found)
    shared = [
        {"first": a.source, "second": b.source, "sentences": checks.shared_sentences(a, b)}
        for a, b in combinations(corpora, 2)
    ]
    return {"files": files, "shared_sentences": shared}


def describe(findings: Mapping[str, Any], corpora: Sequence[Corpus]) -> Iterator[str]:
    for found, corpus in zip(findings["files"], corpora, strict=True):
        yield found["file"]
        yield from (f"  {line}" for line in _describe_file(found, corpus))
    for pair in findings["shared_sentences"]:
        yield f"{pair['sentences']:,} sentences of {pair['second']} also occur in {pair['first']}"


def _describe_file(found: Mapping[str, Any], corpus: Corpus) -> Iterator[str]:
    yield f"read as: {found['format']}; {found['scheme'] or 'no tags'}"
    documents = f"{found['documents']:,} documents" if found["documents"] else "no document marks"
    yield (
        f"{documents}, {found['sentences']:,} sentences, {found['tokens']:,} tokens "
        f"(at most {found['longest_sentence']:,} in a sentence)"
    )
    yield f"{found['entities']:,} entities: {list_counts(found['types'], len(found['types']))}"
    yield from (remark.removeprefix(f"{corpus.source}: ") for remark in corpus.remarks())
    if found["nested_spans"]:
        yield f"{found['nested_spans']:,} of the entities are nested in or overlap another"
    if found.get("rare_types"):
        yield f"rare types (under {checks.RARE}): {list_counts(found['rare_types'])}"
    if found.get("types_missing_from_train"):
        yield f"types missing from train: {list_counts(found['types_missing_from_train'])}"
    if "unknown_word_rate" in found:
        yield f"unknown words: {found['unknown_word_rate']:.1%} of tokens are not in train"
    if "vector_coverage" in found:
        yield f"vectors cover {found['vector_coverage']:.1%} of tokens"
    disputed = f"{found['inconsistent_phrases']:,} phrases have more than one label"
    if found.get("inconsistent"):
        yield f"{disputed}, in the sentences that start on these lines:"
        for each in found["inconsistent"]:
            yield f"  {each['phrase']}"
            for label, lines in each["lines"].items():
                yield f"    {label} {each['labels'][label]:,}: line {', '.join(map(str, lines))}"
    elif found["inconsistent_phrases"]:
        yield f"{disputed} (--inconsistent lists them all), such as:"
        for each in found["most_inconsistent"][:5]:
            yield f"  {each['phrase']}: {list_counts(each['labels'])}"
