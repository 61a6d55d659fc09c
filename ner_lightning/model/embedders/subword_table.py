"""Making a `SubwordTable` from a hub model's input embeddings."""

from functools import lru_cache

import numpy as np
import safetensors.torch
import torch

from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array
from ner_lightning.features.hub_files import derived, explain, hub_file, model_version, weights_file
from ner_lightning.features.pieces import SubwordTable, require_fitting_tokenizer

_SETTING = "embedder.subwords"
_TABLE_NAMES = ("word_embeddings.weight", "wte.weight", "tok_embeddings.weight", "shared.weight")


def load_subword_table(model: str, width: int) -> SubwordTable:
    return _load(model, model_version(model, _SETTING), width)


@lru_cache(maxsize=1)  # so that a sweep reads it once
def _load(model: str, version: str, width: int) -> SubwordTable:
    made = derived(model, version, f"subwords {width}", lambda: {"table": _reduced(model, width)})
    try:
        tokenizer = hub_file(model, "tokenizer.json", _SETTING).read_text("utf-8")
    except NerError:  # transformers makes one from a SentencePiece model or a list of pieces
        from ner_lightning.model import hub

        tokenizer = hub.tokenizer_definition(model, _SETTING)
    require_fitting_tokenizer(model, tokenizer, len(made["table"]))
    return SubwordTable(tokenizer, made["table"])


def _embeddings(model: str) -> Array:
    """Through torch, because NumPy has no bfloat16."""
    path = weights_file(model, _TABLE_NAMES, _SETTING)
    try:
        if path.suffix == ".bin":
            weights = torch.load(path, "cpu", weights_only=True)
        else:
            weights = safetensors.torch.load_file(path)
    except Exception as error:  # the two readers' errors share no narrower base
        raise NerError(f"cannot read {path.name} of {model}: {explain(error)}") from error
    name = next((name for name in sorted(weights) if name.endswith(_TABLE_NAMES)), None)
    if name is None:
        raise NerError(f"{model} has no word embeddings; choose another {_SETTING}")
    return weights[name].float().numpy().copy()


def _reduced(model: str, width: int) -> Array:
    """The embeddings at unit length, reduced to `width` by PCA."""
    table = _embeddings(model)
    table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
    table -= table.mean(axis=0)
    _, directions = np.linalg.eigh(table.T @ table)
    table = table @ np.ascontiguousarray(directions[:, -width:])
    return (table * (0.7 / table.std())).astype(np.float16)
