"""A hub encoder as part of the embedder. It needs the `transformer` extra."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ner_lightning.errors import NerError, missing_extra
from ner_lightning.features.pieces import Pieces
from ner_lightning.model.layers import Dropout

try:
    import transformers
except ImportError as error:
    raise missing_extra("embedder=transformer", "transformer") from error

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

_WINDOWS_AT_ONCE = 16


class TransformerEmbedder(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        """An untrained encoder of a type that the library itself implements."""
        super().__init__()
        built = transformers.AutoConfig.for_model(**config)
        self.model = transformers.AutoModel.from_config(
            built, trust_remote_code=False, dtype=torch.float32
        )
        # Neither helps tagging; the pieces' table alone is a third of the optimizer's work.
        for unused in (self.model.get_input_embeddings(), getattr(self.model, "pooler", None)):
            if unused is not None:
                unused.requires_grad_(False)
        # The library's dropout draws its masks slowly, which costs a CPU a sixth of each step.
        for parent in list(self.model.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Dropout):
                    setattr(parent, name, Dropout(child.p))
        self.output_size: int = built.hidden_size

    def forward(self, pieces: Tensor, mask: Tensor, firsts: Tensor) -> Tensor:
        """The three `Windows` arrays to (N, D): the state of each word's first piece."""
        groups = zip(pieces.split(_WINDOWS_AT_ONCE), mask.split(_WINDOWS_AT_ONCE), strict=True)
        states = [self.model(input_ids=ids, attention_mask=real)[0] for ids, real in groups]
        return torch.cat(states).flatten(0, 1).index_select(0, firsts)

    def load_pretrained(self, name: str) -> None:
        with _fetching(name):
            trained = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
        self.model.load_state_dict(trained.state_dict())


def describe_pretrained(name: str) -> tuple[dict[str, Any], Pieces, int]:
    """A hub model's architecture, without paths; its tokenizer; and its longest window."""
    with _fetching(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        pieces = Pieces(tokenizer.backend_tokenizer.to_str())
    if config.is_encoder_decoder:
        raise NerError(f"{name} is an encoder-decoder; embedder.transformer needs an encoder")
    described = {k: v for k, v in config.to_dict().items() if k[0] != "_" and k != "auto_map"}
    for key in described.keys() & {"attention_probs_dropout_prob", "attention_dropout"}:
        described[key] = 0.0  # with it, attention leaves the fused kernel on a CPU
    # RoBERTa keeps two of its positions for itself.
    return described, pieces, getattr(config, "max_position_embeddings", 514) - 2


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, AttributeError) as error:
        raise NerError(
            f"cannot load the transformer {name} ({str(error).splitlines()[0][:120]}); check the "
            "name and the connection, or set embedder.transformer to a local folder"
        ) from error
