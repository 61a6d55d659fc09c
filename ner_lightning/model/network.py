"""The whole network: embedder, encoder and decoder."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array
from ner_lightning.features.text import Batch
from ner_lightning.model.blocks import map_blocks
from ner_lightning.model.context import DocumentContext, SelfAttention
from ner_lightning.model.decoders import Decoder
from ner_lightning.model.embedders import WordEmbedder
from ner_lightning.model.encoders import Encoder
from ner_lightning.model.layers import Dropout
from ner_lightning.search.labels import LabelSet


class Network(nn.Module):
    """Training calls `forward`. Tagging runs the same modules one `stage` at a time, which lets
    it remember word vectors and run each stage from an exported graph."""

    def __init__(
        self, architecture: Mapping[str, Any], sizes: Mapping[str, int], labels: LabelSet
    ) -> None:
        super().__init__()
        embedder, encoder = architecture["embedder"], architecture["encoder"]
        self.words = WordEmbedder(embedder, sizes, architecture["finetune_vectors"])
        size = self.words.output_size
        self.transformer = None
        if architecture["transformer"]:
            from ner_lightning.model.transformer import TransformerEmbedder

            self.transformer = TransformerEmbedder(architecture["transformer"])
            size += self.transformer.output_size
        if not size:
            raise NerError("the embedder has no parts; switch one on, such as embedder.word=true")
        self.encoder = Encoder.build(encoder, input_size=size)
        size, heads = self.encoder.output_size, encoder["attention_heads"]
        self.attention = SelfAttention(size, heads) if heads else None
        self.context = DocumentContext(size) if encoder["document_context"] else None
        self.decoder = Decoder.build(architecture["decoder"], input_size=size, labels=labels)
        self.input_dropout = Dropout(embedder["dropout"])
        self.output_dropout = Dropout(encoder["dropout"])

    def forward(self, batch: Batch) -> Tensor:
        """(N, H) the states that the decoder reads."""
        vectors = self.words(*map(self._tensor, batch.words))
        if torch.is_autocast_enabled(vectors.device.type):  # cast once, before it is repeated
            vectors = vectors.to(torch.get_autocast_dtype(vectors.device.type))
        inputs = vectors.index_select(0, self._tensor(batch.word_index))
        if self.transformer is not None and batch.windows is not None:
            inputs = torch.cat([inputs, self.transformer(*map(self._tensor, batch.windows))], 1)
        states = map_blocks(self.encode, self.input_dropout(inputs), batch.lengths)
        if self.context is not None and batch.mentions is not None:
            states = self.context(states, self._tensor(batch.mentions))
        return self.output_dropout(states)

    def encode(self, inputs: Tensor, lengths: Tensor | None = None) -> Tensor:
        """(T, B, D) to (T, B, H)."""
        states = self.encoder(inputs, lengths)
        return states if self.attention is None else self.attention(states, lengths)

    def stages(self) -> dict[str, Callable[..., Any]]:
        stages = {
            "embed": self.words,
            "transform": self.transformer,
            "encode": self.encode,
            "mix": self.context,
            "score": self.decoder,
            "advance": getattr(self.decoder, "advance", None),
        }
        return {name: stage for name, stage in stages.items() if stage is not None}

    def run_stage(self, name: str, *arrays: Array) -> list[Array]:
        with torch.inference_mode():
            outputs = self.stages()[name](*map(self._tensor, arrays))
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return [output.float().cpu().numpy() for output in outputs]

    def _tensor(self, array: Array) -> Tensor:
        weight = self.decoder.first.weight
        dtype = weight.dtype if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=weight.device)
