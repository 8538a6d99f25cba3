"""What a file descriptor refers to: a pipe, an open file, a socket, a terminal or a container's log."""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import Self

from .errors import failure
from .inodes import File

CHUNK = 64 * 1024
LONGEST_LINE = 1024 * 1024
UNLOGGED = ContextVar("unlogged", default=False)
"""Set for a lab's check. A server's task for a connection inherits it from the client, and then logs nothing."""


class Stream:
    """By itself it is /dev/null. It closes when the last who holds it lets go."""

    __slots__ = ("_holders", "_unread")
    is_terminal = False

    def __init__(self) -> None:
        self._holders, self._unread = 0, b""

    async def receive(self) -> bytes:
        """For subclasses: some bytes, at most a chunk; none at the end."""
        return b""

    async def write(self, data: bytes) -> None:
        """Waits while the reader is behind. Raises BrokenPipeError once it is gone."""

    def close(self) -> None:
        """For subclasses."""

    def hold(self) -> Self:
        self._holders += 1
        return self

    def release(self) -> None:
        self._holders -= 1
        if self._holders == 0:
            self.close()

    async def read(self, most: int = CHUNK) -> bytes:
        data = self._unread or await self.receive()
        self._unread = data[most:]
        return data[:most]

    async def readline(self) -> bytes:
        """With its newline. A line over the limit comes in pieces."""
        line = b""
        while len(line) < LONGEST_LINE and (data := await self.read()):
            start, newline, rest = data.partition(b"\n")
            line, self._unread = line + start + newline, rest + self._unread
            if newline:
                break
        return line

    async def chunks(self) -> AsyncIterator[bytes]:
        while data := await self.read():
            yield data

    async def lines(self) -> AsyncIterator[bytes]:
        while line := await self.readline():
            yield line


class Text(Stream):
    """Fixed content to read, such as a here-document."""

    __slots__ = ()

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._unread = data


class Capture(Stream):
    """Keeps the first `most` bytes that are written to it."""

    __slots__ = ("_most", "data")

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most, self.data = most, bytearray()

    async def write(self, data: bytes) -> None:
        self.data += data[: self._most - len(self.data)]


class _Buffer:
    __slots__ = ("changed", "data", "has_reader", "has_writer")

    def __init__(self) -> None:
        self.data, self.changed = bytearray(), asyncio.Event()
        self.has_reader = self.has_writer = True

    def notify(self) -> None:
        self.changed.set()
        self.changed.clear()


class PipeEnd(Stream):
    """Reads from one buffer and writes to another. An end of a pipe has one of the two, and a socket both."""

    __slots__ = ("_incoming", "_outgoing")

    def __init__(self, incoming: _Buffer | None, outgoing: _Buffer | None) -> None:
        super().__init__()
        self._incoming, self._outgoing = incoming, outgoing

    async def receive(self) -> bytes:
        if not (buffer := self._incoming):
            raise failure(errno.EBADF)
        while not buffer.data and buffer.has_writer and buffer.has_reader:
            await buffer.changed.wait()
        data = bytes(buffer.data)
        buffer.data.clear()
        buffer.notify()
        return data

    async def write(self, data: bytes) -> None:
        if not (buffer := self._outgoing):
            raise failure(errno.EBADF)
        for start in range(0, len(data), CHUNK):
            piece = data[start : start + CHUNK]
            while len(buffer.data) + len(piece) > CHUNK and buffer.has_reader and buffer.has_writer:
                await buffer.changed.wait()
            if not (buffer.has_reader and buffer.has_writer):
                raise failure(errno.EPIPE)
            buffer.data += piece
            buffer.notify()

    def end_writing(self) -> None:
        """The other end reads what is left, and then the end."""
        if self._outgoing:
            self._outgoing.has_writer = False
            self._outgoing.notify()

    def close(self) -> None:
        self.end_writing()
        if self._incoming:
            self._incoming.has_reader = False
            self._incoming.notify()


def pipe() -> tuple[PipeEnd, PipeEnd]:
    """The end to read from, and the end to write to."""
    buffer = _Buffer()
    return PipeEnd(buffer, None), PipeEnd(None, buffer)


def socket_pair() -> tuple[PipeEnd, PipeEnd]:
    there, back = _Buffer(), _Buffer()
    return PipeEnd(back, there), PipeEnd(there, back)


class OpenFile(Stream):
    __slots__ = ("_mode", "_now", "file", "position")

    def __init__(self, file: File, mode: str, now: Callable[[], float]) -> None:
        super().__init__()
        self.file, self.position, self._mode, self._now = file, 0, mode, now

    async def receive(self) -> bytes:
        data = bytes(self.file.data[self.position : self.position + CHUNK])
        self.position += len(data)
        return data

    async def write(self, data: bytes) -> None:
        if self._mode == "r":
            raise failure(errno.EBADF)
        offset = len(self.file.data) if self._mode == "a" else self.position
        self.file.write(offset, data, self._now())
        self.position = offset + len(data)
