"""No name of the training text can be read off a saved model."""

import json
from pathlib import Path

import pytest

from ner_lightning import Tagger
from ner_lightning.storage.model import SavedModel
from tests.tiny import ROOT, SMALL, train, write_corpus

PRESETS = sorted(path.stem for path in (ROOT / "conf/model").glob("*.yaml"))
SECRETS = ["Zorvexia", "Quuxl", "Wyrbl", "jq.vex@klinik.invalid", "Žukovskaitė", "龘靐齉"]
# Words that keep a full stop, and repeated endings inside words, are what a splitter learns.
TEXTS = [
    "[Zorvexia Quuxl. Wyrbl] wrote to [jq.vex@klinik.invalid] today",
    "[Wyrbl]quuxl met [Žukovskaitė]quuxl and [龘靐齉] there",
    "We saw [Wyrbl]quuxl again",
]


def write_texts(path):
    records = []
    for line in TEXTS:
        text, spans = "", []
        for i, part in enumerate(line.replace("]", "[").split("[")):
            spans += [[len(text), len(text + part), "PER"]] * (i % 2)
            text += part
        records.append(json.dumps({"text": text, "label": spans}))
    path.write_text("\n".join(records))
    return path


def assert_no_secret(folder):
    for path in folder.iterdir():
        content = path.read_bytes().lower()
        for form in {form for each in SECRETS for form in (each, each.lower(), each.upper())}:
            for written in (form.encode(), json.dumps(form)[1:-1].encode()):
                assert written.lower() not in content, (path.name, form)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_preset_stores_a_planted_name(preset, tmp_path, hub_folder, vectors_file):
    downloads = {
        "fast": [f"vectors.path={vectors_file}"],
        "accurate": [f"vectors.path={vectors_file}", f"embedder.subwords={hub_folder}"],
        "multilingual": [f"embedder.subwords={hub_folder}"],
        "report": [f"vectors.path={vectors_file}"],
    }
    encoder = [f"embedder.transformer={hub_folder}"] * preset.startswith(("pre", "transformer"))
    data = [f"data.train={write_texts(tmp_path / 'a.jsonl')}", "data.dev_fraction=0"]
    settings = [*SMALL, "trainer.max_epochs=1", *encoder, *downloads.get(preset, [])]
    train(tmp_path / "run", f"model={preset}", *data, *settings)
    assert_no_secret(tmp_path / "run/model")


def test_a_continued_model_knows_the_old_words_without_listing_them(tmp_path):
    sentence = "Zorvexia/B-PER Quuxl./I-PER wrote/O to/O jq.vex@klinik.invalid./B-PER 龘靐齉/O"
    data = [f"data.train={write_corpus(tmp_path / 'a.conll', [sentence] * 2)}", *SMALL]
    train(tmp_path / "old", *data, "data.dev_fraction=0", "trainer.max_epochs=1")
    new = [f"data.train={write_corpus(tmp_path / 'b.conll')}", "data.dev_fraction=0"]
    train(tmp_path / "new", "init_from=old", *new, "trainer.max_epochs=1")
    assert_no_secret(tmp_path / "old/model")
    assert_no_secret(tmp_path / "new/model")
    before, after = (SavedModel.load(run).featurizer.inputs["words"] for run in ("old", "new"))
    words = ["Zorvexia", "Lima", "absent"]
    (kept, added, unknown), ids_before = after(words)[:, 0], before(words)[:, 0]
    assert kept == ids_before[0] != unknown == ids_before[1] != added
    # The order of the rows would otherwise spell out the first sentences.
    assert before.vocabularies["word"] == sorted(before.vocabularies["word"])


def test_an_old_model_loses_its_word_list_when_it_is_saved_again():
    old = ROOT / "tests/tagging/saved/format-2"
    SavedModel.load(old).save(Path("again"))
    for folder, kind in ((old, str), (Path("again"), int)):
        stored = json.loads(next(folder.glob("words-*.json")).read_bytes())
        assert {type(entry) for entry in stored["words.vocabularies"]["word"]} == {kind}
    text = json.loads(old.with_suffix(".json").read_bytes())["text"]
    assert Tagger.load("again").tag(text) == Tagger.load(old).tag(text) != []
