"""The README's commands, the recipes and the package work as the docs say."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pyarrow.parquet
import pytest

from ner_lightning.formats.read import read_corpus
from tests.tiny import ENVIRONMENT, ROOT, SAMPLE, assert_refused, ner


def test_the_readmes_commands(tmp_path, capsys, hub_folder):
    """All but those that install or never end: make, source and tensorboard. Training is cut
    short, and only what needs a shell or a script gets a process."""
    readme = (ROOT / "README.md").read_text("utf-8")
    shutil.copy(ROOT / "train.py", tmp_path)
    shutil.copy(SAMPLE / "dev.conll", "my-data.conll")
    sentences = read_corpus(SAMPLE / "test.conll").sentences
    Path("texts.txt").write_text("\n".join(" ".join(each.tokens) for each in sentences))
    names = {" ".join(s.tokens[e.start : e.end]): e.label for s in sentences for e in s.spans}
    Path("names.tsv").write_text("".join(f"{name}\t{names[name]}\n" for name in list(names)[::2]))
    Path("notes.csv").write_text("id,body\n1,The minister flew to Japan.\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"env": ENVIRONMENT | {"PATH": path}, "capture_output": True, "text": True}
    lines = "".join(re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)).splitlines()
    commands = [each for each in lines if each.split()[0] in ("ner", "python", "echo")]
    assert len(commands) >= 5
    for command in commands:
        if command.startswith(("ner train", "python train.py")):
            command += f" trainer.max_epochs={10 if 'logs/mine' in command else 1}"
        if "model=pretrained" in command:
            command += f" embedder.transformer={hub_folder}"
        if command.startswith("ner ") and not {"|", ">"}.intersection(command):
            result = ner(*shlex.split(command, comments=True)[1:])
        else:
            result = subprocess.run(["bash", "-o", "pipefail", "-c", command], **options)
        assert result.returncode == 0, (command, result.stderr)
    (script,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    exec(script, {})
    assert "Japan LOC 17 22" in capsys.readouterr().out
    assert "[LOC]" in Path("redacted.csv").read_text()


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)


def test_the_dask_recipe(sample_run, tagger):
    pytest.importorskip("pandas")
    texts = ["The minister flew to Japan.", "Officials met in Kenya.", "", None]
    rows = [
        {"id": f"00{i}", "n": i or None, "body": text, "part": "ab"[i // 2]}
        for i, text in enumerate(texts)
    ]
    pyarrow.parquet.write_to_dataset(pyarrow.Table.from_pylist(rows), "notes", ["part"])
    script = ROOT / "examples/tag_with_dask.py"
    subprocess.run([sys.executable, script, sample_run, "notes", "body", "tagged"], check=True)
    for row in rows:
        row["entities"] = [each._asdict() for each in tagger.tag(row["body"] or "")]
        for entity in row["entities"]:
            entity["confidence"] = pytest.approx(entity["confidence"], abs=1e-3)
    assert rows[0]["entities"]
    assert pyarrow.parquet.read_table("tagged").to_pylist() == rows


def test_the_pandas_recipe(tagger):
    text = "The minister flew to Japan."
    notes = pytest.importorskip("pandas").DataFrame({"body": [None, text]}, index=[7, 3])
    (script,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/tables.md").read_text("utf-8"), re.DOTALL
    )
    exec(script, {"tagger": tagger, "notes": notes})
    assert [[each.text for each in row] for row in notes["entities"]] == [[], ["Japan"]]
    assert notes["redacted"].isna().tolist() == [True, False]
    assert "[LOC]" in notes["redacted"][3]
    assert "Japan" not in notes["redacted"][3]


def test_a_wheel_trains_in_an_empty_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        wheel.extractall("site")
    Path("empty").mkdir()
    script = (
        "import ner_lightning.bundled as b, ner_lightning.cli.main as m\n"
        "assert b.bundled('conf').parent.parent.name == 'site'\n"
        "m.main(['train', '-m', 'trainer.max_epochs=1'])"
    )
    environment = ENVIRONMENT | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", script], cwd="empty", env=environment, check=True)
    assert list(Path("empty").glob("logs/*/report/report.html"))


def test_the_runtime_tags_without_the_training_libraries(tmp_path, sample_run):
    full, runtime = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "runtime")
    )
    assert runtime["version"] == full["version"]
    assert set(runtime["dependencies"]) < set(full["dependencies"])
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT / "runtime", check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        wheel.extractall("site")
    script = (
        "import sys\n"
        "absent = 'torch lightning hydra omegaconf yaml scipy matplotlib onnx filelock pooch'\n"
        "sys.modules.update(dict.fromkeys(absent.split()))\n"
        "import ner_lightning.cli.main as m\n"
        "assert '/site/' in m.__file__\n"
        "m.main()"
    )

    def runtime_ner(*arguments):
        options = {
            "env": ENVIRONMENT | {"PYTHONPATH": "site"},
            "capture_output": True,
            "text": True,
        }
        text = "The minister flew to Japan."
        return subprocess.run([sys.executable, "-c", script, *arguments], input=text, **options)

    assert ">Japan</mark>" in runtime_ner("tag", sample_run, "--to", "html").stdout
    for command in (["train"], ["compare", "."], ["tag", sample_run, "--device", "cuda"]):
        assert_refused(runtime_ner(*command), "pip install .")
