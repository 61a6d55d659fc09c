"""A hub encoder, fine-tuned as a part of the embedder."""

import torch
from torch import Tensor

from ner_lightning.features.inputs import Input
from ner_lightning.features.windows import TransformerWindows
from ner_lightning.model.embedders.base import EmbedderPart
from ner_lightning.settings.run import Settings

_WINDOWS_AT_ONCE = 16


class FinetunedTransformer(EmbedderPart):
    pretrained = True

    def __init__(self, source: TransformerWindows) -> None:
        from ner_lightning.model import hub  # it takes seconds, and most models do without

        super().__init__()
        self.config = source.config
        self.model = hub.untrained_encoder(source.config)
        # Neither helps tagging; the pieces' table alone is a third of the optimizer's work.
        for unused in (self.model.get_input_embeddings(), getattr(self.model, "pooler", None)):
            if unused is not None:
                unused.requires_grad_(False)
        self.output_size = self.model.config.hidden_size

    def forward(self, pieces: Tensor, mask: Tensor, firsts: Tensor) -> Tensor:
        """The three `Windows` arrays to (N, D): the state of each word's first piece."""
        groups = [(pieces, mask)]
        if not torch.onnx.is_in_onnx_export():  # a graph cannot hold a loop of any length
            splits = pieces.split(_WINDOWS_AT_ONCE), mask.split(_WINDOWS_AT_ONCE)
            groups = list(zip(*splits, strict=True))
        states = [self.model(input_ids=ids, attention_mask=real)[0] for ids, real in groups]
        return torch.cat(states).flatten(0, 1).index_select(0, firsts)

    @classmethod
    def new_input(cls, settings: Settings) -> Input:
        from ner_lightning.model import hub

        embedder = settings.embedder
        config, tokenizer, longest = hub.describe_encoder(str(embedder.transformer))
        window = min(embedder.window, longest)
        return TransformerWindows(tokenizer, config, window, min(embedder.context, window // 4))

    def initialise(self, settings: Settings) -> None:
        from ner_lightning.model import hub

        trained = hub.trained_encoder(str(settings.embedder.transformer), self.config)
        self.model.load_state_dict(trained.state_dict())
