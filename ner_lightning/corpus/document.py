"""What every reader yields: documents of sentences with spans."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from ner_lightning.text.spans import AnnotatedText, Doubt, Span


class Sentence(NamedTuple):
    tokens: Sequence[str]
    spans: Sequence[Span] = ()
    line: int = 0  # where it starts in its file
    # Gold spans that tags cannot hold beside `spans`, such as nested ones. Only scores count them.
    extra_spans: Sequence[Span] = ()
    doubts: Sequence[Doubt] = ()
    unlabelled_types: frozenset[str] = frozenset()  # may occur wherever there is no span

    @property
    def gold(self) -> list[Span]:
        """The spans that a score counts."""
        edges = [doubt for doubt in self.doubts if doubt.label]
        return [span for span in (*self.spans, *self.extra_spans) if not _touches(span, edges)]

    def can_judge(self, predicted: Span) -> bool:
        """Whether the labels say if a prediction is right. Scores leave out the others."""
        if predicted.label in self.unlabelled_types:
            return predicted in self.spans
        return not _touches(predicted, self.doubts) or predicted in self.gold

    def phrase(self, span: Span) -> str:
        return " ".join(map(str.lstrip, self.tokens[span.start : span.end]))


def _touches(span: Span, doubts: Sequence[Doubt]) -> bool:
    return bool(doubts) and any(span.start < end and start < span.end for start, end, *_ in doubts)


Document = Sequence[Sentence]
_Labelled = TypeVar("_Labelled", Sentence, AnnotatedText)


@dataclass(frozen=True)
class Corpus:
    """One file. Where it marks no documents, each sentence is a document of its own."""

    source: str
    documents: Sequence[Document]
    format: str = ""
    scheme: str | None = None  # None: the file has no tags
    texts: Sequence[AnnotatedText] = ()  # one for each document, if the file has character spans
    repairs: Sequence[int] = ()  # lines of entities whose tags were ill-formed
    nested: int = 0  # spans left out because they lie in or across another
    notes: Sequence[str] = field(default_factory=list)  # other things to say aloud
    fields: Sequence[Mapping[str, object]] = ()  # the rest of each document's record, if asked for

    @property
    def tagged(self) -> bool:
        return self.scheme is not None

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document]

    @property
    def has_documents(self) -> bool:
        return len(self.documents) < len(self.sentences)

    @cached_property
    def word_counts(self) -> Counter[str]:
        return Counter(token for sentence in self.sentences for token in sentence.tokens)

    @cached_property
    def type_counts(self) -> Counter[str]:
        return Counter(span.label for sentence in self.sentences for span in sentence.spans)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal tokens, spans and documents, whatever format they came in."""
        digest = hashlib.sha256()
        for document in self.documents:
            for tokens, spans, _, _, doubts, unlabelled in document:
                if doubts or unlabelled:
                    digest.update(repr((list(doubts), sorted(unlabelled))).encode())
                digest.update("\0".join([*tokens, *map(str, map(tuple, spans)), "\n"]).encode())
            digest.update(b"\1")
        return digest.hexdigest()[:16]

    def spelled_like(self, types: Iterable[str]) -> "Corpus":
        """Make types that differ only in letter case one type; the first spelling wins."""
        own = [*self.type_counts, *(span.label for text in self.texts for span in text.spans)]
        spelling: dict[str, str] = {}
        for name in [*types, *own]:
            spelling.setdefault(name.casefold(), name)
        renamed = {name: spelling[name.casefold()] for name in own}
        changes = [f"{old} as {new}" for old, new in renamed.items() if old != new]
        if not changes:
            return self
        return replace(
            self,
            documents=[[_rename(s, renamed) for s in document] for document in self.documents],
            texts=[_rename(text, renamed) for text in self.texts],
            notes=[*self.notes, f"types that differ only in case: read {', '.join(changes)}"],
        )

    def not_labelling(self, types: Iterable[str]) -> "Corpus":
        """Declare that entities of these types may occur without being marked."""
        if not (more := frozenset(types)):
            return self

        def declared(item: _Labelled) -> _Labelled:
            return item._replace(unlabelled_types=item.unlabelled_types | more)

        documents = [[declared(each) for each in document] for document in self.documents]
        return replace(self, documents=documents, texts=[declared(each) for each in self.texts])

    def remarks(self) -> list[str]:
        """Everything that reading changed or left out, a line each."""
        remarks = list(self.notes)
        if self.repairs:
            lines = ", ".join(map(str, self.repairs[:10])) + ", ..." * (len(self.repairs) > 10)
            remarks.append(
                f"repaired {len(self.repairs)} ill-formed {self.scheme} sequence(s) "
                f"as conlleval reads them (line {lines})"
            )
        if unknown := sum(
            b - a for each in self.sentences for a, b, label, _ in each.doubts if not label
        ):
            remarks.append(f"{unknown:,} token(s) have no known tag; they are not taken as O")
        if self.nested:
            scored = "; scores count them all" * bool(self.texts)
            remarks.append(
                f"left out {self.nested} nested or overlapping span(s), kept the outer{scored}"
            )
        return [f"{self.source}: {remark}" for remark in remarks]


def _rename(item: _Labelled, names: Mapping[str, str]) -> _Labelled:
    spans = [span._replace(label=names[span.label]) for span in item.spans]
    doubts = [each._replace(label=names.get(each.label, "")) for each in item.doubts]
    return item._replace(spans=spans, doubts=doubts)
