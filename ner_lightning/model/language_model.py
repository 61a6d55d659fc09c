"""A second task for the encoder, in training only: predicting the neighbouring words."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ner_lightning.features.arrays import Array
from ner_lightning.model.cpu import Linear
from ner_lightning.model.decoders import earlier_tags
from ner_lightning.model.objectives import Objective, Step

_WORDS = 1000  # the commonest; all others are one class
_BOUNDARY = 0  # the class beyond a sentence's ends
_HIDDEN_SIZE = 50


class LanguageModel(Objective):
    """Rei (2017). The first half of a state, which has read rightward, predicts the next word,
    and the second half the previous one. So a token outside entities teaches something too."""

    def __init__(self, state_size: int, word_ids: Array) -> None:
        """`word_ids` (N,) are the training split's word ids."""
        super().__init__()
        ranks = np.argsort(-np.bincount(word_ids), kind="stable").argsort()
        # The last entry serves all higher ids: words that only a recased copy has are the rarest.
        self.classes = 1 + np.minimum(np.append(ranks, ranks.max()), _WORDS)
        self.width, outputs = (state_size + 1) // 2, int(self.classes.max()) + 1
        self.next, self.previous = (
            nn.Sequential(
                Linear(self.width, _HIDDEN_SIZE), nn.Tanh(), Linear(_HIDDEN_SIZE, outputs)
            )
            for _ in range(2)
        )

    def forward(self, step: Step) -> Tensor:
        """To halve the cost, even tokens predict the next word and odd ones the previous."""
        states, batch = step.states, step.batch
        classes = self.classes.take(batch.word_arrays["words"][batch.word_index, 0], mode="clip")
        following, preceding = neighbours(classes, batch.lengths)
        scores = self.next(states[::2, : self.width]), self.previous(states[1::2, -self.width :])
        gold = np.concatenate([following[::2], preceding[1::2]])
        wanted = torch.as_tensor(gold, device=states.device)
        return 2 * cross_entropy(torch.cat(scores).float(), wanted, reduction="sum")


def neighbours(classes: Array, lengths: Array) -> tuple[Array, Array]:
    """(N,) the class after each token and the class before it, within its sentence."""
    following = earlier_tags(classes, lengths, 1, _BOUNDARY, reverse=True)
    return following[:, 0], earlier_tags(classes, lengths, 1, _BOUNDARY)[:, 0]
