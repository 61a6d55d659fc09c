import gzip
import hashlib
import io
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from ner_lightning.download import fetch
from ner_lightning.errors import NerError

TEXT = b"<s> 0.5 0.25\n" * 100
PAGE = b"<!DOCTYPE html>\n<html><body>Please sign in</body></html>"


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("v.txt", TEXT)
    return buffer.getvalue()


RIGHT = {"v.txt": TEXT, "v.zip": zipped(), "v.gz": gzip.compress(TEXT)}
WRONG = [
    ("v.txt", PAGE, None, "a web page"),
    ("v.txt", b"", None, "empty"),
    ("v.zip", RIGHT["v.zip"][:-30], None, "cut off"),
    ("v.gz", RIGHT["v.gz"][:-10], None, "cut off"),
    ("v.txt", TEXT[:-5], hashlib.sha256(TEXT).hexdigest(), "wrong checksum"),
]
wrong_replies = pytest.mark.parametrize(
    ("name", "wrong", "sha256", "cause"), WRONG, ids=["page", "empty", "zip", "gz", "checksum"]
)


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _seconds: None)


@pytest.fixture
def cache():
    folder = Path(os.environ["NER_CACHE"])
    folder.mkdir()
    return folder


def get(server, name, sha256=None):
    return fetch(f"{server.url}/{name}", sha256, name, "do without").read_bytes()


@wrong_replies
def test_a_wrong_reply_is_never_cached(server, cache, name, wrong, sha256, cause):
    (server.folder / name).write_bytes(wrong)
    with pytest.raises(NerError, match=f"{cause}.*do without"):
        get(server, name, sha256)
    assert len(server.requests) == 3
    assert {path.name for path in cache.iterdir()} <= {".lock"}


@wrong_replies
def test_a_wrong_file_in_the_cache_is_replaced_once(server, cache, name, wrong, sha256, cause):
    (cache / name).write_bytes(wrong)
    (server.folder / name).write_bytes(RIGHT[name])
    assert [get(server, name, sha256) for _ in range(2)] == [RIGHT[name]] * 2
    assert len(server.requests) == 1


def test_a_file_that_changed_since_its_check_is_checked_again(server, cache):
    (server.folder / "v.txt").write_bytes(TEXT)
    get(server, "v.txt")
    (cache / "v.txt").write_bytes(PAGE)
    assert get(server, "v.txt") == TEXT


def test_a_file_saved_by_hand_needs_no_download(server, cache):
    (cache / "v.txt").write_bytes(TEXT)
    assert get(server, "v.txt", hashlib.sha256(TEXT).hexdigest()) == TEXT
    assert not server.requests


def test_a_busy_server_and_a_broken_connection_are_tried_again(server, monkeypatch):
    replies = [(503, TEXT), (200, TEXT[:50]), (200, TEXT)]

    def reply(handler):
        status, body = replies.pop(0)
        handler.send_response(status)
        handler.send_header("Content-Length", str(len(TEXT)))
        handler.end_headers()
        handler.wfile.write(body)

    monkeypatch.setattr(server.RequestHandlerClass.func, "do_GET", reply)
    assert get(server, "v.txt") == TEXT
    assert not replies


def test_what_a_killed_download_left_is_cleared(server, cache):
    (server.folder / "v.txt").write_bytes(TEXT)
    kill = "Path.replace = lambda *_: os._exit(9)"
    script = f"import os; from ner_lightning.download import *; {kill}; fetch(*{{!r}})"
    arguments = (f"{server.url}/v.txt", None, "killed.txt", "")
    assert subprocess.run([sys.executable, "-c", script.format(arguments)]).returncode == 9
    assert (cache / ".killed.txt.partial").exists()
    assert get(server, "v.txt") == TEXT
    assert {path.name for path in cache.iterdir()} - {".lock"} == {"v.txt", "v.txt.checked"}


def test_a_missing_file_is_asked_for_once(server):
    with pytest.raises(NerError, match="HTTP status 404"):
        get(server, "absent.txt")
    assert len(server.requests) == 1
