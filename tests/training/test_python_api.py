import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lightning import Callback

import ner_lightning
from ner_lightning import NerError
from ner_lightning.storage.model import SavedModel
from tests.tiny import ROOT, SENTENCES, SMALL, ner, train

RECORDS = [
    dict(
        zip(
            ("tokens", "ner_tags"),
            zip(*(pair.split("/") for pair in s.split()), strict=True),
            strict=True,
        )
    )
    for s in SENTENCES
]
QUICK = dict(each.split("=") for each in SMALL)
QUICK = {key: int(value) for key, value in QUICK.items()} | {"trainer.max_epochs": 2}

UNTOUCHED = """
import gc, logging, os, signal, sys, threading, warnings
import numpy, threadpoolctl, torch
import ner_lightning

def state():
    return {
        "threads": torch.get_num_threads(),
        "blas": [p for p in threadpoolctl.threadpool_info() if "numpy" in p["filepath"]],
        "warnings": list(warnings.filters),
        "signals": [signal.getsignal(s) for s in (signal.SIGINT, signal.SIGTERM)],
        "collector": (gc.isenabled(), gc.get_freeze_count()),
        "denormals": float(numpy.float32(1e-38) / 100),
        "random": torch.random.get_rng_state().tolist(),
        "deterministic": torch.are_deterministic_algorithms_enabled(),
        "root logger": (logging.root.level, list(logging.root.handlers)),
        "place": (os.getcwd(), list(sys.argv)),
    }

torch.set_num_threads(3)
before = state()
ner_lightning.train([*sys.argv[1:], "threads=2", "trainer.deterministic=true"])
assert not (changed := [key for key, value in state().items() if value != before[key]]), changed
"""


def test_records_in_memory_train_the_same_model_as_the_command(tmp_path, tiny):
    arrays = ({key: np.array(value) for key, value in each.items()} for each in RECORDS)
    run = ner_lightning.train(QUICK, train=arrays, dev=Path("tiny.conll"), path="é (1)")
    metrics = train(tmp_path / "command", *tiny, "trainer.max_epochs=2")
    assert (run.path, run.metrics["dev"]) == (tmp_path / "é (1)", metrics["dev"])
    assert run.tagger.model.weights.state == SavedModel.load("command").weights.state


def test_texts_with_spans_and_a_folder_of_its_own(capsys):
    texts = [
        (f"{name} left", {"entities": [(0, len(name), "PER")]}) for name in ("Ana", "Bo", "Cy")
    ]
    runs = [ner_lightning.train(QUICK | {"seed": seed}, train=texts) for seed in (1, 2)]
    assert runs[0].path.name.startswith("bilstm_crf_records_")
    assert runs[0].tagger.types == ["PER"]
    assert "ner_lightning.train(['model=pretrained', 'data.train=logs/" in capsys.readouterr().err
    assert ner("compare", "logs").stdout.splitlines()[1].split()[1] == "2"  # one group, two seeds


def test_faults_raise_one_line_and_leave_no_folder():
    with pytest.raises(NerError, match=r"^train, record 2: 2 tokens but 1 tags"):
        ner_lightning.train(train=[RECORDS[0], {"tokens": ["a", "b"], "tags": ["O"]}], path="run")
    with pytest.raises(NerError, match="choose from hidden_size"):
        ner_lightning.train({"encoder.hiden_size": 3}, path="run")
    assert not Path("run").exists()


def test_an_interrupted_call_resumes_without_its_records():
    class Interrupt(Callback):
        def on_train_epoch_start(self, trainer, module):
            if trainer.current_epoch:
                os.kill(os.getpid(), signal.SIGINT)

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt, match="resume=run"):
        ner_lightning.train(QUICK, train=RECORDS, dev=RECORDS, callbacks=[Interrupt()], path="run")
    assert signal.getsignal(signal.SIGINT) is handler
    assert len(ner_lightning.train({"resume": "run"}).metrics["epochs"]) == 2


def test_it_leaves_the_process_as_it_found_it(tiny):
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", UNTOUCHED, *tiny, "trainer.max_epochs=1"]
    subprocess.run(command, env=environment, check=True)


def test_highlighted_text_stays_text(tagger):
    html = tagger.highlight("<script>The minister flew to Japan.")._repr_html_()
    assert "<script>" not in html
    assert ">Japan <b" in html


def test_the_notebook():
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "examples/assignment.ipynb", 4)
    (settings,) = [cell for cell in notebook.cells if cell.source.startswith("EPOCHS = 20")]
    settings.source = "EPOCHS = 6"
    NotebookClient(notebook, timeout=200).execute()
    outputs = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("image/png" in data for data in outputs)
    assert "<mark" in outputs[-1]["text/html"]
    models = [json.loads(path.read_text())["architecture"] for path in Path().rglob("model.json")]
    assert len({(each["encoder"]["name"], each["decoder"]["name"]) for each in models}) == 3
