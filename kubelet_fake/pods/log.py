"""What a container has printed."""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from ..system.errors import failure
from ..system.streams import UNLOGGED, Stream

LARGEST_LOG, LONGEST_LINE = 1024 * 1024, 16 * 1024
_LINE_COST = 128


class Line(NamedTuple):
    time: float
    text: bytes
    """With its newline, unless it is a piece of a long line or the last thing printed."""
    fd: int = 1


class Log:
    """Over its size it drops its older half, as rotation does."""

    __slots__ = ("_changed", "_dropped", "_now", "_size", "_unfinished", "_writers", "ended", "lines", "listeners")

    def __init__(self, now: Callable[[], float]) -> None:
        self.lines: list[Line] = []
        self.listeners: list[Callable[[int, bytes], None]] = []
        """Each gets the descriptor and the bytes of every write, whole line or not. They must not wait."""
        self.ended = False
        self._now, self._size, self._dropped = now, 0, 0
        self._unfinished: dict[int, bytes] = {}
        self._writers: list[_Writer] = []
        self._changed: asyncio.Event | None = None

    def writer(self, fd: int) -> Stream:
        """A container's standard output or error."""
        self._writers.append(writer := _Writer(self, fd))
        return writer

    def add(self, data: bytes, fd: int = 1) -> None:
        if self.ended:
            return
        for listener in self.listeners:
            listener(fd, data)
        data, start, now = self._unfinished.pop(fd, b"") + data, 0, self._now()
        while (end := data.find(b"\n", start, start + LONGEST_LINE) + 1 or start + LONGEST_LINE) <= len(data):
            self.lines.append(Line(now, data[start:end], fd))
            self._size, start = self._size + end - start + _LINE_COST, end
        if start < len(data):
            self._unfinished[fd] = data[start:]
        while self._size > LARGEST_LOG:
            half = len(self.lines) // 2
            self._size -= sum(len(line.text) + _LINE_COST for line in self.lines[:half])
            self.lines, self._dropped = self.lines[half:], self._dropped + half
        self._wake()

    def end(self) -> None:
        self.lines += (Line(self._now(), text, fd) for fd, text in self._unfinished.items())
        self._unfinished, self.ended = {}, True
        while self._writers:  # so that what is left of a dead process does not hold the log
            self._writers.pop().log = None
        self._wake()

    def replay(self, listener: Callable[[int, bytes], None]) -> None:
        """Tells a new listener all that was printed, a prompt that ends in no newline included."""
        for fd, text in (*((line.fd, line.text) for line in self.lines), *self._unfinished.items()):
            listener(fd, text)

    async def read(self, tail: int | None = None, *, follow: bool = False) -> AsyncIterator[list[Line]]:
        """Batches of lines: all, or the last `tail`. With `follow` it goes on until the container ends."""
        position = self._dropped + (0 if tail is None else max(len(self.lines) - tail, 0))
        while True:
            if batch := self.lines[max(position - self._dropped, 0) :]:
                position = self._dropped + len(self.lines)
                yield batch
            elif follow and not self.ended:
                self._changed = self._changed or asyncio.Event()
                await self._changed.wait()
            if not follow or (self.ended and position >= self._dropped + len(self.lines)):
                return

    def _wake(self) -> None:
        waiting, self._changed = self._changed, None
        if waiting:
            waiting.set()


class _Writer(Stream):
    __slots__ = ("_fd", "log")

    def __init__(self, log: Log, fd: int) -> None:
        super().__init__()
        self.log: Log | None = log
        self._fd = fd

    async def receive(self) -> bytes:
        raise failure(errno.EBADF)

    async def write(self, data: bytes) -> None:
        if self.log and not UNLOGGED.get():
            self.log.add(data, self._fd)
