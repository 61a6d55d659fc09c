"""From spans over characters to spans over tokens.

Training may cut tokens at gold edges (`cut_at_gold`). Whatever is scored must not, since
tagging cannot: it gets the tokens of `split_like_tagging`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from ner_lightning.corpus.document import Corpus, Sentence
from ner_lightning.text.normalisation import without_invisibles
from ner_lightning.text.spans import AnnotatedText, Doubt, Offsets, Span, outermost
from ner_lightning.text.splitter import Splitter, locate


def corpus_of_texts(
    source: str,
    texts: Sequence[AnnotatedText],
    form: str,
    notes: Sequence[str],
    tagged: bool = True,
) -> Corpus:
    """Each text that is not blank becomes a document, with its own tokens or the usual ones."""
    documents, cuts, splitter = [], 0, Splitter()
    texts = [each for each in texts if each.text.strip()]
    for each in texts:
        sentences = [list(each.tokens)] if each.tokens else splitter.offsets(each.text)
        flat = each._replace(spans=outermost(each.spans))
        documents.append(as_sentences(flat, offsets_at_gold(sentences, flat.spans)))
        cuts += sum(len(each.tokens) for each in documents[-1]) - sum(map(len, sentences))
    if cuts:
        notes = [*notes, f"{cuts} span edge(s) fall inside a token, which was split there"]
    kept = sum(len(sentence.spans) for document in documents for sentence in document)
    nested = sum(len(each.spans) for each in texts) - kept
    scheme = "character spans" if tagged else None
    return Corpus(source, documents, form, scheme, texts, nested=nested, notes=notes)


def cut_at_gold(corpus: Corpus, splitter: Splitter) -> Corpus:
    """For training: the splitter's tokens, cut further where an entity still needs it."""
    documents = []
    for each in corpus.texts:
        flat = each._replace(spans=outermost(each.spans))
        offsets = offsets_at_gold(splitter.offsets(each.text), flat.spans)
        documents.append(as_sentences(flat, offsets, splitter.marks_spaces))
    return replace(corpus, documents=documents) if corpus.texts else corpus


def split_like_tagging(corpus: Corpus, splitter: Splitter) -> Corpus:
    """For validation: exactly the tokens that `Tagger.tag` gives the model."""
    documents = []
    for annotated in corpus.texts:
        tokens = splitter.split(annotated.text)
        sentences = as_sentences(annotated, list(locate(annotated.text, tokens)))
        documents.append([s._replace(tokens=own) for s, own in zip(sentences, tokens, strict=True)])
    return replace(corpus, documents=documents) if corpus.texts else corpus


def offsets_at_gold(sentences: Sequence[Offsets], spans: Sequence[Span]) -> list[Offsets]:
    """Cut tokens at span edges, and join sentences that a span runs across."""
    edges = sorted({edge for span in spans for edge in span[:2]})
    spans = sorted(spans)
    span_starts = [span.start for span in spans]
    furthest_end = list(accumulate((span.end for span in spans), max))
    joined: list[Offsets] = []
    for offsets in sentences:
        before = bisect_left(span_starts, offsets[0][0])
        if not (joined and before and furthest_end[before - 1] > offsets[0][0]):
            joined.append([])
        for start, end in offsets:
            inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
            joined[-1].extend(pairwise([start, *inside, end]))
    return joined


def over_tokens(spans: Sequence[Span], sentences: Sequence[Offsets]) -> list[list[Span]]:
    """For each sentence, the character spans that start in it, as spans over its tokens.
    One that is not whole tokens of the sentence becomes empty, so nothing can match it."""
    spans = sorted(spans)
    span_starts = [span.start for span in spans]
    found, done = [], 0
    for offsets in sentences:
        until = bisect_left(span_starts, offsets[-1][1])
        own = []
        for start, end, label in spans[done:until]:
            first = max(bisect_right(offsets, start, key=lambda pair: pair[0]) - 1, 0)
            after = bisect_left(offsets, end, key=lambda pair: pair[0])
            fits = (offsets[first][0], offsets[after - 1][1]) == (start, end)
            own.append(Span(first, after if fits else first, label))
        found.append(own)
        done = until
    return found


def as_sentences(
    annotated: AnnotatedText, sentences: Sequence[Offsets], marks_spaces: bool = False
) -> list[Sentence]:
    """A text's sentences, given where their tokens lie."""
    text, document = annotated.text, []
    for offsets, gold in zip(sentences, over_tokens(annotated.spans, sentences), strict=True):
        tokens = [text[start:end] for start, end in offsets]
        for i, (start, _) in enumerate(offsets) if marks_spaces else ():
            if i == 0 or without_invisibles(text[offsets[i - 1][1] : start]).isspace():
                tokens[i] = " " + tokens[i]
        spans = outermost([span for span in gold if span.start < span.end])
        kept = set(spans)
        extra = tuple(span for span in gold if span not in kept)
        doubts = _doubts_over_tokens(annotated.doubts, offsets) if annotated.doubts else ()
        unlabelled = annotated.unlabelled_types
        document.append(Sentence(tokens, spans, annotated.line, extra, doubts, unlabelled))
    return document


def _doubts_over_tokens(doubts: Sequence[Doubt], offsets: Offsets) -> list[Doubt]:
    """`doubts` are over characters, in order."""
    found = []
    low = bisect_right(doubts, offsets[0][0], key=lambda doubt: doubt.end)
    high = bisect_left(doubts, offsets[-1][1], key=lambda doubt: doubt.start)
    for start, end, label, _ in doubts[low:high]:
        first = bisect_right(offsets, start, key=lambda pair: pair[1])
        after = bisect_left(offsets, end, key=lambda pair: pair[0])
        if first < after:
            found.append(Doubt(first, after, label))
    return found


def as_texts(corpus: Corpus) -> Corpus:
    """A corpus of tokens as raw texts, so that it can be split like the texts beside it."""
    if corpus.texts:
        return corpus
    texts = []
    for document in corpus.documents:
        text = "\n\n".join(" ".join(sentence.tokens) for sentence in document)
        spans, doubts = [], []
        located = locate(text, [sentence.tokens for sentence in document])
        for sentence, at in zip(document, located, strict=True):
            spans += [Span(at[a][0], at[b - 1][1], label) for a, b, label in sentence.spans]
            doubts += [Doubt(at[a][0], at[b - 1][1], label) for a, b, label, _ in sentence.doubts]
        first = document[0]
        texts.append(AnnotatedText(text, spans, first.line, (), doubts, first.unlabelled_types))
    return corpus_of_texts(corpus.source, texts, corpus.format, (), corpus.tagged)
