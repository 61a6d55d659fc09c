"""A flag that a refusal advises makes the very file readable."""

import json
import re
from pathlib import Path

import pytest

from ner_lightning.formats.read import read_corpus
from tests.formats.test_reading import CASES, EXPECTED, REFUSED, UNREAD_LABELS
from tests.formats.test_wrong_files import OTHER_FILES
from tests.tiny import ner

FILES = [
    *((CASES / name).read_bytes() for name, each in EXPECTED.items() if "error_mentions" in each),
    *(content for content, _ in OTHER_FILES.values()),
    *(text.encode() for text, _ in [*REFUSED, *UNREAD_LABELS]),
    b'{"id": "a", "body": "Bo left", "label": [[0, 2, "PER"]]}',
    b'{"text": "Bo", "label": []}\n{"body": "Li", "label": [[0, 2, "PER"]]}',
    b'{"text": "Bo left", "label": [[0, 20, "PER"]]}',
    b'{"tokens": ["Bo"], "label": "news", "gold": ["B-PER"]}',
    b'[{"data": {"text": "Bo"}, "annotations": []}]',
    b"Bo B-PER\nNew York B-LOC\nleft O\n",
    b"Bo\nleft\n",
    b"Bo B-PER\nle\0ft O\n",
    b"B\0o B-PER\n",
    "Bo B-PER\n".encode("utf-16"),
    "Åse B-PER\n".encode() + b"\xc3 O\n",
]
# Where a message leaves the value to the user, one of these must do.
OPEN_VALUES = {
    "--encoding": ["cp1252", "utf-16"],
    "--labels": ["O," + ",".join(f"B-T{number}" for number in range(20))],
    "--offsets": ["code-points", "utf-16", "crlf", "inclusive"],
}
SWITCHES = ("--skip-bad-records", "--keep-unannotated")


def advice(message):
    """For each flag in a message, the ways of giving it."""
    for flag, value in re.findall(r"(--[a-z-]+) ?([\w+-]*)", message):
        values = OPEN_VALUES.get(flag, [value])
        yield [[flag]] if flag in SWITCHES else [[flag, each] for each in values]


def refusal(*flags):
    """What stops the file from serving as gold."""
    result = ner("convert", "file", *flags)
    if result.returncode or "ner_tags" not in json.loads(result.stdout.splitlines()[0]):
        return ner("score", "file", "file", *flags).stderr
    return ""


@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_advised_flags_work(content):
    Path("file").write_bytes(content)
    message = refusal()
    assert message
    for ways in advice(message):
        assert not all(refusal(*flags) for flags in ways), message


@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_predictions_are_not_told_of_the_golds_flags(content):
    Path("gold").write_text("Bo B-PER\nleft O\n")
    Path("file").write_bytes(content)
    flags = set(re.findall(r"--[a-z-]+", ner("score", "gold", "file").stderr))
    assert flags <= {"--encoding", "--labels", "--map", "--predicted-column", "--predicted-offsets"}


def test_advice_is_in_the_syntax_of_the_command():
    Path("file").write_text('{"text": "Bo", "label": [[0, 1, "X"]], "spans": [[0, 2, "Y"]]}')
    assert read_corpus("file").notes[0].endswith("; data.tag_column chooses")
    assert "'spans'; --tag-column chooses" in ner("convert", "file").stderr
    said = ner("score", "file", "file").stderr
    assert said.count("; --tag-column chooses") == said.count("; --predicted-column chooses") == 1
