import itertools
import json
import pickle
import shutil
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ner_lightning import NerError, Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.search.calibration import Calibration, expected_calibration_error
from ner_lightning.storage.checkpoint import read_checkpoint
from ner_lightning.storage.model import SavedModel
from ner_lightning.tagging import word_cache
from ner_lightning.text.schemes import from_tags
from ner_lightning.training.checkpoints import StopEarly
from tests.tiny import SAMPLE, ner, train

SENTENCES = [sentence.tokens for sentence in read_corpus(SAMPLE / "train.conll").sentences]
TEXTS = [" ".join(tokens) for tokens in SENTENCES]
SAVED = Path(__file__).parent / "saved"


def same(first, second):
    return [e[:4] for e in first] == [e[:4] for e in second] and np.allclose(
        [e.confidence for e in first], [e.confidence for e in second], atol=1e-5
    )


def test_offsets_hold_through_odd_characters(tagger):
    text = "\ufeff🎉 \ud83d".join(TEXTS[:20]).replace(" in ", "\r\n in\u200b \xa0")
    entities = tagger.tag(text)
    assert len(entities) > 15
    assert all(text[e.start : e.end] == e.text and 0 <= e.confidence <= 1 for e in entities)


def test_empty_input(tagger):
    assert list(tagger.tag_many(["", " \n", TEXTS[0], ""]))[::3] == [[], []]
    assert tagger.tag("") == tagger.tag_tokens([]) == tagger.n_best("", 2) == []
    assert list(map(len, tagger.tag_tokens([[], ["", "a"], []]))) == [0, 2, 0]
    with pytest.raises(TypeError, match="list of tokens"):
        tagger.tag_tokens(["John", "Smith"])


def test_a_result_does_not_depend_on_batch_mates(tagger):
    together = list(tagger.tag_many([*TEXTS, "x" * 5000 + " y" * 300]))
    assert all(
        same(found, tagger.tag(text)) for found, text in zip(together, TEXTS[:80], strict=False)
    )
    assert tagger.tag_tokens(SENTENCES * 3)[:80] == [
        tagger.tag_tokens([s])[0] for s in SENTENCES[:80]
    ]


@pytest.mark.parametrize("length", [300, 5000, 100_000])
def test_an_entity_at_the_end_of_a_long_sentence(tagger, length):
    text = "and the " * (length // 2) + "minister flew to Japan"
    last = tagger.tag(text)[-1]
    assert (last.text, last.end) == ("Japan", len(text))
    assert 0.3 < last.confidence <= 1


def test_tag_many_is_lazy(tagger):
    assert len(list(itertools.islice(tagger.tag_many(itertools.cycle(TEXTS)), 5))) == 5


def test_decomposed_accents_get_the_same_entities(tagger):
    for text in [text for text in TEXTS if not text.isascii()][:20]:
        composed, decomposed = (
            tagger.tag(unicodedata.normalize(form, text)) for form in ("NFC", "NFD")
        )
        assert [(e.label, e.confidence) for e in composed] == [
            (e.label, e.confidence) for e in decomposed
        ]


def test_threshold_and_n_best(tagger):
    text = " ".join(TEXTS[:9])
    entities = tagger.tag(text)
    middle = float(np.median([entity.confidence for entity in entities]))
    assert tagger.tag(text, middle) == [e for e in entities if e.confidence >= middle] != entities
    sentences = tagger.n_best(text, 4)
    assert [entity for taggings in sentences for entity in taggings[0].entities] == entities
    every = tagger.n_best("Japan", 100)[0]
    assert len(every) == 1 + len(tagger.types)
    assert sum(tagging.probability for tagging in every) == pytest.approx(1)


def test_threads_share_a_tagger_while_its_cache_turns_over(sample_run, tagger, monkeypatch):
    monkeypatch.setattr(word_cache, "_MAX_NUMBERS", 200_000)
    shared = Tagger.load(sample_run)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(shared.tag, TEXTS * 2))
    assert all(map(same, found, tagger.tag_many(TEXTS * 2), strict=True))


