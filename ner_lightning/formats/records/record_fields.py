"""A record's other fields, such as its id or source, on their way to an annotation tool."""

from collections.abc import Container, Mapping
from typing import Any

from ner_lightning.formats.columns.layout import TAG_NAMES, TOKEN_NAMES, plain_name
from ner_lightning.formats.offsets.unreviewed import MARK
from ner_lightning.formats.records.dialects import SPAN_LIST_KEYS

Fields = Mapping[str, object]

# What the tools, and we, note about the work on a text. It does not hold for a new task.
_BOOKKEEPING = frozenset(
    map(
        plain_name,
        (
            *("answer", "_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id"),
            *("_timestamp", "_is_binary", "annotation_id", "annotator", "lead_time"),
            *("annotation_approver", "relations", "offset_unit", MARK),
        ),
    )
)
# At the top of a record these mean something to Doccano, or to whoever reads its export.
DOCCANO_KEYS = _BOOKKEEPING | {*SPAN_LIST_KEYS, *TOKEN_NAMES, "tokenizedtext", "data", "comments"}
DOCCANO_KEYS |= {"filename", "uploadname", "exampleuuid", "nertags", "nertag", "ner"}


def other_fields(record: dict[str, Any], text: object, labels: object) -> Fields:
    """A record without its text, tokens and labels."""
    if isinstance(data := record.get("data"), dict):  # Label Studio keeps the user's fields there
        outer = {key: record[key] for key in ("id", "meta") if record.get(key) not in (None, {})}
        return outer | {key: value for key, value in data.items() if value != text}

    def is_read(key: str, value: object) -> bool:
        name = plain_name(key)
        is_list = isinstance(value, list | dict) and name in (*SPAN_LIST_KEYS, "tokens")
        is_labels = value == labels and (bool(value) or name in TAG_NAMES)
        return is_list or is_labels or value == text or name in _BOOKKEEPING

    return {key: value for key, value in record.items() if not is_read(key, value)}


def clear_of(taken: Container[str], fields: Fields) -> dict[str, object]:
    """The fields, with `original_` before each name that is taken."""
    renamed = {}
    for key, value in fields.items():
        name = key
        while plain_name(name) in taken or (name != key and name in fields):
            name = f"original_{name}"
        renamed[name] = value
    return renamed
