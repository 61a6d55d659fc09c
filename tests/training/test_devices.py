"""A training step on the `meta` device, which stands in for a GPU: it has shapes but no numbers."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ner_lightning import NerDataModule, NerModule, load_settings
from tests.tiny import ROOT, assert_refused, ner, train

aten = torch.ops.aten


class LikeAGPU(TorchDispatchMode):
    """Refuses an operation that mixes devices, as `meta` alone often does not. It also counts how
    often the host reads from the device, and answers with zeros."""

    def __init__(self):
        super().__init__()
        self.waits = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            if operation is aten._local_scalar_dense.default:
                self.waits += 1
                return 0
            if operation is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
                self.waits += 1
                return torch.zeros(args[0].shape, dtype=kwargs.get("dtype", args[0].dtype))
            # A single number may stay on the host.
            on_host = [tensor for tensor in tensors if tensor.is_cpu and tensor.dim()]
            assert not on_host, f"{operation} mixes devices"
        return operation(*args, **kwargs)


def waits_in_a_step(overrides, partial_labels=False):
    settings = load_settings(overrides)
    data = NerDataModule(settings)
    module = NerModule(settings, data).to("meta").train()
    module.trainer = SimpleNamespace(is_last_batch=False)
    batch = data.train.sample()
    if partial_labels:
        batch.targets.allowed = np.ones((len(batch.word_index), len(data.model.labels.tags)), bool)
    with LikeAGPU() as device:
        loss = module.training_step(batch)
        loss.backward()
        module.configure_gradient_clipping(torch.optim.SGD(module.parameters()), 5.0)
    assert loss.is_meta
    assert module.network.decoder.first.weight.grad.is_meta
    return device.waits


@pytest.mark.parametrize("preset", sorted(path.stem for path in ROOT.glob("conf/model/*.yaml")))
def test_a_presets_step_stays_on_its_device(tiny, preset, hub_folder, vectors_file):
    subwords = [f"embedder.subwords={hub_folder}", "embedder.subword_size=8"]
    overrides = {
        "accurate": subwords,
        "multilingual": subwords,
        "pretrained": [f"embedder.transformer={hub_folder}", "embedder.frozen_size=8"],
        "pretrained_large": [f"embedder.transformer={hub_folder}", "embedder.frozen_size=8"],
        "transformer": [f"embedder.transformer={hub_folder}"],
    }.get(preset, [])
    overrides = [*tiny, f"model={preset}", f"vectors.path={vectors_file}", *overrides]
    # The transformers library adds one: it asks whether its attention mask has any padding.
    assert waits_in_a_step(overrides) <= (2 if preset == "transformer" else 1)


@pytest.mark.parametrize(
    ("overrides", "partial_labels", "waits"),
    [
        ("decoder=crf loss=hamming_margin", True, 1),  # the CRF runs on the host
        ("decoder=softmax loss=hamming_margin", True, 0),
        ("decoder=recurrent encoder=bigru encoder.attention_heads=2 loss.l2=0.1", False, 0),
    ],
)
def test_other_parts_stay_on_their_device(tiny, overrides, partial_labels, waits):
    assert waits_in_a_step([*tiny, *overrides.split()], partial_labels) == waits


def test_a_tensor_left_on_the_host_is_caught():
    with LikeAGPU(), pytest.raises(AssertionError, match="mixes devices"):
        torch.zeros(3, 2, device="meta").index_select(0, torch.arange(2))


def test_a_gpu_with_an_unusable_driver_leaves_the_cpu_to_train(tmp_path, tiny, monkeypatch):
    def initialise():
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "_lazy_init", initialise)
    monkeypatch.setattr(torch.cuda.random, "_lazy_init", initialise)
    assert len(train(tmp_path / "run", *tiny, "trainer.max_epochs=1")["epochs"]) == 1
    assert_refused(ner("train", *tiny, "trainer.accelerator=cuda"), "driver", "accelerator=cpu")
