"""Several records about one text become one, so that none teaches O for the others' entities."""

from collections.abc import Hashable, Sequence

from ner_lightning.formats.offsets.examples import Example, WrittenSpan


def merge_passes(examples: Sequence[Example]) -> tuple[list[Example], list[str]]:
    """Each text once, where it first stood, and notes. Equal texts without an id stay apart."""
    passes_of: dict[Hashable, list[Example]] = {}
    for number, example in enumerate(examples):
        key = number if example.text_id is None else (example.text_id, example.text)
        passes_of.setdefault(key, []).append(example)

    merged, joined, replaced = [], 0, 0
    for passes in passes_of.values():
        if len(passes) == 1:
            merged.append(passes[0])
        elif all(each.revision is not None for each in passes):
            merged.append(max(reversed(passes), key=lambda each: each.revision or 0))
            replaced += len(passes) - 1
        else:
            merged.append(_union(passes))
            joined += len(passes) - 1

    notes = []
    if replaced:
        notes.append(f"left out {replaced} earlier annotation(s) of a task; the last one counts")
    if joined:
        notes.append(
            f"merged {joined} further pass(es) over the same text; "
            "where they disagree on a span, the last one counts"
        )
    return merged, notes


def _union(passes: list[Example]) -> Example:
    spans: dict[tuple[int, int], WrittenSpan] = {}
    for each in passes:
        for span in each.rejected:
            place = (span.start, span.end)
            if place in spans and spans[place].label == span.label:
                del spans[place]
        spans.update({(span.start, span.end): span for span in each.spans})
    marks = {each.annotated for each in passes}
    annotated = True if True in marks else None if None in marks else False
    partial = all(each.partial for each in passes)
    return passes[0]._replace(spans=list(spans.values()), annotated=annotated, partial=partial)
