"""Opening a model that was saved in format 1, whose embedder was one module with switches."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import safetensors.numpy

from ner_lightning.features.arrays import Array
from ner_lightning.search.decoding import RunStage
from ner_lightning.settings.model import GROUPS
from ner_lightning.storage.old_settings import Stored

_WEIGHT_NAMES = {
    "words.tables.": "embedder.parts.words.tables.",
    "words.characters.": "embedder.parts.characters.",
    "words.offsets.": "embedder.parts.vectors.offsets.",
    "words.projection.": "embedder.projection.",
    "transformer.": "embedder.parts.transformer.",
}


def weight_name(old: str) -> str:
    for prefix, new in _WEIGHT_NAMES.items():
        if old.startswith(prefix):
            return new + old.removeprefix(prefix)
    return old


def upgrade_manifest(manifest: Stored) -> None:
    decoder = manifest["architecture"]["decoder"]
    manifest["graph_format"] = 1
    manifest["lattice"] = {
        "kind": decoder["lattice"],
        "order": decoder.get("order", 1),
        "backward": decoder.get("direction") == "backward",
        "alpha": decoder.get("alpha", 0),
    }


def upgrade_model(
    manifest: Stored, words: Stored, tables: Mapping[str, Array], state: bytes
) -> tuple[Stored, Stored, bytes]:
    """The manifest, the inputs' stored fields and the weights, as format 2 has them."""
    old = manifest["architecture"]
    embedder = old["embedder"]
    vocabularies = dict(words["vocabularies"])
    stored = {"splitter": words["splitter"]}
    parts: Stored = {}
    inputs: Stored = {}

    def add(name: str, part_class: str, input_class: str, **fields: Any) -> None:
        parts[name], inputs[name] = {"name": name, "class": part_class}, {"class": input_class}
        stored.update({f"{name}.{key}": value for key, value in fields.items()})

    alphabet = vocabularies.pop("character")
    add(
        "words",
        "WordTables",
        "WordForms",
        lowercase=embedder["lowercase"],
        vocabularies=vocabularies,
    )
    if embedder["characters"]:
        add("characters", "CharacterCNN", "Characters", alphabet=alphabet)
    if "vectors" in words:
        part = "FinetunedVectors" if old["finetune_vectors"] else "FixedVectors"
        add("vectors", part, "WordVectors", words=words["vectors"], table=tables["vectors"])
        parts["words"] |= {"word": False} if old["finetune_vectors"] else {}
    if "subwords" in words:
        tokenizer, table = words["subwords"], tables["subwords"]
        add("subwords", "SubwordVectors", "SubwordTable", tokenizer=tokenizer, table=table)
    if old["transformer"]:
        add("transformer", "FinetunedTransformer", "TransformerWindows", tokenizer=words["pieces"])
        inputs["transformer"] |= {key: embedder[key] for key in ("window", "context")}
        inputs["transformer"]["config"] = old["transformer"]

    groups = {group: old[group] for group in GROUPS}
    manifest = manifest | {"architecture": groups | {"parts": parts}, "inputs": inputs}
    weights = {weight_name(name): each for name, each in safetensors.numpy.load(state).items()}
    return manifest, stored, safetensors.numpy.save(weights)


def with_old_graphs(run: RunStage, word_parts: Sequence[str]) -> RunStage:
    """The `embed` graph of format 1 takes ids, characters, and all fixed vectors as one array."""

    def run_old(stage: str, *arrays: Array) -> list[Array]:
        if stage != "embed":
            return run(stage, *arrays)
        named = dict(zip(word_parts, arrays, strict=True))
        ids = named.pop("words")
        characters = named.pop("characters", ids[:, :1])
        fixed = np.concatenate([np.zeros((len(ids), 0), np.float32), *named.values()], axis=1)
        return run(stage, ids, characters, fixed)

    return run_old
