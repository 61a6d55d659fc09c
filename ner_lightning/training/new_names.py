"""What a run from names shows in place of a score: the phrases that its list lacked."""

from collections import Counter, defaultdict
from itertools import accumulate, chain

from ner_lightning.atomic import write_file
from ner_lightning.data.distant_labels import NO_ENTITY, DistantLabels
from ner_lightning.evaluation.tables import as_csv
from ner_lightning.features.gazetteer import squeezed
from ner_lightning.formats.limits import MAX_NAME
from ner_lightning.storage.run import RunFolder, as_typed
from ner_lightning.tagging.tagger import Tagger

_TOKENS_TO_TAG = 100_000  # from the text's start; the frozen encoder is slow
_WRITTEN, _SHOWN = 50, 8  # phrases of each type


def report_new_names(run: RunFolder, tagger: Tagger, labels: DistantLabels) -> None:
    """The file holds the given names too, so that it can take the list's place."""
    found = _new_phrases(tagger, labels)
    rows: list[tuple[str, str, str | int]] = [
        (phrase, label, count) for label in found for phrase, count in found[label][:_WRITTEN]
    ]
    rows += [(phrase, label, "listed") for phrase, label in labels.names]
    # In a list, "# " starts a comment. Matching ignores the space.
    table = [("#" + p[2:] if p.startswith("# ") else p, label, count) for p, label, count in rows]
    # The byte-order mark tells a spreadsheet that this is UTF-8.
    write_file(run.names, "\ufeff" + as_csv([("phrase", "type", "mentions"), *table]))
    print("\nNew phrases in data.unlabelled, the most frequent first:")
    for label, phrases in found.items():
        print(f"  {label} ({len(phrases):,}): {'; '.join(p for p, _ in phrases[:_SHOWN])}")
    print(
        f"To do better, correct {as_typed(run.names)} (the type {NO_ENTITY} says that a phrase is "
        "no entity), and train again with it as data.gazetteer."
    )


def _new_phrases(tagger: Tagger, labels: DistantLabels) -> dict[str, list[tuple[str, int]]]:
    """For each type, the phrases that mostly get it, with their numbers of mentions."""
    documents, left = [], _TOKENS_TO_TAG
    for document in labels.text.documents:
        if left > 0:
            sizes = list(accumulate(len(each.tokens) for each in document.sentences))
            count = min(sum(size < left for size in sizes) + 1, len(sizes))
            documents.append(document.part(0, count))
            left -= sizes[-1]
    listed = {squeezed(phrase).casefold() for phrase, _ in labels.names}
    mentions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    entities = chain.from_iterable(tagger.annotate(documents))
    for entity in sorted(entities, key=lambda each: -each.confidence):
        phrase, key = " ".join(entity.text.split()), squeezed(entity.text).casefold()
        if key and key not in listed and len(phrase) <= MAX_NAME:
            mentions[key][phrase, entity.label] += 1
    found: dict[str, list[tuple[str, int]]] = {label: [] for label in tagger.types}
    for counts in sorted(mentions.values(), key=lambda each: -each.total()):
        phrase, label = counts.most_common(1)[0][0]
        found[label].append((phrase, counts.total()))
    return found
