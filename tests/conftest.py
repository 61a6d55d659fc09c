import os

# Two test processes share two cores; torch's threads would only get in each other's way.
os.environ["OMP_NUM_THREADS"] = "1"

import functools
import http.server
import threading

import pytest

from ner_lightning import Tagger
from tests.tiny import SMALL, train, write_corpus


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NER_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def tiny(tmp_path):
    """Overrides for a small model on five sentences."""
    path = write_corpus(tmp_path / "tiny.conll")
    return [f"data.train={path}", f"data.dev={path}", *SMALL]


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "run"
    train(folder, "trainer.max_epochs=6", "encoder.hidden_size=48")
    return folder


@pytest.fixture(scope="session")
def tagger(sample_run):
    return Tagger.load(sample_run, threads=2)


@pytest.fixture
def server(tmp_path):
    """Serves `server.folder` on loopback, and lists the paths that were asked for."""
    folder, requests = tmp_path / "served", []
    folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        running.folder, running.requests = folder, requests
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="session")
def hub_folder(tmp_path_factory):
    """A tiny untrained BERT with a character vocabulary, as a hub model's folder."""
    import string

    import transformers

    folder = tmp_path_factory.mktemp("tiny-bert")
    marks = string.ascii_letters + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *marks, *(f"##{m}" for m in marks)]
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=66,
    )
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def vectors_file(tmp_path_factory):
    import numpy as np

    random = np.random.default_rng(0)
    words = ["ana", "lima", "oslo", "orbit", "visited", "the", "zanzibar", "kyoto"]
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    rows = (" ".join([word, *map(str, random.normal(size=6).round(3))]) for word in words)
    path.write_text("\n".join(rows))
    return path
