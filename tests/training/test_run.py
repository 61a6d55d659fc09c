import json
import random
import shlex
import shutil
from pathlib import Path

import pytest
import safetensors.numpy
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ner_lightning import Tagger, load_settings
from ner_lightning.data.splits import load_splits
from ner_lightning.storage.model import SavedModel
from ner_lightning.text.checksums import checksum
from tests.tiny import SAMPLE, SENTENCES, SMALL, assert_refused, ner, train, write_corpus


def weights(run):
    return SavedModel.load(run).weights.state


def test_a_runs_folder(sample_run):
    metrics = json.loads((sample_run / "metrics.json").read_text())
    assert [epoch["epoch"] for epoch in metrics["epochs"]] == [1, 2, 3, 4, 5, 6]
    assert metrics["dev"]["f1"] == max(epoch["dev_f1"] for epoch in metrics["epochs"]) > 0.4
    assert (sample_run / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert torch.load(sample_run / "checkpoints/last.ckpt", weights_only=True)["epoch"] == 5
    rows = (sample_run / "predictions/test.conll").read_text("utf-8").splitlines()
    gold = (SAMPLE / "test.conll").read_text("utf-8").splitlines()
    assert [row.split()[:2] for row in rows] == [row.split() for row in gold]
    evaluated = json.loads(ner("evaluate", sample_run, SAMPLE / "test.conll", "--json").stdout)
    for key in ("f1", "precision", "recall", "accuracy", "types", "errors"):
        assert evaluated[key] == metrics["test"][key]


def test_tensorboard_has_curves_by_epoch_and_hyperparameters(sample_run):
    events = EventAccumulator(str(sample_run)).Reload()
    for tag in ("train/loss", "dev/loss", "dev/accuracy", "dev/f1", "dev/best_f1"):
        assert [point.step for point in events.Scalars(tag)] == [1, 2, 3, 4, 5, 6]
    assert b"bilstm_crf" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]


def test_the_same_seed_gives_the_same_weights(tmp_path, tiny):
    for name, seed in [("a", []), ("b", []), ("c", ["seed=2"])]:
        train(tmp_path / name, *tiny, "trainer.max_epochs=2", *seed)
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def test_the_language_model_shapes_the_weights_but_is_not_saved(tmp_path, tiny):
    for name, weight in [("on", 0.05), ("off", 1e-9)]:
        train(tmp_path / name, *tiny, "trainer.max_epochs=1", f"loss.language_model={weight}")
    assert weights(tmp_path / "on") != weights(tmp_path / "off")
    assert not any("language" in name for name in safetensors.numpy.load(weights(tmp_path / "on")))


def test_the_adaptive_cost_rises_only_while_dev_recall_lags(tmp_path):
    # Training marks Ana a third of the time, so cross-entropy alone leaves her out.
    marked, plain, sure = "Ana/B-PER ran/O", "Ana/O ran/O", "Lima/B-LOC won/O"
    write_corpus(tmp_path / "a.conll", [marked, plain, plain, sure] * 8)
    common = ["data.train=a.conll", "data.dev=dev.conll", "data.batch_size=32", *SMALL]
    common += ["embedder.word_dropout=0", "optimizer.lr=0.03", "trainer.max_epochs=25"]
    costs = {}
    for name, dev in [("lagging", [marked] * 30 + [sure] * 10), ("balanced", [plain, sure] * 30)]:
        write_corpus(tmp_path / "dev.conll", dev)
        assert train(tmp_path / name, *common, "loss=adaptive_margin")["dev"]["f1"] == 1
        checkpoint = torch.load(tmp_path / name / "checkpoints/last.ckpt", weights_only=True)
        costs[name] = checkpoint["state_dict"]["loss.objectives.tags._extra_state"]
    assert costs["lagging"] > costs["balanced"] == 0


