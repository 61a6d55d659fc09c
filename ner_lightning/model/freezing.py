"""Turning the first layers of a hub encoder into a `FrozenEncoder`: export, then quantise."""

import zlib
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ner_lightning.errors import NerError, first_line
from ner_lightning.features.arrays import Array
from ner_lightning.features.frozen import FrozenEncoder
from ner_lightning.features.hub_files import derived, model_version
from ner_lightning.features.pieces import Pieces
from ner_lightning.model.graphs import export_graph, require_same_output
from ner_lightning.model.quantising import quantised
from ner_lightning.onnx_sessions import open_session

_RECIPE = 5  # raise it when the cached result would change
# Ordinary text, on which the quantiser sees each dimension's mean and how large it gets.
_PROBE = (
    "On Monday, Maria Keller (42) told Reuters that the bank's profit rose 3.5% in 2019. "
    "El alcalde de Sevilla visitó ayer la fábrica, según informó la agencia. "
    "李明昨天在上海参加了联合国的会议。 Президент компании прилетел в Казань вчера. "
    "lol can't wait 4 the game tonight @sam #GoBlue Die Regierung in Wien hat neue Regeln. "
    "Patients who took aspirin had lower levels of IL-6, but the cause is still unknown."
)


def freeze(name: str, layers: int | str, window: int, context: int) -> FrozenEncoder:
    return _frozen(name, model_version(name, "embedder.transformer"), layers, window, context)


@lru_cache(maxsize=1)  # so that a sweep opens it once
def _frozen(name: str, version: str, layers: int | str, window: int, context: int) -> FrozenEncoder:
    made = derived(name, version, f"frozen {layers} {_RECIPE}", lambda: _make(name, layers))
    checksum = 0  # stored states are found by it, so it covers all that they depend on
    for part in ("tokenizer", "table", "scales", "graph"):
        checksum = zlib.crc32(made[part].data, checksum)
    width, longest = made["sizes"].tolist()
    window = min(window, longest)
    return FrozenEncoder(
        tokenizer=made["tokenizer"].tobytes().decode(),
        table=made["table"],
        scales=made["scales"],
        graph=made["graph"],
        checksum=f"{checksum:08x}",
        width=width,
        window=window,
        context=min(context, window // 4),
    )


class FirstLayers(nn.Module):
    """From input embeddings (B, T, D) to the mean of the last two layers' states (B, T, H)."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, embeddings: Tensor) -> Tensor:
        states = self.encoder(inputs_embeds=embeddings, output_hidden_states=True).hidden_states
        return (states[-2] + states[-1]) / 2


def _make(name: str, layers: int | str) -> dict[str, Array]:
    from ner_lightning.model import hub  # it takes seconds, and a cached encoder does without

    config, tokenizer, longest = hub.describe_encoder(name)
    total = hub.count_layers(config)
    if not isinstance(layers, int):
        layers = max(2 * total // 3, min(total, 6))  # later ones specialise in predicting words
    if layers > total:
        raise NerError(f"{name} has only {total} layers; lower embedder.frozen_layers")
    encoder = hub.trained_encoder(
        name, hub.with_layers(config, layers), attn_implementation="eager"
    )
    table, scales = _integer_rows(encoder.get_input_embeddings().weight.detach().numpy())
    encoder.set_input_embeddings(nn.Embedding(1, table.shape[1]))  # frees up to a gigabyte
    pieces = Pieces(tokenizer)
    ids = [*pieces.opening, *pieces.split_text(_PROBE)[0][: longest - 2], *pieces.closing]
    probe = (table[ids] * scales[ids, None])[None]
    graph, width = _exported(name, FirstLayers(encoder).eval(), probe)
    del encoder
    graph = quantised(graph, {"embeddings": probe})
    return {
        "tokenizer": np.frombuffer(tokenizer.encode(), np.uint8),
        "table": table,
        "scales": scales,
        "graph": np.frombuffer(graph.SerializeToString(), np.uint8),
        "sizes": np.array([width, longest]),
    }


def _integer_rows(table: Array) -> tuple[Array, Array]:
    """(pieces, D) to 8-bit integers and a scale for each row, without a second copy in floats."""
    scales = np.maximum(np.maximum(table.max(1), -table.min(1)), 1e-12) / 127
    rows = [np.rint(row / scale).astype(np.int8) for row, scale in zip(table, scales, strict=True)]
    return np.array(rows), scales


def _exported(name: str, layers: nn.Module, probe: Array) -> tuple[onnx.ModelProto, int]:
    """The graph, checked against torch at other sizes than it was traced with."""
    batch = np.concatenate([probe, probe[:, ::-1]])
    embeddings = torch.from_numpy(batch)
    try:
        with torch.no_grad():
            expected = layers(embeddings).numpy()
        graph = export_graph(layers, {"embeddings": embeddings[:1, :-3]}, 2, with_weights=True)
        session = open_session(graph.SerializeToString())
        require_same_output(session.run(None, {"embeddings": batch}), expected)
    except Exception as error:  # the exporter's and the runtime's errors share no narrower base
        raise NerError(
            f"{name} cannot be exported to ONNX ({first_line(error)}); choose another "
            "embedder.transformer, or fine-tune it with model=transformer"
        ) from error
    return graph, expected.shape[2]
