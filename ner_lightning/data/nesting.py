"""How the training entities overlap, and so which decoder can learn them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from ner_lightning.settings.model import DecoderSettings
from ner_lightning.settings.run import Settings
from ner_lightning.text.corpus import Corpus

# Of all spans. A rarer kind of overlap is more often a slip, and allowing it would cost precision.
_LEAST_SHARE = 0.005


def choose_decoder(settings: Settings, gold: Corpus) -> DecoderSettings:
    """The span decoder where `auto_span` says so, and otherwise the settings' own."""
    auto, spans = settings.auto_span, gold.type_counts.total()
    if auto.nested is not None and (
        gold.nested >= auto.nested * spans or len(gold.sentences) <= auto.sentences
    ):
        span: Any = {"name": "span", "class_name": "SpanDecoder", "options": {}}
        return replace(settings.decoder, **span, nonlinearity="relu")
    return settings.decoder


def span_options(train: Corpus, types: Sequence[str], known: Mapping[str, Any]) -> dict[str, Any]:
    """The span decoder's `classes` and `overlaps`. A continued model keeps the `known` ones."""
    kinds: Counter[str] = Counter()
    type_sets: Counter[tuple[str, ...]] = Counter()
    for sentence in train.sentences:
        open_ends: list[int] = []
        longest_first = sorted(sentence.spans, key=lambda span: (span.start, -span.end))
        for (start, end), same in groupby(longest_first, lambda span: span[:2]):
            type_sets[tuple(sorted(span.label for span in same))] += 1
            open_ends = [each for each in open_ends if each > start]
            kinds.update({"nested" if end <= each else "crossing" for each in open_ends})
            open_ends.append(end)
    least = _LEAST_SHARE * type_sets.total()
    several = sorted(own for own, count in type_sets.items() if len(own) > 1 and count >= least)
    classes = [*map(tuple, known.get("classes", ())), *((name,) for name in types), *several]
    overlaps = {*known.get("overlaps", ()), *(kind for kind in kinds if kinds[kind] >= least)}
    return {"classes": list(map(list, dict.fromkeys(classes))), "overlaps": sorted(overlaps)}
