"""Texts that nobody has annotated yet. Read as all O, they would teach a model to miss names.

A model's spans in a file for an annotation tool are no labels either, until they are reviewed.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from ner_lightning.errors import advise
from ner_lightning.formats.offsets.examples import Example

PREDICTED = "a model's spans"  # the `Corpus.scheme` of a file that has nothing else
ANSWERED = "a language model's answers"  # likewise, but meant for training
MARK = "pre_annotated_by"  # our key in a record for Doccano or Prodigy; both export it again
_SHORTEST_RUN = 10  # texts
_CHANCE_AT_END = 1e-4  # labelling goes from the top, so a run at the end needs less proof
_CHANCE_ELSEWHERE = 1e-7
_TIMES_LONGER_AT_END = 2  # than the runs that stay
_TIMES_LONGER_ELSEWHERE = 4
_LARGE_SHARE = 0.25  # of the file; with _LARGE_RUN texts or more, no topic explains it
_LARGE_RUN = 150


def is_unreviewed(record: dict[str, Any], items: list[Any]) -> bool:
    """Whether a record for Doccano or Prodigy has not been through the tool."""
    if "answer" in record or is_from_doccano(record):
        return False
    # Prodigy's recipes and our `ner tag` say on each span where it came from, or how sure it is.
    return MARK in record or any(
        isinstance(item, dict) and "token_start" in item and ("score" in item or "source" in item)
        for item in items
    )


def may_be_unreviewed(record: dict[str, Any], items: list[Any]) -> bool:
    """Whether the spans began as a model's, in a file that does not say who has looked since."""
    return MARK in record or any(
        isinstance(item, dict) and ("confidence" in item or "score" in item) for item in items[:1]
    )


def is_from_doccano(record: dict[str, Any]) -> bool:
    """Its export starts each record with an id. Ours starts with the text."""
    return next(iter(record)) == "id" or "comments" in record


def set_apart(examples: Sequence[Example]) -> tuple[list[Example], bool]:
    """The examples, and whether all that they hold is a model's. If not, the model's texts count
    as unannotated."""
    alone = not any(each.annotated or each.spans for each in examples if not each.predicted)
    return [
        each._replace(annotated=alone, text_id=None) if each.predicted or alone else each
        for each in examples
    ], alone


def without_unannotated(examples: list[Example], guess: bool, notes: list[str]) -> list[Example]:
    """The texts that are not marked as unannotated. With `guess`, runs of texts that merely look
    unannotated go too."""
    keep = advise("; {} keeps them", "keep_unannotated", "true")
    kept = [example for example in examples if example.annotated is not False]
    if marked := len(examples) - len(kept):
        notes.append(f"left out {marked} text(s) that nobody has annotated{keep}")
    # A text that the export marks as finished is known to have no entities.
    runs = _unlikely_runs([not (example.spans or example.annotated) for example in kept])
    if not runs:
        return kept
    dropped = {number for run in runs for number in run}
    lines = ", ".join(str(kept[run.start].line) for run in runs[:10]) + ", ..." * (len(runs) > 10)
    if not guess:
        notes.append(
            f"{len(dropped)} text(s) in a row have no spans (from line {lines}) and count as "
            "having no entities; remove them if they are not annotated yet"
        )
        return kept
    notes.append(
        f"left out {len(dropped)} text(s) that seem not to be annotated yet: too many in a row "
        f"have no spans (from line {lines}). A dev split held out of this file lacks them too{keep}"
    )
    return [example for number, example in enumerate(kept) if number not in dropped]


def _unlikely_runs(empty: list[bool]) -> list[range]:
    """Runs of empty texts that are too long to be chance, in the file's order."""
    runs, start = [], 0
    for is_empty, group in groupby(empty):
        end = start + len(list(group))
        if is_empty:
            runs.append(range(start, end))
        start = end
    runs.sort(key=len, reverse=True)

    total, labelled, unlikely = len(empty), empty.count(False), 0
    for rank, run in enumerate(runs, 1):
        at_end = run.stop == len(empty)
        # Elsewhere, a run had a chance to arise before each labelled text.
        limit = _CHANCE_AT_END if at_end else _CHANCE_ELSEWHERE / max(labelled, 1)
        if len(run) < _SHORTEST_RUN or _chance_of_run(len(run), total, labelled) > limit:
            break
        # Finished corpora have long runs too, since neighbours share a topic. But theirs come
        # in all lengths, so a run must also stand out from the shorter ones.
        next_longest = len(runs[rank]) if rank < len(runs) else 0
        times = _TIMES_LONGER_AT_END if at_end else _TIMES_LONGER_ELSEWHERE
        is_large = len(run) >= max(_LARGE_RUN, _LARGE_SHARE * len(empty))
        if is_large or len(run) >= times * next_longest:
            unlikely = rank
        total -= len(run)
    return sorted(runs[:unlikely], key=lambda run: run.start)


def _chance_of_run(length: int, total: int, labelled: int) -> float:
    """How likely `length` given places are all empty if the texts are shuffled."""
    return math.prod((total - labelled - i) / (total - i) for i in range(length))
