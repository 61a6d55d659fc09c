"""The frozen encoder, on tiny models of each architecture."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
import torch
import transformers

from ner_lightning import Tagger
from ner_lightning.features.frozen import FrozenEncoder
from ner_lightning.features.text import Text
from ner_lightning.model.embedders.subword_table import load_subword_table
from ner_lightning.model.freezing import freeze
from tests.tiny import assert_refused, ner, train

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 160, "max_position_embeddings": 66, "vocab_size": 200}
SPECIAL = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0)
ARCHITECTURES = {
    "bert": {},
    "roberta": SPECIAL,
    "xlm-roberta": SPECIAL,
    "modernbert": SPECIAL | {"cls_token_id": 2, "sep_token_id": 3, "local_attention": 8},
}


def saved(folder, hub_folder, kind="bert", dtype=torch.float32, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, **SIZES, **ARCHITECTURES[kind], initializer_range=0.2
    )
    model = transformers.AutoModel.from_config(config).eval()
    model.to(dtype).save_pretrained(folder, **options)
    for file in hub_folder.glob("tokenizer*"):
        shutil.copy(file, folder)
    return model.float()


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_words_state_is_the_mean_of_its_pieces_in_the_first_layers(tmp_path, hub_folder, kind):
    model, words = saved(tmp_path / kind, hub_folder, kind), ["Ana", "visited", "Lima", "."]
    states = freeze(str(tmp_path / kind), 2, 64, 4)(Text.of([[words]]))
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub_folder)
    ids = tokenizer(" ".join(words), return_tensors="pt")["input_ids"]
    layers = model(input_ids=ids, output_hidden_states=True).hidden_states
    last = model.final_norm(layers[2]) if kind == "modernbert" else layers[2]
    pieces = ((layers[1] + last) / 2)[0, 1:-1].split(list(map(len, words)))
    expected = np.array([each.mean(0).tolist() for each in pieces])
    assert np.abs(states - expected).mean() < 0.06 * expected.std()


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_windows_share_a_batch_without_changing_each_other(tmp_path, hub_folder, kind, monkeypatch):
    saved(tmp_path / kind, hub_folder, kind)
    encoder = freeze(str(tmp_path / kind), 2, 64, 4)
    documents = [[text.split()] for text in ("Ana left", "Bo", "Lima won", "Bo cried", "So long !")]
    alone = np.concatenate([encoder(Text.of([each])) for each in documents])
    sizes, run = [], encoder._session.run
    monkeypatch.setattr(
        encoder._session, "run", lambda _, x: sizes.append(len(x["embeddings"])) or run(None, x)
    )
    assert np.array_equal(encoder(Text.of(documents)), alone)
    assert sorted(sizes) == [1, 4]

    graph = onnx.load_from_string(encoder.graph.tobytes())
    graph.graph.name = "main_graph"  # as in the saved models that have one scale for a batch
    older = replace(encoder, graph=np.frombuffer(graph.SerializeToString(), np.uint8))
    sizes.clear()
    monkeypatch.setattr(older._session, "run", encoder._session.run)
    assert np.array_equal(older(Text.of(documents)), alone)
    assert sizes == [1] * 5


def test_no_pair_of_weights_overflows_16_bits_without_vnni(hub_folder):
    graph = onnx.load_from_string(freeze(str(hub_folder), 1, 64, 4).graph.tobytes()).graph
    arrays = map(onnx.numpy_helper.to_array, graph.initializer)
    matrices = [each.astype(int) for each in arrays if each.dtype == np.int8]
    assert len(matrices) == 6
    for weights in matrices:
        assert 30_000 < 255 * np.abs(weights[::2] + weights[1::2]).max() < 2**15


def test_bfloat16_and_sharded_weights_load(tmp_path, hub_folder):
    saved(tmp_path / "plain", hub_folder)
    saved(tmp_path / "other", hub_folder, dtype=torch.bfloat16, max_shard_size="20kB")
    assert len(list(Path("other").glob("*.safetensors"))) > 1
    text, folders = (
        Text.of([[["Ana", "left"]]]),
        [str(tmp_path / name) for name in ("plain", "other")],
    )
    plain, other = (freeze(folder, 2, 64, 4)(text) for folder in folders)
    assert np.abs(plain - other).mean() < 0.05 * plain.std()
    plain, other = (load_subword_table(folder, 32).table.astype(float) for folder in folders)
    np.testing.assert_allclose(plain @ plain.T, other @ other.T, atol=0.3)


def test_context_comes_from_a_texts_own_document_alone(hub_folder):
    encoder, first, second = freeze(str(hub_folder), 1, 64, 4), ["Ana", "left"], ["So", "did", "Bo"]
    alone = encoder(Text.of([[first]]))
    assert np.array_equal(encoder(Text.of([[second], [first]]))[3:], alone)
    assert not np.array_equal(encoder(Text.of([[second, first]]))[3:], alone)
    long = encoder(Text.of([[["Lima", "\u200b", "x" * 90] * 40]]))
    assert long.shape == (120, 32)
    assert np.isfinite(long).all()


def test_a_sweep_encodes_each_passage_once_and_checkpoints_hold_no_encoder(
    tiny, hub_folder, monkeypatch
):
    passages, compute = [], FrozenEncoder._states
    monkeypatch.setattr(
        FrozenEncoder, "_states", lambda self, t: passages.extend(map(tuple, t)) or compute(self, t)
    )
    parts = ["model=pretrained", f"embedder.transformer={hub_folder}", "embedder.window=50"]
    grid = ["-m", "decoder=crf,structured", "trainer.max_epochs=2", "hydra.sweep.dir=sweep"]
    assert ner("train", *tiny, *parts, *grid).returncode == 0
    assert 5 < len(passages) == len(set(passages))
    state = torch.load("sweep/decoder=crf/checkpoints/last.ckpt", weights_only=True)["state_dict"]
    own = {name.split("transformer.")[1] for name in state if "transformer" in name}
    assert own == {"mean", "deviation", "projection.weight", "projection.bias"}
    weights = Tagger.load("sweep/decoder=crf").model.weights
    assert safetensors.numpy.load(weights.state)["embedder.parts.transformer.mean"].any()
    assert_refused(ner("train", *tiny, *parts, "embedder.frozen_layers=9"), "only 1 layers")


def test_it_continues_and_its_files_hold_no_path(tmp_path, tiny, hub_folder):
    parts = ["model=pretrained", f"embedder.transformer={hub_folder}"]
    first = train(tmp_path / "a", *tiny, *parts, "trainer.max_epochs=3")
    second = train(tmp_path / "b", *tiny[:2], "init_from=a", "trainer.max_epochs=0")
    assert first["dev"]["types"] == second["dev"]["types"]
    assert str(hub_folder.parent) not in json.dumps(
        json.loads(Path("b/model/model.json").read_text())
    )
