"""Holding a dev split out of the training file."""

import random
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Set
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise

from ner_lightning.errors import NerError
from ner_lightning.settings.data import DataSettings
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Sentence
from ner_lightning.text.fingerprints import fingerprint
from ner_lightning.text.spans import outermost

_TOLERANCE = 0.3  # how far the held-out size may be from the asked one

Group = list[int]  # the numbers of sentences that must end up on one side

_EARLIER = "the init_from model or the teacher"


def hold_out(
    corpus: Corpus, data: DataSettings, known: Set[int]
) -> tuple[Corpus, Corpus | None, str]:
    """Train and dev parts of one corpus, and a line that says how they were made.

    Dev is near the asked size, has entities, and shares no sentence with train, which keeps
    every type. It is whole documents if they allow that. The sentences numbered `known`, which
    an earlier model has trained on, stay in train. Older runs resume with their own draw.
    """
    total, fraction, version = len(corpus.sentences), data.dev_fraction, data.split_version
    if not fraction and version > 1:
        return corpus, None, "Nothing is held out (data.dev_fraction=0)."
    if total < 2:
        raise NerError(
            "it is a single sentence, so no dev split can be held out",
            "put an empty line between sentences, or set data.dev",
            corpus.source,
        )
    wanted = total - min(max(int(total * (1 - fraction)), 1), total - 1)
    keys = _keys(corpus, version)
    known = _with_copies(known, keys)
    # Older runs did not see nested spans.
    seen = corpus.map_sentences(_flat) if version < 3 else corpus

    def draw(wanted: int, barred: Set[int]) -> tuple[set[int], str]:
        units = {"sentence": [[number] for number in range(total)]}
        if corpus.has_documents and (version > 1 or max(map(len, _documents(corpus))) <= total / 2):
            units = {"document": _documents(corpus)} | units
        for unit, groups in units.items():
            if data.dev_from == "random":
                random.Random(data.seed).shuffle(groups)
            if version == 1:
                return _draw_as_format_1(corpus, groups[::-1], wanted), unit
            if _will_do(corpus, held := _draw(seen, groups[::-1], wanted, keys, barred), wanted):
                break
        return held, unit

    # The usual draw comes first, so that a run shares its dev split with a model of the same file.
    held, unit = draw(wanted, frozenset())
    if held & known and not _will_do(corpus, held := held - known, wanted):
        # Training keeps at least half of what is new.
        held, unit = draw(min(wanted, (total - len(known)) // 2), known)
    if not held and known:
        problem = f"{_EARLIER} may have trained on {len(known):,} of the {total:,} sentences"
        return corpus, None, f"Nothing is held out: {problem}. For dev scores, set data.dev."
    if not held:
        return corpus, None, "Nothing is held out: training needs every distinct sentence."
    how = "at the end" if data.dev_from == "end" else f"drawn with data.seed={data.seed}"
    note = f"No dev file: held out {len(held):,} of {total:,} sentences as dev, by {unit}, {how}."
    if known:
        note += f" It has none of the {len(known):,} that {_EARLIER} may have trained on."
    apart = version == 1 and unit == "sentence"
    train = select(corpus, set(range(total)) - held, apart)
    return train, _held_out(corpus, held, apart), note


def fold_out(corpus: Corpus, data: DataSettings, known: Set[int]) -> tuple[Corpus, Corpus, str]:
    """Train and dev for one fold of a cross-validation, and a line that says how they were made.
    Each sentence but the `known` is dev in exactly one fold, which never trains on its text."""
    fold, folds = data.fold or 0, data.folds
    if fold >= folds:
        raise NerError(f"data.fold={fold} is not valid; data.folds={folds} has 0 to {folds - 1}")
    keys = _keys(corpus, data.split_version)
    unit, groups = "document", _with_copies_together(_documents(corpus), keys)
    if len(groups) < folds or not corpus.has_documents:
        unit, groups = "sentence", _with_copies_together([[i] for i in range(len(keys))], keys)
    if len(groups) < folds:
        raise NerError("too few distinct sentences", "lower data.folds", corpus.source)
    random.Random(data.seed).shuffle(groups)
    members: list[Group] = [[] for _ in range(folds)]
    for group in sorted(groups, key=len, reverse=True):
        min(members, key=len).extend(group)
    held = set(members[fold]) - _with_copies(known, keys)
    if not held:
        problem = f"nothing is left to hold out, since {_EARLIER} may have trained on all of fold"
        remedy = "use a model that has not trained on this file, or add sentences"
        raise NerError(f"{problem} {fold}", remedy, corpus.source)
    train = set(range(len(keys))) - _with_copies(held, keys)
    note = f"Fold {fold} of {folds} is dev: {len(held):,} of {len(keys):,} sentences, by {unit}."
    if repeats := len(keys) - len(held) - len(train):
        note += f" Training leaves out {repeats:,} copies of them."
    if moved := len(members[fold]) - len(held):
        note += f" Dev leaves out {moved:,} more, which {_EARLIER} may have trained on."
    return select(corpus, train), _held_out(corpus, held), note


def copy_key(tokens: Iterable[str], version: int) -> Hashable:
    """Something that a sentence's copies share, by the rules of a `data.split_version`."""
    return fingerprint(tokens) if version > 2 else "".join("".join(tokens).split()).casefold()


def _flat(sentence: Sentence) -> Sentence:
    return sentence._replace(spans=outermost(sentence.spans))


def _keys(corpus: Corpus, version: int) -> list[Hashable]:
    return [copy_key(sentence.tokens, version) for sentence in corpus.sentences]


def _with_copies(numbers: Set[int], keys: list[Hashable]) -> set[int]:
    own = {keys[number] for number in numbers}
    return {number for number, key in enumerate(keys) if key in own}


def _will_do(corpus: Corpus, held: Set[int], wanted: int) -> bool:
    has_entities = any(corpus.sentences[number].spans for number in held)
    return has_entities and abs(len(held) - wanted) <= _TOLERANCE * wanted


def _held_out(corpus: Corpus, held: Set[int], apart: bool = False) -> Corpus:
    return replace(select(corpus, held, apart), source=f"{corpus.source} (held out)")


def _documents(corpus: Corpus) -> list[Group]:
    starts = accumulate((len(each.sentences) for each in corpus.documents), initial=0)
    return [list(range(first, after)) for first, after in pairwise(starts)]


def _draw(
    corpus: Corpus, units: list[Group], wanted: int, keys: list[Hashable], barred: Set[int]
) -> set[int]:
    """The sentences to hold out, taken from the front of `units`."""
    sentences = corpus.sentences
    units = [own for unit in units if (own := [number for number in unit if number not in barred])]
    groups = _with_copies_together(units, keys)
    types = [
        {span.label for number in group for span in sentences[number].spans} for group in groups
    ]
    # The last group with each type stays in train.
    staying = {span.label for number in barred for span in sentences[number].spans}
    needed = set({name: i for i, own in enumerate(types) for name in own - staying}.values())
    free = [i for i in range(len(groups)) if i not in needed]
    most = (1 + _TOLERANCE) * wanted
    chosen = _fill(groups, free, wanted, most)
    if wanted and not any(types[i] for i in chosen) and (marked := [i for i in free if types[i]]):
        smallest = min(marked, key=lambda i: len(groups[i]))
        others = (i for i in free if i != smallest)
        chosen = _fill(groups, [smallest, *others], wanted, max(most, len(groups[smallest])))
    held = set(chain.from_iterable(groups[i] for i in chosen))
    # Different documents may still share a sentence, such as a heading.
    return held - _with_copies(set(range(len(keys))) - held, keys)


def _with_copies_together(units: list[Group], keys: list[Hashable]) -> list[Group]:
    copies: dict[tuple[Hashable, ...], Group] = defaultdict(list)
    for unit in units:
        copies[tuple(keys[number] for number in unit)] += unit
    return list(copies.values())


def _fill(groups: list[Group], order: Iterable[int], wanted: int, most: float) -> list[int]:
    chosen, size = [], 0
    for i in order:
        if size < wanted and size + len(groups[i]) <= most:
            chosen.append(i)
            size += len(groups[i])
    return chosen


def _draw_as_format_1(corpus: Corpus, units: list[Group], wanted: int) -> set[int]:
    chosen = _fill(units, range(len(units) - 1), wanted, len(corpus.sentences))
    return set(chain.from_iterable(units[i] for i in chosen))


def select(corpus: Corpus, kept: Collection[int], apart: bool = False) -> Corpus:
    """Some sentences of a corpus. Neighbours stay in one document, unless `apart`."""
    documents = []
    for document, numbers in zip(corpus.documents, _documents(corpus), strict=True):
        keeps = [number in kept for number in numbers]
        runs = [1] * len(keeps) if apart else [len(list(run)) for _, run in groupby(keeps)]
        documents += [document.part(a, b) for a, b in pairwise([0, *accumulate(runs)]) if keeps[a]]
    return replace(corpus, documents=documents)
