"""Nothing that is scored has been trained on, by this model or by one that it learns from."""

import json
import re
import shutil
import textwrap
import unicodedata
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

import ner_lightning
from ner_lightning import NerDataModule, NerError, load_settings
from ner_lightning.storage import old_settings
from ner_lightning.storage.model import SavedModel
from tests.tiny import SMALL, ner, train, write_corpus

NAMES = ["".join(each) for each in product("BDKLMRST", "aeiou", ["lan", "rik", "mos"])]
SENTENCES = [f"{name}/B-PER visited/O Lima/B-LOC ./O" for name in NAMES]
OLD, QUICK = SENTENCES[:60], [*SMALL, "trainer.max_epochs=0"]


def names(sentences):
    return {sentence.tokens[0] for sentence in sentences}


def data(**settings):
    settings = {key.replace("data_", "data."): value for key, value in settings.items()}
    return NerDataModule(load_settings(settings))


@pytest.fixture(scope="module")
def old_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    file = write_corpus(folder / "old.conll", OLD)
    train(folder / "run", f"data.train={file}", "data.dev_fraction=0", *QUICK)
    return folder / "run"


@pytest.fixture(params=["fingerprints", "its files", "nothing"])
def earlier(request, old_run):
    """The old run, by what tells of its training sentences."""
    if request.param == "fingerprints":
        return old_run
    copy = shutil.copytree(old_run, Path("copy").absolute())
    replace(SavedModel.load(copy), trained_on=None).save(copy / "model")
    if request.param == "nothing":
        shutil.rmtree(copy / ".hydra")
    return copy


@pytest.mark.parametrize("role", ["init_from", "teacher"])
@pytest.mark.parametrize("fold", [None, 1])
def test_no_sentence_of_an_earlier_model_is_held_out(earlier, role, fold):
    write_corpus(Path("all.conll"), SENTENCES)
    Path("text.txt").write_text("Nobody came.")
    text = "text.txt" if role == "teacher" else None
    splits = data(
        data_train="all.conll", data_fold=fold, data_unlabelled=text, **{role: earlier}
    ).splits
    assert len(splits.dev.sentences) >= 8
    assert names(splits.dev.sentences) <= set(NAMES[60:])
    assert len(splits.dev.sentences) + len(splits.train.sentences) == len(SENTENCES)
    assert sum("are not known" in note for note in splits.notes) == (
        not (earlier / ".hydra").exists()
    )


def test_a_run_says_when_nothing_is_left_to_hold_out(old_run):
    write_corpus(Path("same.conll"), OLD)
    splits = data(data_train="same.conll", init_from=old_run).splits
    assert splits.dev is None
    assert "may have trained on 60 of the 60" in splits.notes[0]
    with pytest.raises(NerError, match="nothing is left to hold out"):
        data(data_train="same.conll", data_fold=0, init_from=old_run)


def test_trained_sentences_in_a_given_file_are_counted(old_run):
    write_corpus(Path("train.conll"), SENTENCES[100:])
    write_corpus(Path("dev.conll"), SENTENCES[53:73])
    notes = data(data_dir=".", init_from=old_run).splits.notes
    assert any(note.startswith("7 of 20 sentences of dev were trained on") for note in notes)


def test_a_model_remembers_its_teachers_sentences_and_the_taught_ones(old_run, tmp_path):
    write_corpus(Path("few.conll"), SENTENCES[60:70])
    Path("text.txt").write_text("\n".join(f"{name} visited Lima." for name in NAMES[70:100]))
    settings = ["data.train=few.conll", "data.dev_fraction=0", "data.unlabelled=text.txt"]
    train(tmp_path / "student", *settings, f"teacher={old_run}", *QUICK)
    write_corpus(Path("all.conll"), SENTENCES)
    dev = data(data_train="all.conll", init_from="student").splits.dev
    assert len(dev.sentences) == 10
    assert names(dev.sentences) <= set(NAMES[100:])


def test_a_runs_own_teacher_shares_its_splits(old_run, tmp_path, hub_folder, monkeypatch):
    monkeypatch.setattr("ner_lightning.training.trainer._MOST_ADDED_EPOCHS", 0)
    write_corpus(Path("all.conll"), SENTENCES[40:80])
    Path("text.txt").write_text("Nobody came.")
    settings = ["data.train=all.conll", "data.unlabelled=text.txt", f"teacher_encoder={hub_folder}"]
    metrics = train(tmp_path / "run", *settings, f"init_from={old_run}", "trainer.max_epochs=0")
    teacher = json.loads(Path("run/teacher/metrics.json").read_text())
    assert teacher["dev_data"] == metrics["dev_data"]
    held_out = set(Path("run/predictions/dev.conll").read_text().split()).intersection(NAMES)
    assert held_out
    assert held_out <= set(NAMES[60:])


