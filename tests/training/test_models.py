"""Every combination of parts trains, or is refused with its reason."""

import itertools
from dataclasses import replace

import onnx
import pytest
import yaml

from ner_lightning import NerDataModule, NerError, NerModule, Tagger, load_settings
from ner_lightning.experiments.composition import compose
from ner_lightning.settings.parsing import flatten
from ner_lightning.training.optimizers import rate_factor
from tests.tiny import (
    QUIET,
    ROOT,
    SAMPLE,
    SENTENCES,
    SMALL,
    assert_refused,
    ner,
    train,
    write_corpus,
)


def choices(group):
    return sorted(path.stem for path in (ROOT / "conf" / group).glob("*.yaml"))


@pytest.fixture(scope="module")
def losses():
    """One for each class; the other choices differ from them only in their costs."""
    settings = (load_settings({"loss": name, "loss.language_model": 0}) for name in choices("loss"))
    return list({each.loss.class_name: each.loss for each in settings}.values())


@pytest.mark.parametrize("encoder", choices("encoder"))
@pytest.mark.parametrize("decoder", choices("decoder"))
def test_every_combination_trains_or_is_refused(tiny, losses, encoder, decoder):
    from lightning import Trainer

    parts = [f"encoder={encoder}", f"decoder={decoder}"]
    base = load_settings([*tiny, *parts, "optimizer.lr=0.03", "data.batch_size=2"])
    # No loss reaches a search, so each need be tried only once.
    for search, loss in zip(["greedy", "viterbi", "beam"], itertools.cycle(losses)):
        settings = replace(base, search=replace(base.search, method=search), loss=loss)
        only_greedy = decoder in ("prior", "span") and search in ("viterbi", "beam")
        if only_greedy or (decoder, search) == ("recurrent", "viterbi"):
            with pytest.raises(
                NerError, match=f"decoder={decoder} cannot use search={search}: its"
            ):
                NerDataModule(settings)
            continue
        data = NerDataModule(settings)
        module = NerModule(settings, data)
        trainer = Trainer(max_epochs=2, accelerator="cpu", num_sanity_val_steps=0, **QUIET)
        (before,) = trainer.validate(module, data, verbose=False)
        trainer.fit(module, data)
        assert trainer.callback_metrics["dev/loss"] < before["dev/loss"]
        assert trainer.callback_metrics["dev/tokens"] == 22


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
        "multilingual": [f"embedder.subwords={hub_folder}", "embedder.subword_size=8"],
        "pretrained": [f"embedder.transformer={hub_folder}", "embedder.frozen_size=8"],
        "pretrained_large": [f"embedder.transformer={hub_folder}", "embedder.frozen_size=8"],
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
    assert exported.model.weights.graphs
    for graph in map(onnx.load_from_string, exported.model.weights.graphs.values()):
        assert all(each.external_data for each in graph.graph.initializer)  # no weight twice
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
    settings = load_settings(["model=birnn", "encoder=gru", "decoder=crf", "embedder=word"])
    assert (settings.encoder.options["cell"], settings.search.method) == ("gru", "auto")
    assert not load_settings(["model=accurate", "embedder=word"]).embedder.characters
    assert load_settings(["model=fast", "optimizer=sgd"]).optimizer.lr == 0.3


def test_a_preset_passes_on_nothing_that_is_wrong_for_a_swapped_part():
    assert load_settings().loss.language_model == 0.05
    for swap in (
        "encoder=lstm",
        "encoder=feedforward",
        "encoder.layers=2",
        "encoder.attention_heads=2",
    ):
        assert load_settings([swap]).loss.language_model == 0
    assert load_settings(["encoder=lstm", "loss.language_model=0.1"]).loss.language_model == 0.1
    assert [load_settings(swap).embedder.affix_size for swap in ([], ["embedder=features"])] == [
        0,
        16,
    ]


def test_config_yaml_shows_what_a_plain_run_gets():
    written = yaml.safe_load((ROOT / "conf/config.yaml").read_text())
    del written["defaults"], written["hydra"]
    assert dict(flatten(written)).items() <= dict(flatten(compose([]))).items()


def test_only_the_source_texts_presets_train_without_recased_copies():
    plain = [
        name for name in choices("model") if not load_settings({"model": name}).data.recase.lower
    ]
    assert plain == ["birnn", "report", "rnn", "structured_birnn"]


@pytest.mark.parametrize(
    ("overrides", "mentions"),
    [
        ("model=bilstn", ["bilstm_crf", "structured_birnn"]),
        ("modle=fast", ["model", "encoder"]),
        ("encoder.hiden_size=3", ["choose from hidden_size"]),
        ("decoder.order=2", ["decoder.order", "hidden_layers"]),
        ("+encoder.kernal=5", ["encoder.kernal", "hidden_size"]),
        ("+embedder.kernal=5", ["embedder.kernal", "word_size"]),
        ("+data.limt=5", ["data.limt", "choose from limit"]),
        ("+loss.o_cots=5", ["loss.o_cots"]),
        ("data.limit=few", ["data.limit=few", "whole number"]),
        ("optimizer.lr=-1", ["optimizer.lr=-1", "from 0"]),
        ("decoder=structured decoder.order=first", ["decoder.order=first", "whole number"]),
        ("decoder=structured decoder.direction=up", ["forward, backward"]),
        ("data.language=klingonese", ["data.language"]),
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
        settings = replace(load_settings().optimizer, schedule=schedule, warmup=0.25)
        return [rate_factor(settings, 8, step) for step in range(8)]

    assert rates("constant") == [1] * 8
    assert rates("step") == [1, 1, 1, 1, 1 / 3, 1 / 3, 1 / 9, 1 / 9]
    assert rates("warmup_decay") == pytest.approx([0.5, 1, *(n / 7 for n in range(6, 0, -1))])
