"""The model before training: new, or taken over from `init_from`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ner_lightning.data.nesting import choose_decoder, span_options
from ner_lightning.data.prepare import Prepared
from ner_lightning.errors import NerError
from ner_lightning.evaluation.mistakes import phrase_checksum
from ner_lightning.features.casing import casings
from ner_lightning.features.featurizer import Featurizer
from ner_lightning.features.frozen import FrozenEncoder
from ner_lightning.features.inputs import TrainingWords
from ner_lightning.features.spelling import UNKNOWN
from ner_lightning.features.words import canonical
from ner_lightning.formats.rules import read_rules
from ner_lightning.model.decoders import Decoder
from ner_lightning.model.embedders.base import EmbedderPart
from ner_lightning.model.embedders.embedder import list_parts
from ner_lightning.model.network import Network
from ner_lightning.model.saving import build_network
from ner_lightning.model.span_decoder import SpanDecoder
from ner_lightning.search.labels import PREFIXES, LabelSet
from ner_lightning.settings.model import (
    Architecture,
    DecoderSettings,
    EmbedderSettings,
    SearchSettings,
)
from ner_lightning.settings.run import AutoSpan, Settings
from ner_lightning.storage.model import SavedModel

_VOCABULARIES = ("words", "characters", "gazetteer")


def initial_model(settings: Settings, data: Prepared, resumed: SavedModel | None) -> SavedModel:
    """Everything that comes from data comes from here, and so from the training split alone.
    A `source` keeps its parts, and gains the new words and types."""
    train, splitter, source = data.train, data.splitter, data.source
    known = source.types if source else []
    types = resumed.types if resumed else [*known, *sorted(train.type_counts.keys() - set(known))]
    if data.distant:  # only a span decoder learns from matches
        settings = replace(settings, auto_span=AutoSpan(nested=0, sentences=0))
    encoder, decoder = settings.encoder, choose_decoder(settings, data.labelled)
    if issubclass(Decoder.named(decoder.class_name), SpanDecoder):
        learned = span_options(train, types, source.architecture.decoder.options if source else {})
        decoder = replace(decoder, options={**decoder.options, **learned})
    search = choose_search(settings.search, decoder)
    if source is None:
        parts = list_parts(settings)
        if data.distant:  # told where the matches are, it would find nothing else
            del parts["gazetteer"]
        classes = {name: EmbedderPart.named(part.class_name) for name, part in parts.items()}
        featurizer = Featurizer({name: each.new_input(settings) for name, each in classes.items()})
        encoder = replace(
            encoder, document_context=encoder.document_context and train.has_documents
        )
    else:
        parts, featurizer = source.architecture.parts, source.featurizer
    embedder = _embedder_to_store(settings.embedder, train.word_counts)

    words = list(dict.fromkeys(canonical(splitter.plain_letters(w)) for w in train.word_counts))
    recased = [list(map(rewrite, words)) for rewrite, _ in casings(settings.data.recase)]
    inputs = featurizer.fitted(TrainingWords(words, recased, splitter)).inputs
    if resumed:  # the checkpoint's rows are numbered as the stored vocabularies are
        inputs |= {k: each for k, each in resumed.featurizer.inputs.items() if k in _VOCABULARIES}
        old, new = resumed.featurizer.inputs.get("transformer"), inputs.get("transformer")
        if isinstance(old, FrozenEncoder) and isinstance(new, FrozenEncoder):
            # The weights have learned from this graph's states, which a later export may not give.
            inputs["transformer"] = replace(new, graph=old.graph, checksum=old.checksum)
    phrases = {sentence.phrase(span) for sentence in train.sentences for span in sentence.spans}
    checksums = np.array(list(map(phrase_checksum, phrases)), np.uint32)
    rules = [*(source.rules if source else ())]
    if settings.data.rules:  # they take the place of a source's, so that a rule can be taken back
        rules = read_rules(settings.data.rules)
    return SavedModel(
        Architecture(embedder, parts, encoder, decoder, search),
        types=types,
        featurizer=Featurizer(inputs),
        splitter=splitter,
        seen_entities=np.union1d(checksums, source.seen_entities if source else checksums),
        trained_on=np.array(sorted(data.trained_on), np.uint64),
        rules=rules,
    )


def choose_search(search: SearchSettings, chosen: DecoderSettings) -> SearchSettings:
    decoder = Decoder.named(chosen.class_name)
    if search.method == "auto":
        return replace(search, method=decoder.searches[0])
    if search.method not in decoder.searches:
        valid = [name for name in ("greedy", "viterbi", "beam") if name in decoder.searches]
        reason = decoder.why_no_other_search or "it does not offer that"
        raise NerError(
            f"decoder={chosen.name} cannot use search={search.method}: {reason}; "
            f"choose from {', '.join(valid)}"
        )
    return search


def _embedder_to_store(embedder: EmbedderSettings, counts: Mapping[str, int]) -> EmbedderSettings:
    def without_path(name: str | None) -> str | None:
        return name and Path(name).name

    word_dropout = embedder.word_dropout
    if word_dropout == "auto":
        # The share of tokens that occur once estimates how often a word is new (Good-Turing).
        new = sum(count == 1 for count in counts.values()) / sum(counts.values())
        word_dropout = round(min(max(10 * new, 0.1), 0.5), 1)
    character_dropout = embedder.character_dropout
    if character_dropout == "auto":
        character_dropout = round(0.3 * float(word_dropout), 2)
    return replace(
        embedder,
        character_dropout=character_dropout,
        word_dropout=word_dropout,
        subwords=without_path(embedder.subwords),
        transformer=without_path(embedder.transformer),
    )


def initial_network(model: SavedModel, settings: Settings, source: SavedModel | None) -> Network:
    network = build_network(model)
    if source is not None:
        _take_over(network, source)
    else:
        for part in network.embedder.all_parts.values():
            part.initialise(settings)
    return network


@torch.no_grad()
def _take_over(network: Network, source: SavedModel) -> None:
    """New words and tags come last, so each trained tensor is a corner of its new one."""
    trained = safetensors.torch.load(source.trained.state)
    had_spans, has_spans = (
        source.trained.lattice.kind == "span",
        network.decoder.lattice.kind == "span",
    )
    if had_spans != has_spans:  # layers for tags are of no use for spans
        trained = {name: each for name, each in trained.items() if not name.startswith("decoder.")}
    for name, weight in network.state_dict().items():
        if (old := trained.get(name)) is None:
            continue  # a layer that only the new decoder has
        if name.startswith(("embedder.parts.words.", "embedder.parts.characters.table")):
            weight[:] = old[UNKNOWN]  # what the model has taken these words for so far
        elif name.startswith("decoder.") and not has_spans:
            old = _with_new_types(old, weight.shape, source.labels)
        weight[tuple(map(slice, old.shape))] = old


def _with_new_types(weight: Tensor, shape: torch.Size, known: LabelSet) -> Tensor:
    """A new type's tags start as the mean of the known types', so that it looks like an entity
    at once, yet never outscores them all."""
    roles = len(PREFIXES[known.scheme])
    for axis, size in enumerate(shape):
        if added := (size - weight.shape[axis]) // roles:
            tags = weight.movedim(axis, 0)
            mean = tags[1 - len(known.tags) :].unflatten(0, (-1, roles)).mean(0)
            weight = torch.cat([tags, *[mean] * added]).movedim(0, axis)
    return weight