def test_what_a_run_says_and_how_it_is_named(tmp_path):
    result = ner("train", "model=birnn", "trainer.max_epochs=1", "seed=3")
    (folder,) = tmp_path.glob("logs/*")
    assert folder.name.startswith("birnn_sample_seed=3_")
    assert "data.train=FILE" in result.stderr
    for expected in ("token accuracy", "precision", "PER", f"logs/{folder.name}\n"):
        assert expected in result.stdout


def test_a_small_run_ends_with_the_command_that_would_score_higher(hub_folder):
    write_corpus(Path("it's my.conll"))
    typed = ["data.train=it's my.conll", "data.encoding=latin-1", "trainer.max_epochs=0", *SMALL]
    *notes, command = ner("train", *typed).stderr.splitlines()
    assert not any("model=pretrained" in note for note in notes)
    program, overrides = shlex.split(command)[:2], shlex.split(command)[2:]
    better = load_settings(overrides)
    assert (program, better.model, better.data.encoding) == (
        ["ner", "train"],
        "pretrained",
        "latin-1",
    )
    assert better.data.train == str(Path("it's my.conll").absolute())
    in_use = ner("train", *typed, "embedder=pretrained", f"embedder.transformer={hub_folder}")
    assert (in_use.returncode, "model=pretrained" in in_use.stderr) == (0, False)


def test_a_remark_that_is_true_of_several_files_appears_once():
    for name in ("train", "dev", "test"):
        write_corpus(Path(f"{name}.conll"), ["Ana/B-PER saw/O Bo/-"])
    notes = load_splits(load_settings(["data.dir=."]).data).notes
    (remark,) = [note for note in notes if "no known tag" in note]
    assert remark.count(".conll") == 3


def test_a_type_that_train_lacks_is_announced_and_missed(tmp_path, tiny):
    dev = write_corpus(tmp_path / "dev.conll", ["Ana/B-per met/O Zed/B-ROBOT"])
    Path("test.txt").write_text("Ana\nleft\n")
    result = ner(
        "train",
        *tiny,
        f"data.dev={dev}",
        "data.test=test.txt",
        "trainer.max_epochs=1",
        "hydra.run.dir=run",
    )
    assert "training lacks, each a miss: ROBOT 1" in result.stderr
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert metrics["dev"]["gold"] == metrics["epochs"][0]["dev_gold"] == 2
    assert "test" not in metrics
    assert [
        row.split()[0] for row in Path("run/predictions/test.conll").read_text().strip().split("\n")
    ] == ["Ana", "left"]
    words = SavedModel.load("run").featurizer.inputs["words"].vocabularies["word"]
    assert [checksum(word) in words for word in ("ana", "zed")] == [True, False]


