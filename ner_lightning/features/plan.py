"""The order of the network's stages, written once for training and for tagging.

    embed      each distinct word to a vector; the caller does this, since tagging caches it
    (a part)   each token-level part of the embedder, under its own name
    encode     the encoder, over whole sentences
    mix        document context, if the model has it
    score      the decoder; `search.decoding` runs it, and its `advance` or `classify`

Training runs the stages on torch tensors. Tagging runs the same modules on NumPy arrays,
usually as exported ONNX graphs.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ner_lightning.features.arrays import Array

STAGES = ("embed", "encode", "mix", "score", "advance", "classify")


class Backend[T](Protocol):
    """T is a tensor or an array."""

    def run(self, stage: str, *inputs: T | Array) -> T: ...

    def join(self, vectors: Sequence[T]) -> T:
        """Concatenate (N, D1), (N, D2), ... along the second axis."""

    def encode_sentences(self, vectors: T, lengths: Array) -> T:
        """Run `encode` over tokens (N, D) that are laid end to end."""


def token_states[T](
    backend: Backend[T],
    word_vectors: T,
    token_arrays: Mapping[str, Sequence[Array]],
    lengths: Array,
    mentions: Array | None,
) -> T:
    """From each token's word vector (N, D) to the state (N, H) that the decoder reads."""
    in_context = [backend.run(part, *arrays) for part, arrays in token_arrays.items()]
    vectors = backend.join([word_vectors, *in_context]) if in_context else word_vectors
    states = backend.encode_sentences(vectors, lengths)
    return states if mentions is None else backend.run("mix", states, mentions)
