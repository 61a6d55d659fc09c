"""The LightningModule."""

import math
from collections.abc import Callable
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from ner_lightning.errors import NerError
from ner_lightning.evaluation.counts import count_totals
from ner_lightning.features.batch import Batch
from ner_lightning.model.loss import Loss
from ner_lightning.model.objectives import Step
from ner_lightning.model.saving import with_graphs, with_weights
from ner_lightning.search.decoded import Decoded
from ner_lightning.search.decoding import Decoding
from ner_lightning.settings.run import Settings
from ner_lightning.storage.model import SavedModel
from ner_lightning.text.spans import Span
from ner_lightning.training.batches import EncodedSplit
from ner_lightning.training.datamodule import NerDataModule
from ner_lightning.training.initial_model import initial_network
from ner_lightning.training.metrics import EntityScores, LossPerToken
from ner_lightning.training.optimizers import build_optimizer, parameter_groups, rate_factor

COUNTS = ("correct", "predicted", "gold", "tokens")  # callbacks may monitor them; no curves


class NerModule(LightningModule):
    """Logs `train/loss`, and `loss`, `f1`, `precision`, `recall` and `accuracy` under `dev/` or
    `test/`. Losses are in nats per token, and curves are drawn by epoch."""

    def __init__(self, settings: Settings, data: NerDataModule) -> None:
        super().__init__()
        self.settings, self.data = settings, data
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed)
            self.network = initial_network(data.model, settings, data.prepared.source)
            state_size, word_ids = self.network.state_size, data.train.word_ids
            self.loss = Loss(settings.loss, state_size, word_ids, data.tokens_per_batch)
        self.network.decoder.count(
            data.train.tags, data.train.text.lengths[: len(data.train.sentences)]
        )
        if data.prepared.source is None and self.network.embedder.token_level:
            for name, arrays in data.train.sample().token_arrays.items():
                self.network.embedder.all_parts[name].observe(*arrays)
        self.train_loss, self.scored_loss = LossPerToken(), LossPerToken()
        self.scores = EntityScores()

    @property
    def epoch_number(self) -> int:
        """Counted from 1. After `fit`, Lightning has already counted the last epoch."""
        return self.current_epoch + 1 if self.trainer.state.fn == "fit" else self.current_epoch

    def export(self) -> SavedModel:
        """The model with its present weights, for a `Tagger` or to `save`."""
        return with_graphs(with_weights(self.data.model, self.network))

    def on_train_epoch_start(self) -> None:
        self.train_loss.reset()

    def training_step(self, batch: Batch) -> Tensor:
        losses = self.loss(Step(self.network, batch, self.network(batch)))
        self.train_loss.update(losses["tags"].detach(), len(batch.word_index))
        # Reading a number from a GPU waits for it, so there the epoch's sum is checked at its end.
        if self.device.type == "cpu" or self.trainer.is_last_batch:
            self._finite(self.train_loss.sums[0])
        # A fixed divisor: a token weighs the same in a batch of short sentences as of long ones.
        return torch.stack(list(losses.values())).sum() / self.data.tokens_per_batch

    def on_train_epoch_end(self) -> None:
        self._log("train", {"loss": self._finite(self.train_loss.compute())})

    def on_validation_epoch_start(self) -> None:
        self._start_scoring()

    def validation_step(self, batch: Batch | None) -> None:
        self._score(batch, self.data.dev)

    def on_validation_epoch_end(self) -> None:
        scores = self._finish_scoring("dev")
        if (
            self.trainer.state.fn == "fit"
            and not self.trainer.sanity_checking
            and self.data.dev_tells_epochs_apart
        ):
            self.loss.after_validation(scores["precision"], scores["recall"])

    def on_test_epoch_start(self) -> None:
        self._start_scoring()

    def test_step(self, batch: Batch | None) -> None:
        self._score(batch, self.data.test)

    def on_test_epoch_end(self) -> None:
        self._finish_scoring("test")

    def on_predict_start(self) -> None:
        self._start_scoring()

    def predict_step(self, batch: Batch | None) -> list[list[str]]:
        """The IOB2 tags of each sentence."""
        return [] if batch is None else self._decode(self._states(batch), batch, lambda b: b.iob2())

    def _start_scoring(self) -> None:
        network, model = self.network, self.data.model
        lattice, run = network.decoder.lattice, network.run_on_arrays
        self.decoding = Decoding.of(
            model.architecture, model.labels, lattice, network.transitions, run
        )
        self.scored_loss.reset()
        self.scores.reset()
        # A process whose share of the split is empty must still take part in the sums.
        self.scored_loss.update(0, 0)
        self.scores.update(count_totals([], []))

    def _score(self, batch: Batch | None, split: EncodedSplit | None) -> None:
        if batch is None or split is None:
            return
        step = Step(self.network, batch, self._states(batch))
        with torch.autocast(self.device.type, enabled=False):
            loss = step.negative_log_likelihood(step.scores) + step.supervised.own_loss
        self.scored_loss.update(self._finite(loss), len(batch.word_index))
        gold = [split.sentences[number] for number in batch.sentences]
        found = self._decode(
            step.states, batch, lambda block: block.by_sentence(block.best(), Span)
        )
        self.scores.update(count_totals(gold, found))

    def _finish_scoring(self, split: str) -> dict[str, float]:
        scores = {"loss": float(self.scored_loss.compute()), **self.scores.compute()}
        self._log(split, scores)
        return scores

    def _states(self, batch: Batch) -> Tensor:
        """In full precision, as the saved model will have; a transformer is too slow for that."""
        if self.network.pretrained_parts:
            return self.network(batch).float()
        with torch.autocast(self.device.type, enabled=False):
            return self.network(batch)

    def _decode[T](
        self, states: Tensor, batch: Batch, read: Callable[[Decoded], list[T]]
    ) -> list[T]:
        """What `read` takes from the decoder for each sentence of the batch."""
        found: dict[int, T] = {}
        with torch.autocast(self.device.type, enabled=False):
            for numbers, block in self.decoding.decode_blocks(states.cpu().numpy(), batch.lengths):
                found.update(zip(numbers.tolist(), read(block), strict=True))
        return [found[number] for number in range(len(found))]

    def _log(self, split: str, values: dict[str, float]) -> None:
        # The metrics have summed over the processes already. Doubles keep large counts exact.
        dtype = torch.float32 if self.device.type == "mps" else torch.float64
        for name, value in values.items():
            tensor = torch.tensor(value, dtype=dtype, device=self.device)
            self.log(
                f"{split}/{name}",
                tensor,
                logger=False if name in COUNTS else None,
                sync_dist=True,
            )
        # A logged "step" takes the place of Lightning's own on the curves' horizontal axis.
        self.log("step", float(self.epoch_number), sync_dist=True)

    def _finite(self, loss: Tensor) -> float:
        value = loss.item()
        if not math.isfinite(value):
            raise NerError(
                f"the loss became {value} in epoch {self.current_epoch + 1}; most likely "
                f"optimizer.lr={self.settings.optimizer.lr} is too high, so lower it"
            )
        return float(value)

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's own refuses a fused optimizer, and rescales even when nothing is clipped.
        if not gradient_clip_val:
            return
        if gradient_clip_algorithm == "value":
            nn.utils.clip_grad_value_(self.parameters(), gradient_clip_val)
            return
        trained = [p for group in optimizer.param_groups for p in group["params"]]
        norm = nn.utils.get_total_norm([p.grad for p in trained if p.grad is not None])
        if not norm.is_cpu or norm > gradient_clip_val:  # on a GPU, asking would wait for it
            nn.utils.clip_grads_with_norm_(trained, gradient_clip_val, norm)

    def configure_optimizers(self) -> Any:
        settings, steps = self.settings.optimizer, self.trainer.estimated_stepping_batches
        if not 0 <= steps < math.inf and settings.schedule != "constant":
            raise NerError(
                f"optimizer.schedule={settings.schedule} needs to know the run's length; set "
                "trainer.max_epochs or trainer.max_steps, or optimizer.schedule=constant"
            )
        # With a scaled loss, a fused optimizer would see its gradients clipped while still scaled.
        fused = self.device.type != "mps" and self.trainer.precision != "16-mixed"
        keeps_types = bool(self.data.splits.kept_types)
        groups = parameter_groups(self, self.network, settings, keeps_types)
        optimizer = build_optimizer(groups, settings, fused)
        # A lambda, because a checkpoint would pickle any other callable's state.
        schedule = LambdaLR(optimizer, lambda step: rate_factor(settings, steps, step))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
