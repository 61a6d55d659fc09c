"""How a saved model holds its weights: once, and usable without torch."""

import json
import subprocess
import sys

import numpy as np

from ner_lightning import Tagger
from ner_lightning.model import saving
from tests.tiny import ENVIRONMENT, ner, train

_WITHOUT_TORCH = """
import json, sys
sys.modules.update(torch=None, transformers=None, onnx=None)
from ner_lightning import Tagger
print(json.dumps(Tagger.load("run").n_best(sys.argv[1], 1)[0][0].probability))
"""


def test_a_finetuned_transformer_tags_without_torch(tmp_path, tiny, hub_folder):
    parts = ["model=transformer", f"embedder.transformer={hub_folder}", "trainer.max_epochs=1"]
    train(tmp_path / "run", *tiny[:2], *parts)
    text = "Ana left Lima and " * 12  # more than one window
    command = [sys.executable, "-c", _WITHOUT_TORCH, text]
    printed = subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=True).stdout
    expected = Tagger.load("run", engine="torch").n_best(text, 1)[0][0].probability
    assert abs(np.log(json.loads(printed) / expected)) < 1e-2


def test_a_model_that_cannot_be_exported_says_so_and_tags_on_torch(tiny, monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("no such operator")

    monkeypatch.setattr(saving, "export_graph", refuse)
    result = ner("train", *tiny, "trainer.max_epochs=1", "hydra.run.dir=run")
    assert "(no such operator), so this model needs torch" in result.stderr
    tagger = Tagger.load("run")
    assert not tagger.model.weights.graphs
    assert len(tagger.tag_tokens([["Ana", "left"]])[0]) == 2
