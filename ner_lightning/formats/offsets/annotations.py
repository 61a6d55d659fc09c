"""From texts with character spans to a corpus, whichever tool wrote them."""

from contextlib import suppress

from ner_lightning.errors import NerError, advise
from ner_lightning.formats.offsets.conventions import TRAITS, conventions_of, place, spelled
from ner_lightning.formats.offsets.evidence import judge_offsets
from ner_lightning.formats.offsets.examples import CODE_POINTS, Convention, Example, merge_passes
from ner_lightning.formats.offsets.quotes import judge_phrases, moved_to_quotes
from ner_lightning.formats.offsets.tag_spans import are_tags, join_tags
from ner_lightning.formats.offsets.unannotated import ANSWERED, without_unannotated
from ner_lightning.formats.options import parse_offsets
from ner_lightning.formats.source import BadRecordError, Source
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.document import Document
from ner_lightning.text.spans import Offsets, Span, Unknown


def corpus_of_examples(
    source: Source, examples: list[Example], form: str, tagged: bool = True
) -> Corpus:
    """The steps that need the whole file."""
    options, notes, tagged = source.options, source.notes, tagged and source.reads_labels

    # 1. Choose the texts.
    examples = merge_passes(examples, notes)
    if not tagged:
        examples = [example._replace(spans=(), missing=()) for example in examples]
    elif examples and not options.keep_unannotated:
        if all(example.annotated is False for example in examples):
            problem = f"no texts remain: left out {len(examples)} text(s) that nobody has annotated"
            raise NerError(problem, "annotate some first", source.name)
        examples = without_unannotated(examples, options.guess_unannotated, notes)
    if not examples and source.left_out:
        raise NerError(
            f"no texts remain: {source.all_notes()[0]}", "annotate some first", source.name
        )

    # 2. Put their spans on them.
    convention, placed, remedy = _convention(source, examples), [], None
    for example in examples:
        try:
            placed.append(_placed(example, convention))
        except BadRecordError as error:
            remedy = _other_convention(examples) if remedy is None else remedy
            source.reject(
                BadRecordError(error.problem, error.remedy + remedy, example.file, error.line)
            )
    scheme = "character spans" if tagged else None
    if (
        judge_phrases(source, [each[0] for each in placed])
        and tagged
        and not options.keep_unannotated
    ):
        scheme = ANSWERED
        notes.append(f"the labels seem to be {ANSWERED}; they can train a model, and not test one")
    if as_tags := are_tags({span.label for _, spans, *_ in placed for span in spans}):
        notes.append("the spans are labelled with tags such as B-PER, and were joined by them")

    # 3. Split them into sentences and tokens.
    documents, cuts, splitter = [], 0, options.splitter()
    for example, spans, tokens, unknowns in placed:
        text = example.text
        if offsets := [tokens] if tokens and text.strip() else splitter.offsets(text):
            spans = join_tags(text, spans) if as_tags else spans
            document = Document.of_text(text, offsets, spans, unknowns, example.line)
            document.fields = example.fields or {}
            documents.append(document)
            cuts += sum(len(each.tokens) for each in document.sentences) - sum(map(len, offsets))
    if cuts:
        notes.append(f"{cuts} span edge(s) fall inside a token, which was split there")
    return Corpus(source.name, documents, form, scheme)


def _convention(source: Source, examples: list[Example]) -> Convention:
    if (chosen := parse_offsets(source.options.offsets)) is not None:
        return chosen
    undeclared = [example for example in examples if example.convention is None]
    try:
        return judge_offsets(source.name, undeclared, source.notes)
    except NerError:
        if any(example.spans and not example.movable for example in undeclared):
            raise
        return CODE_POINTS  # the quotes will settle it


def _placed(
    example: Example, convention: Convention
) -> tuple[Example, list[Span], Offsets, list[Unknown]]:
    try:
        return example, *place(example, convention)
    except BadRecordError:
        if not example.movable:
            raise
        example = moved_to_quotes(example, convention)
        return example, *place(example, convention)


def _other_convention(examples: list[Example]) -> str:
    """Advice on the setting under which all spans fit, if there is one."""
    for convention in conventions_of(TRAITS):
        with suppress(BadRecordError):
            for example in examples:
                place(example, convention)
            return advise(", or if the offsets count so, set {}", "offsets", spelled(convention))
    return ""
