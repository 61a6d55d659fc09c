"""From texts with character spans to a corpus, whichever tool wrote them."""

from ner_lightning.errors import NerError
from ner_lightning.formats.columns.tagged import too_many_types
from ner_lightning.formats.limits import MAX_TYPES
from ner_lightning.formats.offsets.examples import Example
from ner_lightning.formats.offsets.passes import merge_passes
from ner_lightning.formats.offsets.placing import place_all
from ner_lightning.formats.offsets.unannotated import without_unannotated
from ner_lightning.formats.source import Source
from ner_lightning.text.corpus import Corpus


def corpus_of_examples(
    source: Source, examples: list[Example], form: str, notes: list[str], tagged: bool = True
) -> Corpus:
    """The steps that need the whole file."""
    options = source.options
    examples, on_passes = merge_passes(examples)
    notes = notes + on_passes
    if not tagged:
        examples = [example._replace(spans=()) for example in examples]
    elif not options.keep_unannotated:
        examples, on_unannotated = without_unannotated(examples, options.guess_unannotated)
        notes += on_unannotated
    if notes and not examples:
        cause = notes[-1].partition("; ")[0]  # keeping them would give no labels either
        raise NerError(f"{source.name}: no texts remain: {cause}; annotate some first")

    types: set[str] = set()
    for example in examples:
        types.update(span.label.casefold() for span in example.spans)
        if len(types) > MAX_TYPES:
            raise too_many_types(source.name, example.line)

    return place_all(source, examples, form, notes, tagged)