def test_respelled_copies_stay_on_one_side_except_in_older_runs():
    copies = [each.replace("./O", "!/O").replace("visited", "visitéd") for each in OLD]
    write_corpus(Path("a.conll"), OLD + copies)
    for fold, version in product([None, 0], [2, 3]):
        splits = data(data_train="a.conll", data_fold=fold, data_split_version=version).splits
        shared = names(splits.dev.sentences) & names(splits.train.sentences)
        assert bool(shared) == (version == 2)


HELD_OUT = [f'" {name} \'s café - the old one - closed , " said Zoë .' for name in NAMES[:12]]
HELD_OUT += ["Yes .", "The"]
RAW = [f'"{name}\'s café - the old one - closed," said Zoë.' for name in NAMES[:12]]
RESPELLINGS = {
    "wrapped": lambda text: textwrap.fill(text, 23),
    "a paragraph": lambda text: "NEWS " + text.replace(".\n", " ").lower(),
    "typeset": lambda text: text.translate(str.maketrans("\"'-", "\u201d\u2019\u2014")),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "unaccented": lambda text: text.replace("é", "e").replace("ë", "e"),
    "invisible": lambda text: text.replace("closed", "clo\u00adsed\u200b\u200e"),
    "full width": lambda text: re.sub("[a-z]", lambda m: chr(ord(m[0]) + 0xFEE0), text),
}


@pytest.mark.parametrize("respell", RESPELLINGS)
def test_no_test_sentence_passes_into_the_unlabelled_text(old_run, respell):
    write_corpus(Path("train.conll"), OLD)
    write_corpus(Path("test.conll"), [each.replace(" ", "/O ") + "/O" for each in HELD_OUT])
    others = [f"The eyes of {name} say yes ." for name in NAMES[20:30]]
    lines = [*others[:5], RESPELLINGS[respell]("\n".join(RAW)), "YES!", *others[5:]]
    Path("text.txt").write_text("\n".join(lines), "utf-8")
    found = data(data_dir=".", data_unlabelled="text.txt", teacher=old_run).train.sentences
    taught = [" ".join(each.tokens) for each in found if "visited" not in each.tokens]
    assert taught == others


def test_a_sweep_of_format_2_still_skips_its_finished_jobs(tiny, monkeypatch):
    sweep = ["train", "-m", *tiny, "trainer.max_epochs=0", "seed=1", "hydra.sweep.dir=sweep"]
    for rate in (0.1, 0.2):  # the second job's folder has a checksum in its name
        assert ner(*sweep, f"optimizer.lr={rate}").returncode == 0
    configs = sorted(Path("sweep").glob("*/.hydra/config.yaml"))
    assert len(configs) == 2
    monkeypatch.setitem(old_settings.ADDED_IN_FORMAT_3, "optimizer.warmup", 0.5)
    for config in configs:
        text = config.read_text().replace("split_version: 3", "split_version: 2")
        config.write_text(text.replace("  warmup: 0.05\n", ""))
    assert ner_lightning.Run(configs[0].parents[1]).config["optimizer"]["warmup"] == 0.5
    for rate in (0.1, 0.2):
        assert "has finished already" in ner(*sweep, f"optimizer.lr={rate}").stdout
    assert sorted(Path("sweep").glob("*/.hydra/config.yaml")) == configs


@pytest.mark.parametrize("path", ["brat", "brat/a.txt", "brat/a.ann"])
def test_edited_brat_files_are_read_again(path):
    Path("brat").mkdir()
    for text, label in [("Ana left.", "PER"), ("Ana left.", "ORG"), ("Ana sang.", "ORG")]:
        Path("brat/a.txt").write_text(text)
        if not Path("brat/a.ann").exists() or label not in Path("brat/a.ann").read_text():
            Path("brat/a.ann").write_text(f"T1\t{label} 0 3\tAna\n")
        (sentence,) = data(data_train=path, data_dev_fraction=0).splits.train.sentences
        assert (sentence.tokens[1], sentence.spans[0].label) == (text[4:8], label)
