"""The package in examples/my_parts, installed and used as docs/extending.md says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.tiny import ENVIRONMENT, ROOT, SENTENCES, SMALL, ner, write_corpus

SCRIPT = """
import json, sys
import ner_lightning

parts, data = json.loads(sys.argv[1]), {"train": "a.conll", "dev": "a.conll"}
first = ner_lightning.train(parts, **data, path="first")
assert first.metrics["dev"]["f1"] == 1
assert set(first.tagger.model.weights.graphs) == {"embed", "encode", "score"}
assert first.tagger.model.architecture.encoder.options == {"kernel": 5}
later = ["init_from=first", "trainer.max_epochs=1", "optimizer.lr=0.001", "+loss/extra=focal"]
assert ner_lightning.train(later, **data, path="second").metrics["dev"]["f1"] == 1
for mistake in ("+encoder.kernal=5", "encoder.kernel=4"):
    try:
        ner_lightning.train(["encoder=convolution", mistake], **data)
    except ner_lightning.NerError as error:
        print(error, file=sys.stderr)
"""
TAG = """
import sys
from ner_lightning import Tagger

found = Tagger.load("second").tag("Ana Ruiz visited Lima.")
assert [entity.text for entity in found] == ["Ana Ruiz", "Lima"]
assert "torch" not in sys.modules
"""


def test_an_outside_package_trains_exports_tags_and_continues(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    install += ["--no-build-isolation", "--target", "site", ROOT / "examples/my_parts"]
    subprocess.run(install, check=True)
    paths = [str(tmp_path / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    options = {"env": ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(paths)}, "text": True}
    write_corpus(tmp_path / "a.conll", SENTENCES * 4)
    page = (ROOT / "docs/extending.md").read_text()
    parts = re.search(r"ner train (encoder=convolution .*)", page)[1].split()
    parts += [*SMALL, "trainer.max_epochs=30", "optimizer.lr=0.03"]
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, json.dumps(parts)], capture_output=True, **options
    )
    assert result.returncode == 0, result.stderr
    assert "encoder.kernal is not a setting here; choose from kernel" in result.stderr
    assert "encoder.kernel=4 is not valid; give one of 3, 5, 7" in result.stderr
    subprocess.run([sys.executable, "-c", TAG], check=True, **options)

    Path("a.txt").write_text("Ana")
    assert "install the package that provides it" in ner("tag", "second", "a.txt").stderr


def test_the_docs_show_that_packages_code():
    package = ROOT / "examples/my_parts"
    source = "".join(
        path.read_text() for path in [*package.rglob("*.py"), package / "pyproject.toml"]
    )
    page = (ROOT / "docs/extending.md").read_text()
    *blocks, recognizer = re.findall(r"```(?:python|toml)\n(.*?)```", page, re.DOTALL)
    assert len(blocks) >= 3
    assert all(block in source for block in blocks)
    exec(recognizer, names := {})
    assert [each.text for each in names["Years"]().tag("Born in 1984, room 12345")] == ["1984"]
