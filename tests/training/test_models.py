"""Every combination of parts trains, or is refused with its reason."""

import itertools

import pytest
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from ner_lightning import Tagger
from ner_lightning.corpus.splits import load_splits
from ner_lightning.errors import NerError
from ner_lightning.training.blueprint import initial_network, new_model
from ner_lightning.training.datamodule import NerDataModule
from ner_lightning.training.module import NerModule
from ner_lightning.training.optimizers import rate_factor
from ner_lightning.training.settings import settle
from tests.tiny import ROOT, SAMPLE, SENTENCES, SMALL, assert_refused, ner, train, write_corpus


def choices(group):
    return sorted(path.stem for path in (ROOT / "conf" / group).glob("*.yaml"))


def composed(*overrides):
    with initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        return OmegaConf.to_container(compose("config", list(overrides)))


@pytest.fixture(scope="module")
def losses():
    """One for each class; the other choices differ from them only in their costs."""
    composed_losses = (composed(f"loss={name}")["loss"] for name in choices("loss"))
    return list({loss["class"]: loss for loss in composed_losses}.values())


@pytest.mark.parametrize("encoder", choices("encoder"))
@pytest.mark.parametrize("decoder", choices("decoder"))
def test_every_combination_trains_or_is_refused(tiny, losses, encoder, decoder):
    from lightning import Trainer

    parts = [f"encoder={encoder}", f"decoder={decoder}"]
    base = composed(*tiny, *parts, "optimizer.lr=0.03", "data.batch_size=2")
    splits = load_splits(base["data"])
    for search, loss in itertools.product(["greedy", "viterbi", "beam"], losses):
        settings = base | {"search": base["search"] | {"method": search}, "loss": loss}
        if (decoder, search) in [("recurrent", "viterbi"), ("prior", "viterbi"), ("prior", "beam")]:
            with pytest.raises(
                NerError, match=f"decoder={decoder} cannot use search={search}: its"
            ):
                settle(settings, ())
            continue
        torch.manual_seed(0)
        model = new_model(settle(settings, ()), splits.train)
        data = NerDataModule(splits, model, settings)
        module = NerModule(initial_network(model, settings, None), model, settings, data)
        quiet = dict.fromkeys(
            ["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
        )
        trainer = Trainer(max_epochs=2, accelerator="cpu", num_sanity_val_steps=0, **quiet)
        trainer.validate(module, data, verbose=False)
        before = module.dev_results["loss"]
        trainer.fit(module, data)
        assert module.dev_results["loss"] < before
        assert module.dev_results["tokens"] == 22


OVERFIT = [f"decoder={name}" for name in choices("decoder")] + [
    "decoder=structured decoder.order=2 decoder.direction=backward decoder.scheme=iob2",
    "decoder=structured decoder.hidden_layers=0 search=beam",
    "encoder=bigru encoder.layers=2 encoder.attention_heads=2 decoder.hidden_layers=2",
    "loss=hamming_margin",
    "encoder=birnn encoder.nonlinearity=relu loss.l2=0.001 embedder.projection=24",
    *(f"optimizer={name} optimizer.schedule=step" for name in choices("optimizer")),
]


@pytest.mark.parametrize("overrides", OVERFIT)
def test_a_tiny_corpus_can_be_learned_by_heart(tmp_path, overrides):
    path = write_corpus(tmp_path / "a.conll", SENTENCES * 3)
    plain = [
        "embedder.word_dropout=0",
        "embedder.dropout=0",
        "encoder.dropout=0",
        "data.batch_size=1",
    ]
    rate = [] if "optimizer=" in overrides else ["optimizer.lr=0.01"]
    files = [f"data.train={path}", f"data.dev={path}"]
    metrics = train(
        tmp_path / "run", *files, *SMALL, *plain, *rate, *overrides.split(), "trainer.max_epochs=16"
    )
    assert metrics["dev"]["f1"] == 1


@pytest.mark.parametrize("preset", choices("model"))
def test_a_presets_exported_engine_equals_torch(tmp_path, preset, hub_folder, vectors_file):
    overrides = {
        "accurate": [f"embedder.subwords={hub_folder}", "embedder.subword_size=8"],
        "transformer": [f"embedder.transformer={hub_folder}"],
    }.get(preset, [])
    documents = tmp_path / "documents.conll"
    blocks = (SAMPLE / "dev.conll").read_text("utf-8").strip().split("\n\n")
    documents.write_text(
        "".join("-DOCSTART-\tO\n\n" * (i % 6 == 0) + f"{b}\n\n" for i, b in enumerate(blocks)),
        "utf-8",
    )
    files = [f"data.train={documents}", f"data.dev={documents}", f"vectors.path={vectors_file}"]
    quick = [
        "trainer.max_epochs=8",
        "data.batch_size=6",
        "optimizer.lr=0.015",
        "optimizer.schedule=constant",
    ]
    metrics = train(tmp_path / "run", f"model={preset}", *files, *SMALL, *quick, *overrides)
    # The saved model, exported, scores what validation on torch did.
    assert metrics["dev"]["predicted"] > 0
    best = max(epoch["dev_f1"] for epoch in metrics["epochs"])
    assert metrics["dev"]["f1"] == pytest.approx(best, abs=0.03 if preset == "transformer" else 0)
    sentences = [[row.split("\t")[0] for row in block.splitlines()] for block in blocks]
    exported, on_torch = (
        Tagger.load(tmp_path / "run"),
        Tagger.load(tmp_path / "run", engine="torch"),
    )
    assert bool(exported.model.graphs) == (preset != "transformer")
    for document in (False, True):
        assert exported.tag_tokens(sentences, document) == on_torch.tag_tokens(sentences, document)
    saved = b"".join(path.read_bytes() for path in (tmp_path / "run/model").iterdir())
    assert str(tmp_path.parent).encode() not in saved
    # Context stays inside its text, and a long text is tagged whole.
    texts = [" ".join(tokens) for tokens in sentences[:12]]
    for together, text in zip(exported.tag_many(texts), texts, strict=True):
        alone = exported.tag(text)
        assert [e[:4] for e in together] == [e[:4] for e in alone]
        assert [e.confidence for e in together] == pytest.approx(
            [e.confidence for e in alone], abs=1e-4
        )
    assert len(exported.tag_tokens([["Lima", "is"] * 400])[0]) == 800


def test_the_command_line_wins_over_a_preset():
    settings = settle(
        composed("model=birnn", "encoder=gru", "decoder=crf", "embedder=word"), {"decoder"}
    )
    assert (settings["encoder"]["cell"], settings["search"]["method"]) == ("gru", "viterbi")
    assert not composed("model=accurate", "embedder=word")["embedder"]["characters"]
    assert composed("model=fast", "optimizer=sgd")["optimizer"]["lr"] == 0.3


@pytest.mark.parametrize(
    ("overrides", "mentions"),
    [
        ("model=bilstn", ["bilstm_crf", "structured_birnn"]),
        ("modle=fast", ["model", "encoder"]),
        ("encoder.hiden_size=3", ["choose from hidden_size"]),
        ("decoder.order=2", ["decoder.order", "hidden_layers"]),
        ("trainer.max_epoch=2", ["choose from max_epochs"]),
        ("trainer.max_epochs=many", ["whole number"]),
        ("trainer.accelerator=abacus", ["cpu"]),
        ("encoder.dropout=1.5", ["below 1"]),
        ("optimizer.schedule=cosine", ["constant, step, warmup_decay"]),
        ("model=rnn,birnn", ["-m"]),
        ("train.conll", ["data.train="]),
        ("decoder=recurrent search=viterbi", ["greedy, beam"]),
        ("decoder=recurrent decoder.hidden_layers=0", ["hidden_layers=1"]),
        ("decoder=structured decoder.order=9", ["lower the order"]),
        ("encoder=lstm encoder.nonlinearity=relu", ["tanh"]),
        ("encoder.attention_heads=7", ["divide"]),
        ("embedder=word embedder.word=false", ["no parts"]),
        ("data.train=absent.txt", ["absent.txt"]),
        ("data=conll2003", ["https://", "data.dir"]),
        ("data.encoding=klingon", ["klingon"]),
        ("vectors.path=absent.txt", ["absent.txt"]),
        ("resume=absent", ["no run"]),
        ("init_from=absent", ["model.json"]),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_run(tmp_path, overrides, mentions):
    assert_refused(ner("train", *overrides.split()), *mentions)
    assert not list(tmp_path.glob("logs/*"))


def test_schedules():
    def rates(schedule):
        return [rate_factor({"schedule": schedule, "warmup": 0.25}, 8, step) for step in range(8)]

    assert rates("constant") == [1] * 8
    assert rates("step") == [1, 1, 1, 1, 1 / 3, 1 / 3, 1 / 9, 1 / 9]
    assert rates("warmup_decay") == pytest.approx([0.5, 1, *(n / 7 for n in range(6, 0, -1))])
