"""How much redaction hides of a labelled corpus: for its threshold, and for `ner evaluate`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ner_lightning.evaluation.tables import as_text
from ner_lightning.features.arrays import Array
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.recognizers.phrase_search import folded
from ner_lightning.recognizers.redaction import Redactor
from ner_lightning.recognizers.suspects import SuspectFinder
from ner_lightning.search.recall import RecallData
from ner_lightning.text.checksums import checksums
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.fingerprints import fingerprint
from ner_lightning.text.spans import Span, gaps

_QUANTILES = 2000
_LEAKS_SHOWN = 20
_NEVER = -1.0  # the score of what no threshold hides


class Scored(NamedTuple):
    """A score is the highest threshold that hides all of an entity, or any of another token."""

    entities: list[tuple[Span, float]]
    other_tokens: Array
    characters: Array


def score_documents(
    recognizer: Recognizer, finder: SuspectFinder, documents: Sequence[Document]
) -> Iterator[Scored]:
    for document, found in zip(documents, recognizer.marginals(documents), strict=True):
        text, spans = document.text, document.spans
        scores, is_gold = np.full(len(text), _NEVER), np.zeros(len(text) + 1, bool)
        for each in sorted(finder.find([text], [found])[0], key=lambda each: each.score):
            scores[each.start : each.end] = each.score
        entities = []
        for span in spans:
            is_gold[span.start : span.end] = True
            own = zip(
                text[span.start : span.end], scores[span.start : span.end].tolist(), strict=True
            )
            visible = (score for mark, score in own if mark.isprintable() and mark != " ")
            entities.append((span, min(visible, default=1.0)))
        edges = found.offsets.ravel()
        by_token = np.maximum.reduceat(np.append(scores, _NEVER), edges)[::2]
        yield Scored(entities, by_token[~np.maximum.reduceat(is_gold, edges)[::2]], scores)


def measure_recall(
    recognizer: Recognizer, train: Corpus, dev: Corpus | None, trained_on: set[int]
) -> RecallData:
    """A document that has been trained on says nothing about new text, and is left out."""
    words = {
        token
        for sentence in train.sentences
        for start, end in gaps(sentence.spans, len(sentence.tokens))
        for token in sentence.tokens[start:end]
    }
    ordinary = np.array(checksums(map(folded, words)), np.uint32)
    data = replace(RecallData.empty(), ordinary_words=ordinary)
    documents = [
        each
        for each in (dev.documents if dev else ())
        if not all(fingerprint(sentence.tokens) in trained_on for sentence in each.sentences)
    ]
    rows, others = [], [np.zeros(0)]
    types = {name.casefold(): number for number, name in enumerate(recognizer.types)}
    finder = SuspectFinder(recognizer.splitter.language, ordinary, 0, set())
    scored = score_documents(recognizer, finder, documents)
    for number, (entities, other_tokens, _) in enumerate(scored):
        rows += [(score, number, types.get(span.label.casefold(), -1)) for span, score in entities]
        others.append(other_tokens)
    if not rows:
        return data
    table, other = np.array(sorted(rows)), np.sort(np.concatenate(others))
    return replace(
        data,
        # A token's probability may differ in its last digits when it is batched with other texts.
        scores=(table[:, 0].clip(0) * np.where(table[:, 0] < 1, 0.999, 1)).astype(np.float32),
        documents=table[:, 1].astype(np.int32),
        types=table[:, 2].astype(np.int32),
        other_scores=other[:: max(len(other) // _QUANTILES, 1)].astype(np.float32),
    )


def find_leaks(redactor: Redactor, corpus: Corpus) -> dict[str, Any]:
    """What `ner evaluate --redaction --json` prints. Entities of kept types do not count."""
    leaks: list[dict[str, Any]] = []
    gold, others, lost, leaking = Counter[str](), 0, 0, 0
    keep = set(map(str.casefold, redactor.keep))
    scored = score_documents(redactor.recognizer, redactor.finder, corpus.documents)
    for document, (entities, other_tokens, characters) in zip(
        corpus.documents, scored, strict=True
    ):
        before = len(leaks)
        for (start, end, label), score in entities:
            gold[label] += label.casefold() not in keep
            if score == _NEVER and label.casefold() not in keep:
                text = document.text[start:end]
                marks = zip(text, characters[start:end], strict=True)
                shown = "".join(mark if own == _NEVER else "█" for mark, own in marks)
                place = {"line": document.line, "start": start, "end": end}
                leaks.append({"text": text, "shown": shown, "label": label} | place)
        leaking += len(leaks) > before
        others, lost = others + len(other_tokens), lost + int((other_tokens != _NEVER).sum())
    leaked = Counter(each["label"] for each in leaks)
    return {
        "threshold": redactor.threshold,
        "entities": gold.total(),
        "hidden": 1 - len(leaks) / max(gold.total(), 1),
        "other_tokens": others,
        "other_tokens_hidden": lost / max(others, 1),
        "documents": len(corpus.documents),
        "documents_with_leaks": leaking,
        "types": {name: {"entities": gold[name], "leaks": leaked[name]} for name in sorted(+gold)},
        "leaks": leaks,
    }


def leak_report(found: dict[str, Any], worst: int | None) -> str:
    counts = [(name, each["entities"], each["leaks"]) for name, each in found["types"].items()]
    counts.append(("all", found["entities"], len(found["leaks"])))
    rows = [[name, f"{100 * (1 - k / n):.2f}", f"{k:,}", f"{n:,}"] for name, n, k in counts if n]
    parts = [
        as_text([["type", "hidden", "leaks", "gold"], *rows]),
        f"Other tokens hidden: {found['other_tokens_hidden']:.2%} of {found['other_tokens']:,}\n"
        f"Texts that leak: {found['documents_with_leaks']:,} of {found['documents']:,}",
    ]
    if leaks := found["leaks"][: _LEAKS_SHOWN if worst is None else worst]:
        shown = [[e["label"], str(e["line"]), " ".join(e["shown"].split())] for e in leaks]
        parts.append(as_text([["leak", "line", "what shows"], *shown], last_is_text=True))
    return "\n\n".join(parts)
