"""Encoders' folders that are incomplete, damaged, rewritten or out of reach."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import sentencepiece
import torch
import transformers
from huggingface_hub import errors
from lightning import Callback

import ner_lightning
from ner_lightning import Tagger, load_settings
from ner_lightning.features.text import Text
from ner_lightning.features.vectors import load_vectors
from ner_lightning.model.embedders.gazetteer import GazetteerMatches
from ner_lightning.model.embedders.subword_table import load_subword_table
from ner_lightning.model.freezing import _frozen, freeze
from tests.tiny import SAMPLE, assert_refused, ner, train

USES = {
    "frozen": ["model=pretrained", "embedder.transformer=encoder"],
    "finetuned": ["model=transformer", "embedder.transformer=encoder"],
    "subwords": ["embedder=subwords", "embedder.subwords=encoder", "embedder.subword_size=8"],
}
WORDS = ["Ana", "visited", "Lima", "."]


@pytest.fixture
def folder(tmp_path, hub_folder):
    return Path(shutil.copytree(hub_folder, tmp_path / "encoder"))


def overwrite(path, content):
    """As `cp -p` would: the file keeps its time."""
    before = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def rewrite_weights(folder, change):
    path = folder / "model.safetensors"
    weights = change(safetensors.torch.load(path.read_bytes()))
    overwrite(path, safetensors.torch.save(weights, {"format": "pt"}))


def retrain(folder):
    rewrite_weights(folder, lambda weights: {k: each.flip(0) for k, each in weights.items()})


def swap_two_pieces(folder):
    definition = json.loads((folder / "tokenizer.json").read_bytes())
    pieces = definition["model"]["vocab"]
    pieces["A"], pieces["L"] = pieces["L"], pieces["A"]
    overwrite(folder / "tokenizer.json", json.dumps(definition).encode())


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def remove(folder, pattern):
    for file in folder.glob(pattern):
        file.unlink()


FAULTS = {
    "is missing": lambda f: rewrite_weights(f, lambda w: {f"x.{k}": v for k, v in w.items()}),
    "has the shape [32], not [48]": lambda f: configure(f, intermediate_size=48),
    "no tokenizer files;": lambda f: remove(f, "tokenizer*"),
    "no tokenizer files": lambda f: remove(f, "tokenizer.json"),
    "embeddings for 50 of": lambda f: configure(f, vocab_size=50),
    "no config.json": lambda f: remove(f, "config.json"),
    "model.safetensors": lambda f: remove(f, "model.safetensors"),
    "header": lambda f: (f / "model.safetensors").write_text("version https://git-lfs"),
    "tokenizer": lambda f: (f / "tokenizer.json").write_text("{"),
    "attention heads": lambda f: configure(f, num_attention_heads=5),
}
FAULTS_OF_A_TABLE = ["no tokenizer files;", "model.safetensors", "header", "tokenizer"]


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (use, cause)
        for use in USES
        for cause in (FAULTS_OF_A_TABLE if use == "subwords" else FAULTS)
    ],
)
def test_a_faulty_folder_is_refused_with_its_cause(tiny, folder, use, cause):
    FAULTS[cause](folder)
    result = ner("train", *tiny, *USES[use], "trainer.max_epochs=0")
    assert_refused(result, cause)
    assert "connection" not in result.stderr


def test_a_head_in_place_of_the_pooler_is_no_fault(tmp_path, tiny, folder, monkeypatch):
    transformers.BertForMaskedLM.from_pretrained(folder).save_pretrained(folder)
    load, switches = transformers.AutoModel.from_pretrained, []

    def watched(*arguments, **options):
        switches.append(os.environ.get("DISABLE_SAFETENSORS_CONVERSION"))
        return load(*arguments, **options)

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", watched)
    train(tmp_path / "run", *tiny, *USES["finetuned"], "trainer.max_epochs=0")
    assert switches == ["1"]
    assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ


def reply(kind, status):
    return kind("", response=SimpleNamespace(status_code=status, headers={}, request=None))


@pytest.mark.parametrize(
    ("cause", "advice"),
    [
        (reply(errors.RepositoryNotFoundError, 404), "check the name"),
        (reply(errors.GatedRepoError, 403), "gated"),
        (reply(errors.HfHubHTTPError, 503), "status 503"),
        (errors.OfflineModeIsEnabled(), "HF_HUB_OFFLINE"),
        (ConnectionRefusedError(), "check the connection"),
    ],
)
def test_only_a_lost_connection_is_blamed_on_the_connection(tiny, monkeypatch, cause, advice):
    def download(*_):
        raise errors.LocalEntryNotFoundError("Please check your connection") from cause

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    result = ner("train", *tiny, "model=transformer", "embedder.transformer=some/model")
    assert_refused(result, advice)
    assert ("connection" in result.stderr) == ("connection" in advice)


@pytest.fixture(scope="module")
def deberta(tmp_path_factory):
    """With the settings and the files of DeBERTa-v3: `spm.model`, and weights in a `.bin`."""
    folder, pieces = tmp_path_factory.mktemp("deberta"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter((SAMPLE / "train.conll").read_text("utf-8").split()),
        model_writer=pieces,
        vocab_size=150,
        minloglevel=2,
        **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
        **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
    )
    (folder / "spm.model").write_bytes(pieces.getvalue())
    config = transformers.DebertaV2Config(
        **{"vocab_size": 160, "hidden_size": 32, "intermediate_size": 160, "type_vocab_size": 0},
        **{"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 66},
        **{"relative_attention": True, "position_buckets": 16, "position_biased_input": False},
        **{"pos_att_type": "p2c|c2p", "share_att_key": True, "norm_rel_ebd": "layer_norm"},
        initializer_range=0.2,
    )
    torch.manual_seed(0)
    model = transformers.DebertaV2Model(config).eval()
    config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    splitter = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue())
    return SimpleNamespace(
        folder=folder, model=model, split=splitter.encode, space=splitter.piece_to_id("▁")
    )


@pytest.mark.parametrize("use", USES)
def test_a_sentencepiece_model_trains_and_tags(tmp_path, tiny, deberta, use):
    shutil.copytree(deberta.folder, "encoder")
    train(tmp_path / "run", *tiny, *USES[use], "trainer.max_epochs=1")
    tagger = Tagger.load("run")
    assert tagger.model.weights.graphs
    assert len(tagger.tag_tokens([WORDS * 30])[0]) == 120
    source = tagger.model.featurizer.inputs["subwords" if use == "subwords" else "transformer"]
    pieces = deberta.split(WORDS)
    if use != "frozen":
        assert source.pieces.split(WORDS) == pieces
        return
    ids = torch.tensor([[1, *(piece for word in pieces for piece in word), 2]])
    layers = deberta.model(ids, output_hidden_states=True).hidden_states
    states = ((layers[1] + layers[2]) / 2)[0, 1:-1].split(list(map(len, pieces)))
    # A piece that is only the space before a word does not overlap it.
    own = [each[int(word[0] == deberta.space) :] for each, word in zip(states, pieces, strict=True)]
    expected = np.array([each.mean(0).tolist() for each in own])
    assert np.abs(source(Text.of([[WORDS]])) - expected).mean() < 0.06 * expected.std()


@pytest.mark.parametrize("change", [retrain, swap_two_pieces])
def test_nothing_of_a_rewritten_folder_is_reused(tmp_path, folder, change):
    text = Text.of([[WORDS]])

    def vectors():
        stored_states = freeze(str(folder), 1, 64, 4).for_training(text)(text.sentences)[0]
        return stored_states, load_subword_table(str(folder), 8)(WORDS)

    before = vectors()
    change(folder)
    for old, new in zip(before, vectors(), strict=True):
        assert not np.allclose(old, new, atol=0.01)


def test_vectors_and_names_that_were_edited_in_place_are_read_again():
    vectors, names = Path("vectors.txt"), Path("names.tsv")
    vectors.write_text("lima 1 2 3\n")
    names.write_text("Lima\tLOC\n")
    settings = load_settings([f"vectors.path={vectors}", f"data.gazetteer={names}"])
    assert load_vectors(settings.vectors).rows(["lima"]) == [0]
    assert list(GazetteerMatches.new_input(settings).types) == ["LOC"]
    overwrite(vectors, b"oslo 1 2 3\n")
    overwrite(names, b"Lima\tORG\n")
    assert load_vectors(settings.vectors).rows(["lima"]) == [-1]
    assert list(GazetteerMatches.new_input(settings).types) == ["ORG"]


class StopInTheSecondEpoch(Callback):
    def on_train_epoch_start(self, trainer, module):
        if trainer.current_epoch == 1:
            raise InterruptedError


@pytest.mark.parametrize(
    ("use", "format_2"), [*((use, False) for use in USES), ("frozen", True), ("subwords", True)]
)
def test_a_run_resumes_only_on_the_same_encoder(tiny, folder, hub_folder, use, format_2):
    overrides = [*tiny, *USES[use], "trainer.max_epochs=2"]
    with pytest.raises(InterruptedError):
        ner_lightning.train(overrides, callbacks=[StopInTheSecondEpoch()], path="run")
    if format_2:
        checkpoint = torch.load("run/checkpoints/last.ckpt", weights_only=True)
        history = checkpoint["callbacks"]["History"]
        history["data"] = history.pop("inputs")["the data"] + " "
        torch.save(checkpoint, "run/checkpoints/last.ckpt")
    retrain(folder)
    assert_refused(ner("train", "resume=run"), "embedder.", "have changed")
    shutil.copy(hub_folder / "model.safetensors", folder)
    assert ner("train", "resume=run").returncode == 0


def test_a_run_resumes_on_the_graph_that_it_began_with(tiny, folder, monkeypatch):
    def graph():
        return ner_lightning.Tagger.load("run").model.featurizer.inputs["transformer"].graph

    overrides = [*tiny, *USES["frozen"], "trainer.max_epochs=2"]
    with pytest.raises(InterruptedError):
        ner_lightning.train(overrides, callbacks=[StopInTheSecondEpoch()], path="run")
    first = graph().tobytes()
    monkeypatch.setattr("ner_lightning.model.quantising._SMOOTHING", 0.1)
    monkeypatch.setattr("ner_lightning.model.freezing._RECIPE", -1)
    monkeypatch.setattr("ner_lightning.model.freezing._frozen", _frozen.__wrapped__)
    assert freeze("encoder", "auto", 64, 4).graph.tobytes() != first
    assert ner("train", "resume=run").returncode == 0
    assert graph().tobytes() == first


KILLED_WHILE_WRITING = """
import os, signal, numpy
from ner_lightning.features.hub_files import derived
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
derived(".", "version", "recipe", lambda: {"table": numpy.ones(1000)})
"""


def test_what_a_killed_export_wrote_is_cleared_by_the_next_run(folder):
    assert (
        subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING]).returncode == -signal.SIGKILL
    )
    assert list(Path("cache").rglob("*.partial"))
    load_subword_table(str(folder), 8)
    assert not list(Path("cache").rglob("*.partial"))