def test_a_pickled_tagger_needs_no_folder_and_no_torch(sample_run, tagger):
    Path("tagger.pickle").write_bytes(
        pickle.dumps(Tagger.load(shutil.copytree(sample_run, "copy")))
    )
    shutil.rmtree("copy")
    script = (
        "import json, pickle, sys\n"
        "print(json.dumps(pickle.load(open('tagger.pickle', 'rb')).tag(sys.argv[1])))\n"
        "assert not {'torch', 'lightning', 'hydra'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, TEXTS[0]])
    assert json.loads(printed) == [list(entity) for entity in tagger.tag(TEXTS[0])] != []


def test_a_character_model_splits_text_into_characters(tmp_path):
    rows = "我 O\n在 O\n北 B-LOC\n京 E-LOC\n。 O\n\n张 B-PER\n三 E-PER\n来 O\n了 O\n。 O\n\n"
    Path("zh.txt").write_text(rows * 40, "utf-8")
    train(tmp_path / "run", "data.train=zh.txt", "data.dev=zh.txt", "trainer.max_epochs=5")
    found = Tagger.load("run").tag("张三来了。我在北京。")
    assert [entity[:4] for entity in found] == [("张三", "PER", 0, 2), ("北京", "LOC", 7, 9)]


@pytest.mark.parametrize(
    "overrides",
    [
        "decoder=recurrent",
        "encoder=bigru encoder.attention_heads=2 decoder=structured decoder.order=2",
    ],
)
def test_other_graphs_equal_torch(tmp_path, overrides):
    train(
        tmp_path / "run",
        *overrides.split(),
        "encoder.hidden_size=32",
        "trainer.max_epochs=3",
        "optimizer.lr=0.01",
    )
    texts = [*TEXTS[:50], " ".join(TEXTS[:40]).replace(".", ",").replace("?", ",")]
    exported, on_torch = (
        list(Tagger.load("run", engine=e).tag_many(texts)) for e in ("auto", "torch")
    )
    assert exported[-1]
    assert all(map(same, exported, on_torch, strict=True))


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_a_model_of_each_format_still_tags(version, engine):
    expected = json.loads((SAVED / f"format-{version}.json").read_text("utf-8"))
    found = Tagger.load(SAVED / f"format-{version}", engine=engine).tag(expected["text"])
    assert [list(e[:4]) for e in found] == [e[:4] for e in expected["entities"]] != []
    # The later ones have a quantised encoder, in which another processor may round otherwise.
    assert [e.confidence for e in found] == pytest.approx(
        [e[4] for e in expected["entities"]], abs=1e-4 if version == 1 else 1e-2
    )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_run_folder_of_each_format_still_resumes_and_compares(version):
    shutil.copytree(SAVED / f"stopped-run-{version}", "run")
    shutil.copy(SAVED / "stopped-run-1.conll", "a.conll")  # all have trained on it
    result = ner("train", "resume=run", "data.train=a.conll", "data.dev=a.conll")
    assert result.returncode == 0, result.stderr
    assert "\n    1 " not in result.stdout
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert len(metrics["epochs"]) == 3
    row = ner("compare", "run").stdout.splitlines()[1].split()
    assert (row[1], row[-1]) == ("1", "baseline")
    assert f"{100 * metrics['dev']['f1']:.2f}" in row


def test_early_stopping_goes_on_counting_from_a_checkpoint_of_format_1():
    checkpoint = read_checkpoint(SAVED / "stopped-run-1/checkpoints/last.ckpt", early_stopping=3)
    stopper = StopEarly(3)
    stopper.load_state_dict(checkpoint["callbacks"][stopper.state_key])
    assert stopper.best_score == checkpoint["callbacks"]["KeepBestModel"]["best_f1"]


def test_damage_to_any_file_gets_a_clear_message():
    for path in sorted(Path(shutil.copytree(SAVED / "format-1", "model")).iterdir()):
        content = path.read_bytes()
        for damaged in (content[: len(content) // 2], b"", b"[]", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(NerError, match=r"is damaged|no model\.json"):
                Tagger.load("model")
        path.write_bytes(content)
    manifest = json.loads(Path("model/model.json").read_text())
    del manifest["architecture"]["encoder"]["hidden_size"]
    Path("model/model.json").write_text(json.dumps(manifest))
    with pytest.raises(NerError, match=r"is damaged.*hidden_size"):
        Tagger.load("model")
    Path("model/model.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(NerError, match="newer release"):
        Tagger.load("model")


def test_a_wrong_argument_is_not_blamed_on_the_model():
    with pytest.raises((NerError, TypeError), match="threads") as caught:
        Tagger.load(SAVED / "format-1", threads="2")
    assert "damaged" not in str(caught.value)


def test_a_model_without_transitions_is_saved_and_loaded():
    model = SavedModel.load(SAVED / "format-2")
    replace(model, weights=replace(model.trained, transitions=None)).save(Path("model"))
    loaded = SavedModel.load("model").trained
    assert (loaded.transitions, loaded.state) == (None, model.trained.state)


def test_calibration_mends_overconfidence():
    random = np.random.default_rng(0)
    odds = random.normal(2, 2, 20_000)
    correct = random.random(len(odds)) < 1 / (1 + np.exp(-odds))
    claimed = 1 / (1 + np.exp(-(2 * odds + 1)))
    calibration = Calibration.fit(claimed, correct)
    assert (calibration.slope, calibration.offset) == pytest.approx((0.5, -0.5), abs=0.06)
    assert (
        expected_calibration_error(calibration(claimed), correct)
        < 0.015
        < expected_calibration_error(claimed, correct)
    )
    assert Calibration.fit(np.zeros(0), np.zeros(0)) == Calibration()
    assert expected_calibration_error(
        np.array([0.95, 0.95, 0.25, 1]), np.array([1, 0, 0, 1])
    ) == pytest.approx(0.2875)


def test_tag_tokens_and_tag_documents_agree(tagger):
    found = next(tagger.tag_documents([SENTENCES[:50]]))
    spans = [from_tags(tags) for tags in tagger.tag_tokens(SENTENCES[:50])]
    assert [[span[:3] for span in own] for own in found] == spans
