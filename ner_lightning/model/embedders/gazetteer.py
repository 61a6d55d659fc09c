"""A gazetteer's matches as a part of the embedder."""

from functools import lru_cache
from pathlib import Path

from torch import Tensor, nn

from ner_lightning.cache import content_key
from ner_lightning.features.gazetteer import ROLES, Gazetteer
from ner_lightning.features.inputs import Input
from ner_lightning.formats.names import read_names
from ner_lightning.model.embedders.base import EmbedderPart
from ner_lightning.settings.run import Settings
from ner_lightning.text.normalisation import plain_forms


class GazetteerMatches(EmbedderPart):
    """A learned vector for each type and role of a match; zero outside matches."""

    def __init__(self, source: Gazetteer, gazetteer_size: int) -> None:
        super().__init__()
        self.by_type = nn.Embedding(1 + len(source.types) * ROLES, gazetteer_size, padding_idx=0)
        self.by_case = nn.Embedding(1 + ROLES, gazetteer_size, padding_idx=0)
        self.output_size = gazetteer_size

    @classmethod
    def new_input(cls, settings: Settings) -> Input:
        path = Path(str(settings.data.gazetteer))
        return _load(path, content_key(path))

    def forward(self, matches: Tensor) -> Tensor:
        """A `Gazetteer`'s array, to (N, gazetteer_size)."""
        return self.by_type(matches[:, :-1]).sum(1) + self.by_case(matches[:, -1])


@lru_cache(maxsize=1)  # so that a sweep reads its list once
def _load(path: Path, _content: str) -> Gazetteer:
    plain = plain_forms()
    return Gazetteer.of((name.translate(plain), label) for name, label in read_names(path))