@pytest.mark.parametrize(
    "name", ["données (copy 2)/a, b=c.txt", "2024/1", "~/a.txt", "it's #1 & [x]/${a}.txt"]
)
def test_paths_work_as_typed(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = Path(name).expanduser()
    path.parent.mkdir(exist_ok=True)
    write_corpus(path)
    folder = str(Path(name).parent / "run")
    result = ner(
        "train", f"data.train={name}", f"hydra.run.dir={folder}", "trainer.max_epochs=1", *SMALL
    )
    assert "held out 1 of 5" in result.stderr
    assert (path.parent / "run/metrics.json").exists()
    assert ner("train", f"resume={folder}").returncode == 0


def test_early_stopping_only_when_asked(tmp_path, tiny):
    frozen = [*tiny, "optimizer.lr=0", "trainer.max_epochs=5"]
    assert len(train(tmp_path / "a", *frozen)["epochs"]) == 5
    assert len(train(tmp_path / "b", *frozen, "early_stopping=2")["epochs"]) == 3


def test_a_loss_that_is_not_finite_stops_the_run(tiny):
    result = ner("train", *tiny, "model=birnn", "encoder.nonlinearity=relu", "optimizer.lr=1e30")
    assert result.returncode == 1
    assert "optimizer.lr" in result.stderr.splitlines()[-1]


def test_a_hundred_types_and_a_very_long_sentence(tmp_path):
    chance = random.Random(0)
    short = [f"see/O n{i}/B-T{i} now/O" for i in range(100)]
    long = " ".join(f"w{chance.randrange(50)}/O" for _ in range(4999)) + " n7/B-T7"
    path = write_corpus(tmp_path / "a.conll", [*short, long])
    metrics = train(
        tmp_path / "run", f"data.train={path}", f"data.dev={path}", "trainer.max_epochs=1", *SMALL
    )
    assert (metrics["dev"]["tokens"], metrics["dev"]["gold"], len(metrics["dev"]["types"])) == (
        5300,
        101,
        100,
    )


def test_the_model_keeps_unseen_words_vectors_and_needs_no_files(tmp_path, tiny, vectors_file):
    vectors = shutil.copy(vectors_file, tmp_path)
    train(
        tmp_path / "run",
        *tiny,
        f"vectors.path={vectors}",
        "vectors.finetune=true",
        "trainer.max_epochs=3",
    )
    Path("run/metrics.json").unlink()  # as if stopped after its last checkpoint
    Path(vectors).write_text(vectors_file.read_text().replace("0.", "1."))
    assert_refused(ner("train", "resume=run"), "vectors.path have changed")
    shutil.copy(vectors_file, tmp_path)
    assert ner("train", "resume=run").returncode == 0
    text = "Ana visited Zanzibar and Kyoto"
    before = Tagger.load(tmp_path / "run").n_best(text, 3)
    shutil.move(tmp_path / "run/model", tmp_path / "moved")
    shutil.rmtree(tmp_path / "run")
    for path in (vectors, "tiny.conll"):
        Path(path).unlink()
    tagger = Tagger.load(tmp_path / "moved")
    assert tagger.n_best(text, 3) == before
    assert tagger.model.featurizer.word_arrays(["Zanzibar"])["vectors"].any()
    assert safetensors.numpy.load(tagger.model.weights.state)[
        "embedder.parts.vectors.offsets.weight"
    ].any()


def test_init_from_adds_words_and_types_and_keeps_the_rest(tmp_path, sample_run, tagger):
    new = write_corpus(tmp_path / "new.conll", [*SENTENCES, "we/O ate/O quinoa/B-FOOD"] * 8)
    files = [f"init_from={sample_run}", f"data.train={new}", f"data.dev={new}"]
    metrics = train(tmp_path / "a", *files, "trainer.max_epochs=8", "data.batch_size=2")
    assert metrics["dev"]["types"]["FOOD"]["f1"] == 1
    train(tmp_path / "b", *files, "trainer.max_epochs=0")
    untouched = Tagger.load(tmp_path / "b")
    assert untouched.types == [*tagger.types, "FOOD"]
    sentences = [
        block.split()[::2] for block in (SAMPLE / "dev.conll").read_text("utf-8").split("\n\n")
    ]
    assert untouched.tag_tokens(sentences) == tagger.tag_tokens(sentences)
    for changed in ("encoder.hidden_size=7", "embedder.lowercase=false", "embedder.word=false"):
        assert_refused(ner("train", *files, changed), "sizes", changed.partition("=")[0])
    assert_refused(ner("train", *files, "encoder=gru"), "encoder")


def test_a_run_never_overwrites_another(tmp_path, tiny, monkeypatch):
    from ner_lightning.experiments.folders import claim_near

    train(tmp_path / "run", *tiny, "trainer.max_epochs=1")
    config = (tmp_path / "run/.hydra/config.yaml").read_text()
    assert_refused(ner("train", *tiny, "seed=5", "hydra.run.dir=run"), "resume=run")
    assert (tmp_path / "run/.hydra/config.yaml").read_text() == config
    names = [claim_near(tmp_path / "same").path.name for _ in range(3)]
    assert names == ["same", "same-2", "same-3"]
