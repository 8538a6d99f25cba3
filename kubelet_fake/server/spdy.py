"""As much of SPDY/3.1 as Kubernetes uses: many streams on one connection, with no flow control of their own."""

import struct
import zlib
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from .spdy_dictionary import DICTIONARY
from .wire import BrokenProtocolError, Wire

SYN_STREAM, SYN_REPLY, RST_STREAM, PING, HEADERS = 1, 2, 3, 6, 8
FIN, REFUSED_STREAM = 1, 3
LARGEST_HEADERS, MOST_HEADERS = 64 * 1024, 64
_CONTROL, _VERSION = 1 << 31, 3


class Opened(NamedTuple):
    stream: int
    headers: dict[str, str]


class Data(NamedTuple):
    stream: int
    data: bytes
    """Empty once the client has no more to send."""


class Reset(NamedTuple):
    stream: int


class Ping(NamedTuple):
    payload: bytes


Frame = Opened | Data | Reset | Ping


def control_frame(type_: int, payload: bytes) -> bytes:
    return struct.pack("!II", _CONTROL | _VERSION << 16 | type_, len(payload)) + payload


def data_frame(stream: int, data: bytes) -> bytes:
    """No data ends the stream."""
    return struct.pack("!II", stream, len(data) or FIN << 24) + data


def _number_at(data: bytes, position: int) -> int:
    number: int = struct.unpack_from("!I", data, position)[0]
    return number


class Parser:
    """It holds at most one frame, and the format limits that to 16 MiB."""

    def __init__(self) -> None:
        self._buffer, self._inflater = bytearray(), zlib.decompressobj(zdict=DICTIONARY)

    def feed(self, data: bytes) -> Iterator[Frame]:
        """The frames that are now whole. Raises BrokenProtocolError."""
        self._buffer += data
        while len(self._buffer) >= 8 and len(self._buffer) >= (end := 8 + int.from_bytes(self._buffer[5:8])):
            first, flags, payload = int.from_bytes(self._buffer[:4]), self._buffer[4], bytes(self._buffer[8:end])
            del self._buffer[:end]
            try:
                yield from self._frames(first, flags, payload)
            except (struct.error, zlib.error) as error:
                raise BrokenProtocolError(f"a malformed frame: {error}") from error

    def _frames(self, first: int, flags: int, payload: bytes) -> Iterator[Frame]:
        stream, type_ = first, first & 0xFFFF
        if not first & _CONTROL:
            if payload:
                yield Data(stream, payload)
        elif (first ^ _CONTROL) >> 16 != _VERSION:
            raise BrokenProtocolError("not SPDY version 3")
        elif type_ == PING:
            yield Ping(payload)
            return
        elif type_ in (SYN_STREAM, SYN_REPLY, HEADERS, RST_STREAM):
            stream = _number_at(payload, 0) & ~_CONTROL
            if type_ == RST_STREAM:
                yield Reset(stream)
            elif type_ == SYN_STREAM:
                yield Opened(stream, self._headers(payload[10:]))
            else:
                self._headers(payload[4:])  # all headers are one compressed stream, so none can be skipped
        else:
            return
        if flags & FIN:
            yield Data(stream, b"")

    def _headers(self, compressed: bytes) -> dict[str, str]:
        block = self._inflater.decompress(compressed, LARGEST_HEADERS)
        if self._inflater.unconsumed_tail or self._inflater.eof:
            raise BrokenProtocolError("the headers are too large, or their stream has ended")
        if (count := _number_at(block, 0)) > MOST_HEADERS:  # a hundred bytes can inflate to thousands of them
            raise BrokenProtocolError("too many headers")
        texts, end = [], 4
        for _ in range(2 * count):
            start, end = end + 4, end + 4 + _number_at(block, end)
            texts.append(block[start:end].decode(errors="replace"))
        return {name.lower(): value for name, value in zip(texts[::2], texts[1::2], strict=True)}


class Session:
    """The server's side, which opens no streams."""

    def __init__(self, wire: Wire) -> None:
        self._wire, self._deflater = wire, zlib.compressobj(zdict=DICTIONARY)

    async def frames(self) -> AsyncIterator[Opened | Data | Reset]:
        parser = Parser()
        async for message in self._wire.messages():
            for frame in parser.feed(message):
                if isinstance(frame, Ping):
                    await self._wire.send(control_frame(PING, frame.payload))
                else:
                    yield frame

    async def accept(self, stream: int) -> None:
        no_headers = self._deflater.compress(bytes(4)) + self._deflater.flush(zlib.Z_SYNC_FLUSH)
        await self._wire.send(control_frame(SYN_REPLY, stream.to_bytes(4) + no_headers))

    async def refuse(self, stream: int) -> None:
        await self._wire.send(control_frame(RST_STREAM, struct.pack("!II", stream, REFUSED_STREAM)))

    async def send(self, stream: int, data: bytes) -> None:
        """No data ends the stream."""
        await self._wire.send(data_frame(stream, data))
