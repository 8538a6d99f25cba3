"""The numbered channels of an exec or an attach, over either protocol."""

import base64
import binascii
from collections.abc import AsyncIterator

import orjson

from minik8s.api.objects import Object
from minik8s.api.streams import ExecOptions

from .spdy import Data, Opened, Session
from .wire import BrokenProtocolError, WebSocket, Wire

STDIN, STDOUT, STDERR, STATUS, RESIZE = range(5)
_STREAM_TYPES = {"stdin": STDIN, "stdout": STDOUT, "stderr": STDERR, "error": STATUS, "resize": RESIZE}
_CLOSE = 255
V4, V5 = "v4.channel.k8s.io", "v5.channel.k8s.io"
BEFORE_V5 = (V4, "v4.base64.channel.k8s.io", "channel.k8s.io", "base64.channel.k8s.io", "")


class WebSocketChannels:
    """The first byte of each message is its channel."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket, self._in_base64 = socket, "base64" in socket.protocol

    async def open(self, options: ExecOptions) -> None:
        """An empty message tells the client that all is ready."""
        await self.send(STDOUT if options.stdout else STDERR if options.stderr else STATUS, b"")

    async def incoming(self) -> AsyncIterator[tuple[int, bytes]]:
        """No data means that the client has closed that channel."""
        async for message in self._socket.messages():
            if len(message) < 2:
                continue
            if self._in_base64:
                try:
                    yield message[0] - ord("0"), base64.b64decode(message[1:], validate=True)
                except binascii.Error as error:
                    raise BrokenProtocolError("a message is not base64") from error
            elif message[0] == _CLOSE and self._socket.protocol == V5:
                yield message[1], b""
            else:
                yield message[0], message[1:]

    async def send(self, channel: int, data: bytes) -> None:
        if self._in_base64:
            await self._socket.send(chr(ord("0") + channel) + base64.b64encode(data).decode())
        else:
            await self._socket.send(bytes([channel]) + data)

    async def finish(self, status: Object) -> None:
        if self._socket.protocol.startswith("v"):
            await self.send(STATUS, orjson.dumps(status))
        elif "message" in status:
            await self.send(STATUS, status["message"].encode())
        await self._socket.say_goodbye()


class SpdyChannels:
    """The client opens a stream for each channel."""

    def __init__(self, wire: Wire) -> None:
        self._session = Session(wire)
        self._frames = self._session.frames()
        self._streams: dict[int, int] = {}

    async def open(self, options: ExecOptions) -> None:
        wanted = {STDIN: options.stdin, STDOUT: options.stdout, STDERR: options.stderr, RESIZE: options.tty}
        missing = {STATUS, *(channel for channel, is_wanted in wanted.items() if is_wanted)}
        while missing:
            if (frame := await anext(self._frames, None)) is None:
                raise BrokenPipeError
            if isinstance(frame, Opened):
                if (channel := _STREAM_TYPES.get(frame.headers.get("streamtype", ""), -1)) not in missing:
                    raise BrokenProtocolError("a stream that was not asked for")
                missing.remove(channel)
                self._streams[channel] = frame.stream
                await self._session.accept(frame.stream)

    async def incoming(self) -> AsyncIterator[tuple[int, bytes]]:
        channels = {stream: channel for channel, stream in self._streams.items()}
        async for frame in self._frames:
            if frame.stream in channels:
                yield channels[frame.stream], frame.data if isinstance(frame, Data) else b""

    async def send(self, channel: int, data: bytes) -> None:
        await self._session.send(self._streams[channel], data)

    async def finish(self, status: Object) -> None:
        await self.send(STATUS, orjson.dumps(status))
        for channel in self._streams:
            await self.send(channel, b"")


Channels = WebSocketChannels | SpdyChannels
