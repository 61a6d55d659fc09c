"""The whole network: embedder, encoder and decoder."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ner_lightning.features.arrays import Array
from ner_lightning.features.batch import Batch
from ner_lightning.features.featurizer import Featurizer
from ner_lightning.features.plan import token_states
from ner_lightning.model import span_decoder  # noqa: F401 (so that it is found by its name)
from ner_lightning.model.blocks import map_blocks
from ner_lightning.model.context import DocumentContext, SelfAttention
from ner_lightning.model.decoders import Decoder
from ner_lightning.model.embedders.embedder import Embedder
from ner_lightning.model.encoders import Encoder
from ner_lightning.search.labels import LabelSet
from ner_lightning.settings.model import Architecture


class Network(nn.Module):
    """Its modules are the stages of `features/plan.py`, and it is that plan's torch backend."""

    def __init__(
        self, architecture: Architecture, featurizer: Featurizer, labels: LabelSet
    ) -> None:
        super().__init__()
        encoder = architecture.encoder
        self.embedder = Embedder(architecture, featurizer)
        self.encoder = Encoder.build(encoder, "encoder", input_size=self.embedder.output_size)
        size, heads = self.encoder.output_size, encoder.attention_heads
        self.attention = SelfAttention(size, heads) if heads else None
        self.skip = encoder.skip
        self.state_size = size = size + self.embedder.output_size * encoder.skip
        self.context = DocumentContext(size) if encoder.document_context else None
        self.decoder = Decoder.build(
            architecture.decoder, "decoder", input_size=size, labels=labels
        )
        self.input_dropout = nn.Dropout(architecture.embedder.dropout)
        self.output_dropout = nn.Dropout(encoder.dropout)

    def forward(self, batch: Batch) -> Tensor:
        """(N, H) the states that the decoder reads."""
        vectors = self.run("embed", *batch.word_arrays.values())
        if _in_mixed_precision(vectors):  # cast once, before each word's vector is repeated
            vectors = vectors.to(torch.get_autocast_dtype(vectors.device.type))
        vectors = vectors.index_select(0, self._tensor(batch.word_index))
        states = token_states(self, vectors, batch.token_arrays, batch.lengths, batch.mentions)
        return self.output_dropout(states)

    def stages(self) -> dict[str, Callable[..., Any]]:
        stages = {
            "embed": self.embedder,
            **{name: self.embedder.parts[name] for name in self.embedder.token_level},
            "encode": self.encode,
            "mix": self.context,
            "score": self.decoder,
            "advance": getattr(self.decoder, "advance", None),
            "classify": getattr(self.decoder, "classify", None),
        }
        return {name: stage for name, stage in stages.items() if stage is not None}

    def encode(self, inputs: Tensor, lengths: Tensor | None = None) -> Tensor:
        """(T, B, D) to (T, B, H)."""
        states = self.encoder(inputs, lengths)
        if self.attention is not None:
            states = self.attention(states, lengths)
        return torch.cat([states, inputs.to(states.dtype)], dim=2) if self.skip else states

    def run(self, stage: str, *inputs: Tensor | Array) -> Any:
        return self.stages()[stage](*map(self._tensor, inputs))

    def join(self, vectors: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(vectors), dim=1)

    def encode_sentences(self, vectors: Tensor, lengths: Array) -> Tensor:
        return map_blocks(self.encode, self.input_dropout(vectors), lengths)

    def run_on_arrays(self, stage: str, *arrays: Array) -> list[Array]:
        """A stage as the searches and the tagger call it: from NumPy to NumPy."""
        with torch.inference_mode():
            outputs = self.run(stage, *arrays)
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return [output.float().cpu().numpy() for output in outputs]

    @property
    def transitions(self) -> Array | None:
        """The decoder's, as the searches take them."""
        table = self.decoder.transitions()
        return None if table is None else table.detach().cpu().numpy().copy()

    @property
    def trained_parameters(self) -> int:
        return sum(each.numel() for each in self.parameters() if each.requires_grad)

    @property
    def pretrained_parts(self) -> list[nn.Module]:
        return [part for part in self.embedder.all_parts.values() if part.pretrained]

    def _tensor(self, array: Tensor | Array) -> Tensor:
        if isinstance(array, Tensor):
            return array
        weight = self.decoder.first.weight
        dtype = weight.dtype if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=weight.device)


def _in_mixed_precision(tensor: Tensor) -> bool:
    device = tensor.device.type
    return torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
