"""Hiding entities, for recall and not for F1."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

from ner_lightning.errors import NerError, bad_choice
from ner_lightning.recognizers.base import Recognizer, as_document, spelled_like
from ner_lightning.text.display import stretches
from ner_lightning.text.spans import Span

_CAUTIOUS = 0.001


class Redactor:
    """Hides each token that may lie in an entity. `notes` says what the user should know."""

    def __init__(
        self,
        recognizer: Recognizer,
        recall: float = 0.99,
        replace: str = "type",
        keep: Iterable[str] = (),
    ) -> None:
        if not 0 < recall < 1:
            raise NerError(f"a recall of {recall} is not valid", "give a number between 0 and 1")
        if replace not in (choices := ("type", "numbered", "mask")):
            raise bad_choice("replace", replace, choices)
        self.recognizer, self.replace = recognizer, replace
        self.keep = {spelled_like(name, recognizer.types) for name in keep}
        self.notes = ["This model's recall was not measured, so a cautious threshold is used."]

    def redact_many(self, records: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """Each record's texts, lazily. They are one document, and share its names and numbers."""
        behind, ahead = tee(records)
        found = self.recognizer.marginals(as_document(text) for each in ahead for text in each)
        for texts in behind:
            numbers: dict[str, int] = {}
            redacted = []
            for text, own in zip(texts, islice(found, len(texts)), strict=True):
                spans = [Span(each.start, each.end, each.label) for each in own.entities]
                doubtful = own.offsets[own.in_entity >= _CAUTIOUS].tolist()
                spans += [Span(start, end, "REDACTED") for start, end in doubtful]
                parts = []
                for part, span in stretches(text, spans):
                    if span is None or span.label in self.keep:
                        parts.append(part)
                    elif self.replace == "numbered":
                        parts.append(f"[{span.label}-{numbers.setdefault(part, len(numbers) + 1)}]")
                    else:
                        parts.append(
                            "█" * len(part) if self.replace == "mask" else f"[{span.label}]"
                        )
                redacted.append("".join(parts))
            yield redacted
