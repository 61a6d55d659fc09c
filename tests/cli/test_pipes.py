import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from ner_lightning.cli.pipes import Backlog
from tests.tiny import COMMAND, ENVIRONMENT, SAMPLE, assert_refused, ner, ner_process

PATIENCE = 120  # seconds


@contextmanager
def running(*arguments):
    """`ner tag` with pipes on both sides, and a function that waits for its next answer."""
    environment = {key: value for key, value in ENVIRONMENT.items() if key != "PYTHONUNBUFFERED"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*COMMAND, "tag", *map(str, arguments)]
    with (
        subprocess.Popen(command, env=environment, encoding="utf-8", **pipes) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            yield (
                process,
                lambda: json.loads(reader.submit(process.stdout.readline).result(PATIENCE)),
            )
        finally:
            process.kill()


def send(stream, text):
    stream.write(text)
    stream.flush()


@pytest.mark.parametrize(
    ("kind", "opening", "request_form"),
    [
        ("lines", "", "Ana {}\n"),
        ("jsonl", "", '{{"text": "Ana {}"}}\n\n'),
        ("columns", "# a comment\n\n", "Ana\tB-PER\n{}\tO\n\n"),
    ],
)
def test_each_request_is_answered_before_the_next(sample_run, kind, opening, request_form):
    with running(sample_run, "--input", kind) as (process, answer):
        send(process.stdin, opening)
        for word in ("left", "came", "sang", "won"):
            send(process.stdin, request_form.format(word))
            assert answer()["text"] == f"Ana {word}"
        process.stdin.close()
        assert process.wait(PATIENCE) == 0
        assert process.stdout.read() == process.stderr.read() == ""


def test_a_table_is_recognised_and_answered_row_by_row(sample_run):
    with running(sample_run, "--field", "body") as (process, answer):
        send(process.stdin, "id,body\n")
        for number in "12":
            send(process.stdin, f'{number},"Ana\nleft"\n')
            assert answer().items() >= {"id": number, "body": "Ana\nleft"}.items()


def test_half_a_line_does_not_hold_back_the_one_before(sample_run):
    with running(sample_run) as (process, answer):
        send(process.stdin, "Ana left\nBo came\nMira")
        assert [answer()["text"], answer()["text"]] == ["Ana left", "Bo came"]
        send(process.stdin, " sang\n")
        assert answer()["text"] == "Mira sang"


def test_a_document_in_columns_is_answered_once_the_next_has_begun(sample_run):
    with running(sample_run, "--input", "columns") as (process, answer):
        send(process.stdin, "-DOCSTART- O\n\nAna O\n\nBo O\n\n-DOCSTART- O\n\nMira O\n\n")
        assert [answer()["text"], answer()["text"]] == ["Ana", "Bo"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_after_a_file(sample_run):
    Path("first.txt").write_text("one\ntwo\nthree\n")
    os.mkfifo("requests")
    with running(sample_run, "first.txt", "requests") as (process, answer):
        assert [answer()["text"] for _ in range(3)] == ["one", "two", "three"]
        with open("requests", "w") as requests:
            for text in ("Ana left", "Bo came", "Mira sang"):
                send(requests, f"{text}\n")
                assert answer()["text"] == text
        assert process.wait(PATIENCE) == 0


def test_a_bad_line_ends_the_command_while_the_pipe_is_still_open(sample_run):
    with running(sample_run, "--input", "jsonl") as (process, answer):
        send(process.stdin, '{"text": "Ana left"}\n[]\n')
        assert answer()["text"] == "Ana left"
        assert process.wait(PATIENCE) == 1
        (error,) = process.stderr.readlines()
        assert "standard input, line 2" in error


@pytest.mark.parametrize("kind", ["lines", "columns"])
def test_a_fast_pipe_gives_what_a_file_does(sample_run, kind):
    path, flags = SAMPLE / "train.conll", ("--input", kind, "--to", "conll")
    piped = ner_process("tag", sample_run, *flags, input=path.read_text("utf-8"))
    assert "B-" in piped.stdout
    assert piped.stdout == ner("tag", sample_run, path, *flags).stdout


def test_a_folder_is_refused(sample_run, tmp_path):
    assert_refused(ner("tag", sample_run, tmp_path), f"{tmp_path} is a folder")


def test_a_writer_that_never_pauses_is_answered_in_large_but_bounded_batches():
    sizes = []
    Backlog(lambda batch: sizes.append(len(batch)), len).work_through([""] * 250_000)
    assert sizes == [100_000, 100_000, 50_000]
