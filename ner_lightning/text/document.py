"""The document: what every reader yields, every recognizer annotates and every writer takes."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from ner_lightning.text.alignment import cut_at, over_tokens, unknowns_over_tokens
from ner_lightning.text.normalisation import without_invisibles
from ner_lightning.text.spans import Entity, Offsets, Span, Unknown
from ner_lightning.text.splitter import SECTION, Splitter, locate

Tokens = Sequence[str]


class Sentence(NamedTuple):
    tokens: Tokens
    spans: Sequence[Span] = ()  # over the tokens, in order; they may nest or cross
    line: int = 0  # where it starts in its file
    unknowns: Sequence[Unknown] = ()
    unlabelled_types: frozenset[str] = frozenset()  # may occur wherever there is no span

    @property
    def gold(self) -> list[Span]:
        """The spans that a score counts."""
        if not self.unknowns:
            return list(self.spans)
        open_edges = [each for each in self.unknowns if each.label]
        return [span for span in self.spans if not _touches(span, open_edges)]

    def can_judge(self, predicted: Span) -> bool:
        """Whether the labels say if a prediction is right. Scores leave out the others."""
        if predicted.label in self.unlabelled_types:
            return predicted in self.spans
        return not _touches(predicted, self.unknowns) or predicted in self.gold

    def phrase(self, span: Span) -> str:
        return " ".join(map(str.lstrip, self.tokens[span.start : span.end]))


def _touches(span: Span, unknowns: Sequence[Unknown]) -> bool:
    return bool(unknowns) and any(span.start < b and a < span.end for a, b, *_ in unknowns)


@dataclass
class Document:
    """Sentences with their spans, and the text that they came from.

    Tokens are cut, and sentences joined, so that every span is whole tokens of one sentence. So
    the sentences hold all that is known, and `spans` are the same over the characters of `text`.
    """

    sentences: Sequence[Sentence] = ()  # none, for a text that is only to be tagged
    raw: str | None = None  # the text as given; None if the file gives only tokens
    line: int = 0  # where it starts in its file
    fields: Mapping[str, Any] = field(default_factory=dict)  # of its record

    @classmethod
    def of_text(
        cls,
        text: str,
        offsets: Iterable[Offsets],
        spans: Sequence[Span] = (),
        unknowns: Sequence[Unknown] = (),
        line: int = 0,
    ) -> Document:
        """`offsets` say where each sentence's tokens lie. The rest is over characters too."""
        return cls((), text, line)._laid_out(cut_at(spans, offsets), spans, unknowns)

    @cached_property
    def text(self) -> str:
        if self.raw is not None:
            return self.raw
        return "\n\n".join(" ".join(sentence.tokens) for sentence in self.sentences)

    @cached_property
    def offsets(self) -> list[Offsets]:
        """Where each token of each sentence starts and ends in `text`."""
        if self.raw is not None:
            return list(locate(self.raw, (sentence.tokens for sentence in self.sentences)))
        sentences, end = [], -2
        for sentence in self.sentences:
            end += 1
            sentences.append([(end + 1, end := end + 1 + len(each)) for each in sentence.tokens])
        return sentences

    @property
    def spans(self) -> list[Span]:
        return [
            Span(at[start][0], at[end - 1][1], label)
            for sentence, at in zip(self.sentences, self.offsets, strict=True)
            for start, end, label in sentence.spans
        ]

    @property
    def unknowns(self) -> list[Unknown]:
        return [
            Unknown(at[start][0], at[end - 1][1], label, roles)
            for sentence, at in zip(self.sentences, self.offsets, strict=True)
            for start, end, label, roles in sentence.unknowns
        ]

    def tokens(self, splitter: Splitter) -> Iterable[Tokens]:
        """Each sentence as a model gets it: the file's tokens, or else its own splitter's.
        They come lazily for a long text."""
        if self.raw is None:
            return [sentence.tokens for sentence in self.sentences]
        if len(self.raw) > SECTION:
            return splitter.sentences(self.raw)
        if self._last_split[0] is not splitter:  # a writer or a score asks again
            self._last_split = splitter, splitter.split(self.raw)
        return self._last_split[1]

    _last_split = None, ()  # type: tuple[Splitter | None, Sequence[Tokens]]

    def token_offsets(self, splitter: Splitter) -> Iterable[Offsets]:
        """Where those tokens lie in `text`."""
        return self.offsets if self.raw is None else locate(self.raw, self.tokens(splitter))

    def split(self, splitter: Splitter, help_gold: bool) -> Document:
        """In a model's own tokens. Training may `help_gold`, and cut them where a span needs it.
        Whatever is scored must not, since tagging cannot."""
        if self.raw is None and not splitter.marks_spaces:
            return self
        spans, offsets = self.spans, splitter.offsets(self.text)
        return replace(self, raw=self.text)._laid_out(
            cut_at(spans, offsets) if help_gold else offsets,
            spans,
            self.unknowns,
            splitter.marks_spaces,
        )

    def with_spans(self, spans: Sequence[Span], offsets: Iterable[Offsets] = ()) -> Document:
        """With these spans over `text` in the place of its own, and any other tokens."""
        return self._laid_out(cut_at(spans, offsets or self.offsets), spans, self.unknowns)

    def beside(
        self, entities: Sequence[Span | Entity], splitter: Splitter
    ) -> tuple[Document, list[list[Span]]]:
        """The document in tokens that fit both its own spans and a recognizer's entities, and
        those entities by sentence."""
        if self.raw is None:
            found = [spans for _, spans in over_tokens(entities, self.offsets)]
            if all(span.start < span.end for spans in found for span in spans):
                return self, found
        gold = self.spans
        offsets = list(cut_at([*gold, *entities], self.token_offsets(splitter)))
        found = [spans for _, spans in over_tokens(entities, offsets)]
        return self._laid_out(offsets, gold, self.unknowns), found

    def part(self, first: int, after: int) -> Document:
        """Some of its sentences."""
        if self.raw is None or after - first == len(self.sentences):
            return replace(self, sentences=self.sentences[first:after])
        start, end = self.offsets[first][0][0], self.offsets[after - 1][-1][1]
        return replace(self, sentences=self.sentences[first:after], raw=self.raw[start:end])

    def _laid_out(
        self,
        offsets: Iterable[Offsets],
        spans: Sequence[Span],
        unknowns: Sequence[Unknown],
        marks_spaces: bool = False,
    ) -> Document:
        text, sentences = self.text, []
        before = self.sentences or [Sentence((), line=self.line)]
        starts = [own[0][0] for own in self.offsets[1:]]
        for own, own_spans in over_tokens(spans, offsets):
            tokens = [text[start:end] for start, end in own]
            for i, (start, _) in enumerate(own) if marks_spaces else ():
                if i == 0 or without_invisibles(text[own[i - 1][1] : start]).isspace():
                    tokens[i] = " " + tokens[i]
            own_unknowns = unknowns_over_tokens(unknowns, own) if unknowns else ()
            old = before[bisect_right(starts, own[0][0])]  # it has the line and unlabelled types
            sentences.append(old._replace(tokens=tokens, spans=own_spans, unknowns=own_unknowns))
        return replace(self, sentences=sentences)
