"""Which engines get a thread for each core."""

from ner_lightning import Tagger
from tests.tiny import ROOT

SAVED = ROOT / "tests/tagging/saved"


def test_a_frozen_encoder_keeps_its_threads_on_torch():
    frozen, plain = (Tagger.load(SAVED / f"format-{n}", threads=3, engine="torch") for n in (2, 1))
    assert (frozen._predictor.threads, plain._predictor.threads) == (3, 1)
