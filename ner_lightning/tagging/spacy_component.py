"""A tagger as a spaCy component: `nlp.add_pipe("ner_lightning", config={"path": RUN})`.

spaCy imports this file through an entry point whenever it makes any pipeline, so it must be light.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, starmap, tee
from pathlib import Path
from typing import TYPE_CHECKING, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from ner_lightning.text import spans

if TYPE_CHECKING:
    from ner_lightning.tagging.tagger import Tagger
    from ner_lightning.text.spans import Entity


class EntityTagger:
    """Tags a Doc's text with the model's own tokens, so it finds what `Tagger.tag` finds. Like
    spaCy's own components it keeps the entities that are set already, unless `overwrite`."""

    def __init__(
        self,
        path: str,
        threshold: float | dict[str, float],
        overwrite: bool,
        device: str,
        spans_key: str,
    ) -> None:
        self.path, self.threshold, self.overwrite, self.device = path, threshold, overwrite, device
        self.spans_key = spans_key

    @cached_property
    def tagger(self) -> Tagger:
        """Loaded on first use. `spacy.load` builds the component with the path that it once had,
        which may be gone, and only then calls `from_disk`."""
        from ner_lightning.tagging.tagger import Tagger

        return Tagger.load(self.path, self.device)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.tagger.tag(doc.text, self.threshold))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """`batch_size` is not used: the tagger's own batches, counted in tokens, are quicker."""
        behind, ahead = tee(docs)
        found = self.tagger.tag_many((doc.text for doc in ahead), self.threshold)
        yield from map(self._annotate, behind, found, strict=True)

    def to_disk(self, path: str | Path, exclude: Sequence[str] = ()) -> None:
        self.tagger.model.save(Path(path))

    def from_disk(self, path: str | Path, exclude: Sequence[str] = ()) -> EntityTagger:
        from ner_lightning.tagging.tagger import Tagger

        self.tagger = Tagger.load(Path(path), self.device)
        return self

    def _annotate(self, doc: Doc, entities: Sequence[Entity]) -> Doc:
        """`doc.ents` cannot overlap, so it gets the outermost, and `doc.spans` all."""
        # Over characters, since splitting a token renumbers those after it.
        kept = [
            (span.start_char, span.end_char, span.label_, span.kb_id_, span.id_)
            for span in (() if self.overwrite else doc.ents)
        ]
        found = [spans.Span(entity.start, entity.end, entity.label) for entity in entities]
        edges = sorted({edge for span in found for edge in span[:2]})
        token_edges = {edge for token in doc for edge in (token.idx, token.idx + len(token))}
        if not token_edges.issuperset(edges):
            _split_tokens(doc, edges)

        def is_free(span: spans.Span) -> bool:
            following = bisect_right(kept, span.start, key=lambda each: each[1])
            return following == len(kept) or kept[following][0] >= span.end

        def in_doc(start: int, end: int, label: str, kb_id: str = "", span_id: str = "") -> Span:
            return cast(Span, doc.char_span(start, end, label, kb_id, span_id=span_id))

        outer = [*kept, *(each for each in spans.outermost(found) if is_free(each))]
        doc.set_ents(list(starmap(in_doc, outer)), default="outside")
        earlier = [] if self.overwrite else list(doc.spans.get(self.spans_key, []))
        doc.spans[self.spans_key] = [*earlier, *(in_doc(*each) for each in found)]
        return doc


def _split_tokens(doc: Doc, edges: Sequence[int]) -> None:
    """Split each token that has one of these character offsets inside it."""
    is_parsed = doc.has_annotation("DEP")
    sentence_starts = {token.idx: token.is_sent_start for token in doc}
    with doc.retokenize() as retokenizer:
        for token in doc:
            start, end = token.idx, token.idx + len(token)
            if inside := edges[bisect_right(edges, start) : bisect_left(edges, end)]:
                cuts = pairwise([start, *inside, end])
                pieces = [token.text[a - start : b - start] for a, b in cuts]
                # The first piece takes the token's place in a parse, and the others hang from it.
                first = (token, 0)
                heads = [first if token.head == token else token.head, *[first] * len(inside)]
                relations = [token.dep_, *["dep"] * len(inside)]
                retokenizer.split(token, pieces, heads, {"DEP": relations} if is_parsed else {})
    if not is_parsed:  # spaCy has just derived the sentences from a parse that is not there
        for token in doc:
            token.is_sent_start = sentence_starts.get(token.idx, False)


# Below the class, since spaCy evaluates these annotations as it registers the function.
@Language.factory(
    "ner_lightning",
    default_config={"threshold": 0.0, "overwrite": False, "device": "cpu", "spans_key": "sc"},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
)
def make_component(
    nlp: Language,
    name: str,
    path: str,
    threshold: float | dict[str, float],
    overwrite: bool,
    device: str,
    spans_key: str,
) -> EntityTagger:
    return EntityTagger(path, threshold, overwrite, device, spans_key)
