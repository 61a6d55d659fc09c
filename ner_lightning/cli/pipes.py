"""Reading a pipe or a terminal, whose writer may be waiting for an answer."""

import io
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any

from ner_lightning.errors import NerError
from ner_lightning.formats.lines import STDIN, source_name

_BLOCK_BYTES = 65_536
_BLOCKS_AHEAD = 64  # a writer that is further ahead has to wait, so memory stays flat
_PAUSE_SECONDS = 0.1
_MAX_CHARACTERS = 500_000  # in a backlog
_LEAST_CHARACTERS = 5  # so that empty texts count too


def is_pipe(file: str) -> bool:
    """Whether reading may have to wait for a writer."""
    try:
        mode = os.stat(locate(file)).st_mode
    except OSError:  # reading it will give the reason
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def locate(file: str) -> int | Path:
    return sys.stdin.fileno() if file == STDIN else Path(file).expanduser()


class Pipe(io.RawIOBase):
    """A stream of bytes that calls `before_waiting` whenever it has run dry.

    A thread reads ahead into a queue, and an empty queue means that a read would wait.
    `select` could tell that without a thread, but not on Windows.
    """

    def __init__(self, file: str, before_waiting: Callable[[], None]) -> None:
        self._file = file
        self._before_waiting = before_waiting
        self._blocks: Queue[bytes | OSError] = Queue(_BLOCKS_AHEAD)
        self._block = io.BytesIO()
        self._ended = False
        Thread(target=self._read_ahead, daemon=True).start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._block.readinto(buffer)) and not self._ended:
            self._block = io.BytesIO(self._next_block())
        return count

    def count_first_lines(self, most: int) -> int:
        """How many lines, up to `most`, come with the first or right after it. They stay unread."""
        blocks = [self._next_block()]
        while b"\n" not in blocks[-1] and len(blocks) < _BLOCKS_AHEAD and not self._ended:
            blocks.append(self._next_block())
        deadline = time.monotonic() + _PAUSE_SECONDS
        with suppress(Empty):
            while len(blocks) < _BLOCKS_AHEAD and not self._ended:
                blocks.append(self._next_block(max(deadline - time.monotonic(), 0)))
        self._block = io.BytesIO(start := b"".join(blocks))
        return most if self._ended else min(max(start.count(b"\n"), 1), most)

    def _next_block(self, seconds: float | None = None) -> bytes:
        if self._blocks.empty():
            self._before_waiting()
        block = self._blocks.get(timeout=seconds)
        if isinstance(block, OSError):
            source = source_name(self._file)
            raise NerError(f"cannot read {source}: {block.strerror}; check the path") from block
        self._ended = not block
        return block

    def _read_ahead(self) -> None:
        # Without a buffer, a read returns as soon as anything has come. It also holds no lock,
        # for which Python would abort if it exits while this thread is still reading.
        try:
            with open(locate(self._file), "rb", 0, closefd=self._file != STDIN) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    self._blocks.put(block)
            self._blocks.put(b"")
        except OSError as error:
            self._blocks.put(error)


class Backlog[T]:
    """What is read but not yet answered. Its reader calls `answer` before it waits.
    `size` gives an item's characters."""

    def __init__(self, write: Callable[[list[T]], None], size: Callable[[T], int]) -> None:
        self._write, self._size = write, size
        self._items: list[T] = []
        self._characters = 0

    def work_through(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._items.append(item)
                self._characters += self._size(item) + _LEAST_CHARACTERS
                if self._characters >= _MAX_CHARACTERS:
                    self.answer()
        except NerError:  # what came before a bad line is still answered
            self.answer()
            raise
        self.answer()

    def answer(self) -> None:
        items, self._items, self._characters = self._items, [], 0
        if items:
            self._write(items)
