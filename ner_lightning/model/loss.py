"""The weighted list of objectives that the `loss` group asks for."""

from torch import Tensor, nn

from ner_lightning.features.arrays import Array
from ner_lightning.model.language_model import LanguageModel
from ner_lightning.model.objectives import Objective, Step, WeightNorms
from ner_lightning.settings.run import LossSettings


class Loss(nn.Module):
    def __init__(
        self, settings: LossSettings, state_size: int, word_ids: Array, tokens_per_batch: float
    ) -> None:
        super().__init__()
        provided = {"state_size": state_size, "word_ids": word_ids}
        weighted = {"tags": (1.0, Objective.build(settings, "loss", **provided))}
        if settings.language_model:
            weighted["language_model"] = (
                settings.language_model,
                LanguageModel(state_size, word_ids),
            )
        if settings.l2:
            weighted["l2"] = settings.l2, WeightNorms(tokens_per_batch)
        for name, extra in settings.extra.items():
            weighted[name] = extra.weight, Objective.build(extra, f"loss.extra.{name}", **provided)
        self.weights = {name: weight for name, (weight, _) in weighted.items()}
        self.objectives = nn.ModuleDict({name: each for name, (_, each) in weighted.items()})

    def forward(self, step: Step) -> dict[str, Tensor]:
        """Each objective's weighted loss, summed over the batch's tokens."""
        losses = {name: self.weights[name] * each(step) for name, each in self.objectives.items()}
        return losses | {"tags": losses["tags"] + step.supervised.own_loss}

    def after_validation(self, precision: float, recall: float) -> None:
        for objective in self.objectives.values():
            assert isinstance(objective, Objective)
            objective.after_validation(precision, recall)
