"""From a word's features to its vector. Context plays no part, so each distinct word runs once."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from ner_lightning.features.featurizer import PADDING, UNKNOWN
from ner_lightning.features.words import Forms
from ner_lightning.model.layers import Linear


def _table(rows: int, width: int, scale: float) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=scale)
    return table


class CharacterCNN(nn.Module):
    """Filters over each three characters, and their maximum over the word."""

    def __init__(self, characters: int, width: int, filters: int) -> None:
        super().__init__()
        self.table = _table(characters, width, 0.5)
        self.filters = Linear(3 * width, filters)

    def forward(self, spelled: Tensor) -> Tensor:
        """(W, L) characters between a start and an end mark, then padding, to (W, filters)."""
        # A window that ends in padding is replaced by the first, which leaves the maximum as it is.
        windows = torch.stack([spelled[:, :-2], spelled[:, 1:-1], spelled[:, 2:]], dim=2)
        windows = torch.where(windows[:, :, 2:] == PADDING, windows[:, :1], windows)
        return self.filters(self.table(windows).flatten(2)).max(dim=1).values


class WordEmbedder(nn.Module):
    """The concatenation of the parts that the `embedder` group switches on."""

    def __init__(self, settings: Mapping[str, Any], sizes: Mapping[str, int], finetune: bool):
        super().__init__()
        finetune = finetune and sizes["vectors"] > 0
        widths = {"word": settings["word_size"]} if settings["word"] and not finetune else {}
        if settings["features"]:
            affix = settings["affix_size"]
            widths |= {"shape": settings["shape_size"], "prefix": affix, "suffix": affix}
        self.tables = nn.ModuleDict(
            {name: _table(sizes[name], width, 0.1) for name, width in widths.items() if width}
        )
        self.word_dropout = settings["word_dropout"]
        self.fixed_size = sizes["vectors"] + sizes["subwords"]
        self.output_size = sum(widths.values()) + self.fixed_size

        self.characters = self.offsets = self.projection = None
        if settings["characters"]:
            filters = settings["character_filters"]
            self.characters = CharacterCNN(sizes["character"], settings["character_size"], filters)
            self.output_size += filters
        if finetune:
            # Fine-tuning as a learned offset: words that training never saw keep their vectors.
            self.offsets = nn.Embedding(sizes["word"], sizes["vectors"], padding_idx=UNKNOWN)
            nn.init.zeros_(self.offsets.weight)
        if settings["projection"] and self.output_size:
            self.projection = Linear(self.output_size, settings["projection"])
            self.output_size = settings["projection"]

    def forward(self, ids: Tensor, characters: Tensor, vectors: Tensor) -> Tensor:
        """The three `WordArrays` to (W, D)."""
        columns = dict(zip(Forms._fields, ids.unbind(1), strict=True))
        if self.training and self.word_dropout:
            # Affixes too: a prefix and a suffix together would give a rare word away.
            for name in ("word", "prefix", "suffix"):
                dropped = torch.rand(len(ids), device=ids.device) < self.word_dropout
                columns[name] = columns[name].masked_fill(dropped, UNKNOWN)
        parts = [table(columns[name]) for name, table in self.tables.items()]
        if self.characters is not None:
            parts.append(self.characters(characters).float())
        if self.offsets is not None:
            width = self.offsets.embedding_dim
            parts += [vectors[:, :width] + self.offsets(columns["word"]), vectors[:, width:]]
        elif self.fixed_size or not parts:
            parts.append(vectors)
        joined = torch.cat(parts, dim=1)
        return joined if self.projection is None else self.projection(joined)
