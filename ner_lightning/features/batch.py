"""What one training step gets."""

from dataclasses import dataclass

from ner_lightning.features.arrays import Array


@dataclass
class Targets:
    """What the network should predict for N tokens, out of K tags."""

    tags: Array  # (N,) the gold tags; O where a tag is not known
    allowed: Array | None = None  # (N, K) every tag that may be right, if some are not known
    spans: Array | None = None  # (G, 3) the start, end and type of all entities, for `decoder=span`
    match_weights: Array | None = None  # (N,) of labels from a list of names; 0 for the others


@dataclass
class Batch:
    word_arrays: dict[str, Array]  # by embedder part, for the batch's W distinct words
    word_index: Array  # (N,) each token's row among them
    token_arrays: dict[str, tuple[Array, ...]]  # by embedder part
    lengths: Array  # (sentences,)
    mentions: Array | None  # (N,) equal for one word in one document; for document context
    targets: Targets
    sentences: Array  # their numbers in their split
