"""The LightningDataModule."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from ner_lightning.data.prepare import Prepared, prepare
from ner_lightning.errors import NerError
from ner_lightning.features.arrays import Array
from ner_lightning.features.batch import Batch
from ner_lightning.features.casing import casings
from ner_lightning.settings.run import Settings
from ner_lightning.storage.model import SavedModel
from ner_lightning.training.batches import EncodedSplit
from ner_lightning.training.initial_model import initial_model

# With fewer entities in dev, one lucky guess moves F1 by more than an epoch of training does.
_FEWEST_TELLING_ENTITIES = 30


class _Batches(Dataset[Batch | None]):
    """Each item is a whole batch. `plan` lists the units of each, for the current epoch."""

    def __init__(self, split: EncodedSplit, plan: Callable[[], list[Array]]) -> None:
        self.split, self.plan = split, plan

    def __len__(self) -> int:
        return len(self.plan())

    def __getitem__(self, number: int) -> Batch | None:
        units = self.plan()[number]
        return self.split.batch(units) if len(units) else None


class NerDataModule(LightningDataModule):
    """Batches the splits. It also builds the vocabularies, here and not in `setup`, because the
    sizes of the network's layers depend on them."""

    def __init__(
        self,
        settings: Settings,
        prepared: Prepared | None = None,
        resumed: SavedModel | None = None,
    ) -> None:
        """`resumed` is the model of a stopped run, whose checkpoint needs its vocabularies."""
        super().__init__()
        self.seed, self.is_fold = settings.seed, settings.data.fold is not None
        self.prepared = prepared = prepared or prepare(settings)
        self.splits, train = prepared.splits, prepared.train
        self.model = initial_model(settings, prepared, resumed)
        self.train = EncodedSplit(train, self.model, True, casings(settings.data.recase))

        sentences, auto = len(train.sentences), settings.data.auto_batch
        if isinstance(settings.data.batch_size, int):
            self.batch_size = settings.data.batch_size
        else:  # a small corpus needs small batches, for enough updates
            self.batch_size = min(max(sentences // auto.steps, auto.least), auto.most)
        passes = self.train.units_per_epoch / self.train.units  # over 1 with recased copies
        batches = math.ceil(passes * sentences / self.batch_size)
        self.batches_per_epoch = min(batches, self.train.units_per_epoch)
        # Of the labelled sentences alone, without taught text or a gazetteer's copies.
        self.gold_batches = math.ceil(
            self.batches_per_epoch * len(self.splits.train.sentences) / sentences
        )
        self.tokens_per_batch = passes * len(self.train.tags) / self.batches_per_epoch

    @cached_property
    def dev(self) -> EncodedSplit | None:
        return self._for_scoring("dev")

    @cached_property
    def test(self) -> EncodedSplit | None:
        return self._for_scoring("test")

    def _for_scoring(self, name: str) -> EncodedSplit | None:
        if (corpus := self.splits.named().get(name)) is None:
            return None
        as_tagged = corpus.map_documents(lambda d: d.split(self.model.splitter, help_gold=False))
        return EncodedSplit(as_tagged, self.model, False)

    @property
    def dev_entities(self) -> int:
        """Of the types that the model knows."""
        counts = self.splits.dev.type_counts if self.splits.dev else {}
        return sum(count for name, count in counts.items() if name in self.model.types)

    @property
    def dev_can_calibrate(self) -> bool:
        return self.dev_entities >= _FEWEST_TELLING_ENTITIES

    @property
    def dev_tells_epochs_apart(self) -> bool:
        """A fold must not choose either, or its score would flatter the epoch that it chose."""
        return self.dev_can_calibrate and not self.is_fold

    def train_dataloader(self) -> DataLoader[Any]:
        trainer, ranks = self.trainer, self._ranks
        if self.train.units < ranks:
            raise NerError(f"too little training data for {ranks} processes; lower trainer.devices")
        count = max(self.batches_per_epoch // ranks, 1) * ranks  # the same for each process

        @lru_cache(maxsize=1)
        def plan(epoch: int) -> list[Array]:
            """It depends on the epoch alone, so a resumed run sees the same batches."""
            return self.train.shuffled(count, (self.seed, epoch))

        if trainer is None or trainer.overfit_batches:  # type: ignore[attr-defined]
            return self._loader(_Batches(self.train, lambda: plan(0)))
        return self._loader(_Batches(self.train, lambda: plan(trainer.current_epoch)))

    def val_dataloader(self) -> DataLoader[Any] | list[Any]:
        return self._scoring_loader(self.dev) if self.dev else []

    def test_dataloader(self) -> DataLoader[Any]:
        if self.test is None:
            raise NerError("there is no test split; set data.test")
        return self._scoring_loader(self.test)

    def predict_dataloader(self) -> DataLoader[Any]:
        """The test split's sentences, or else dev's, in their order."""
        if (split := self.test or self.dev) is None:
            raise NerError("there is nothing to predict; set data.test")
        return self._scoring_loader(split, by_length=False)

    def _scoring_loader(self, split: EncodedSplit, by_length: bool = True) -> DataLoader[Any]:
        plan = split.for_scoring(by_length)
        # Processes with unequal counts would hang; empty batches fill up and score nothing twice.
        plan += [np.zeros(0, int)] * (-len(plan) % self._ranks)
        return self._loader(_Batches(split, lambda: plan))

    def _loader(self, batches: _Batches) -> DataLoader[Any]:
        sampler: DistributedSampler[Any] | None = None
        if self.trainer and self._ranks > 1:
            sampler = DistributedSampler(batches, self._ranks, self.trainer.global_rank, False)
        return DataLoader(
            batches,
            batch_size=None,
            sampler=sampler,
            collate_fn=lambda batch: batch,
            generator=torch.Generator(),  # or it would draw from the state that dropout uses
        )

    @property
    def _ranks(self) -> int:
        return self.trainer.world_size if self.trainer else 1

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """The network moves the arrays that it needs; the searches want theirs on the host."""
        return batch
