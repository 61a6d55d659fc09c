"""The documents of one file."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.spans import outermost


@dataclass(frozen=True)
class Corpus:
    """Where the file marks no documents, each sentence is a document of its own."""

    source: str
    documents: Sequence[Document]
    format: str = ""
    scheme: str | None = None  # None: the file has no tags
    repairs: Sequence[int] = ()  # lines of entities whose tags were ill-formed
    notes: Sequence[str] = field(default_factory=list)  # other things to say aloud

    @property
    def tagged(self) -> bool:
        return self.scheme is not None

    @property
    def is_raw(self) -> bool:
        """Whether it came as texts, which each model splits for itself."""
        return any(document.raw is not None for document in self.documents[:1])

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document.sentences]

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
    def nested(self) -> int:
        """How many spans lie in or across another."""
        return sum(len(each.spans) - len(outermost(each.spans)) for each in self.sentences)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal tokens, outermost spans and documents, whatever format they came in."""
        digest = hashlib.sha256()
        for document in self.documents:
            for tokens, spans, _, unknowns, unlabelled in document.sentences:
                if unknowns or unlabelled:  # stored runs hold fingerprints made with that name
                    described = repr((list(unknowns), sorted(unlabelled)))
                    digest.update(described.replace("Unknown(", "Doubt(").encode())
                flat = map(str, map(tuple, outermost(spans)))
                digest.update("\0".join([*tokens, *flat, "\n"]).encode())
            digest.update(b"\1")
        return digest.hexdigest()[:16]

    def map_documents(self, change: Callable[[Document], Document]) -> Corpus:
        return replace(self, documents=list(map(change, self.documents)))

    def map_sentences(self, change: Callable[[Sentence], Sentence]) -> Corpus:
        return self.map_documents(lambda d: replace(d, sentences=list(map(change, d.sentences))))

    def renamed(self, new_name: Callable[[str], str]) -> Corpus:
        """An empty name drops a type. Two spans that now have one type become one span."""

        def rename(sentence: Sentence) -> Sentence:
            spans = (span._replace(label=new_name(span.label)) for span in sentence.spans)
            return sentence._replace(
                spans=list(dict.fromkeys(span for span in spans if span.label)),
                unknowns=[
                    u._replace(label=u.label and new_name(u.label)) for u in sentence.unknowns
                ],
            )

        return self.map_sentences(rename)

    def spelled_like(self, types: Iterable[str]) -> Corpus:
        """Make types that differ only in letter case one type; the first spelling wins."""
        spelling: dict[str, str] = {}
        for name in [*types, *self.type_counts]:
            spelling.setdefault(name.casefold(), name)
        changes = [
            f"{old} as {new}"
            for old in self.type_counts
            if old != (new := spelling[old.casefold()])
        ]
        if not changes:
            return self
        note = f"types that differ only in case: read {', '.join(changes)}"
        renamed = self.renamed(lambda name: spelling.get(name.casefold(), ""))
        return replace(renamed, notes=[*self.notes, note])

    def not_labelling(self, types: Iterable[str]) -> Corpus:
        """Declare that entities of these types may occur without being marked."""
        if not (more := frozenset(types)):
            return self
        return self.map_sentences(lambda s: s._replace(unlabelled_types=s.unlabelled_types | more))

    def remarks(self) -> list[str]:
        """Everything that reading changed or left out, a line each."""
        remarks = list(self.notes)
        if self.repairs:
            lines = ", ".join(map(str, self.repairs[:10])) + ", ..." * (len(self.repairs) > 10)
            remarks.append(
                f"repaired {len(self.repairs)} ill-formed {self.scheme} sequence(s) "
                f"as conlleval reads them (line {lines})"
            )
        unknowns = (each for sentence in self.sentences for each in sentence.unknowns)
        if count := sum(each.end - each.start for each in unknowns if not each.label):
            remarks.append(f"{count:,} token(s) have no known tag; they are not taken as O")
        return [f"{self.source}: {remark}" for remark in remarks]
