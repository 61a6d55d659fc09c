"""A model's spans in a file for an annotation tool. They are no labels until reviewed."""

from collections.abc import Sequence
from typing import Any

from ner_lightning.formats.offsets.examples import Example

PREDICTED = "a model's spans"  # the `Corpus.scheme` of a file that has nothing else
MARK = "pre_annotated_by"  # our key in a record for Doccano or Prodigy; both export it again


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
