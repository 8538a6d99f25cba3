"""A load generator that costs so little that a timing shows the server."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

import httptools
import orjson

from minik8s.runtime.kubeconfig import Connection


class Channel(asyncio.Protocol):
    """One HTTP connection, with one request at a time."""

    def __init__(self) -> None:
        self._parser, self._body = httptools.HttpResponseParser(self), bytearray()
        self._reply: asyncio.Future[tuple[int, bytes]] = asyncio.Future()
        self._lines_wanted = 0
        self.accept = "application/json"
        self.started = asyncio.Event()

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def connection_lost(self, error: Exception | None) -> None:
        if not self._reply.done():
            self._reply.cancel()

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_headers_complete(self) -> None:
        self.started.set()

    def on_body(self, body: bytes) -> None:
        if not self._lines_wanted:
            self._body += body
        elif (left := self._lines_wanted - body.count(b"\n")) > 0:
            self._lines_wanted = left
        else:
            self.on_message_complete()

    def on_message_complete(self) -> None:
        if not self._reply.done():
            self._reply.set_result((self._parser.get_status_code(), bytes(self._body)))
        self._body.clear()

    def send(
        self, method: str, path: str, body: Any = None, media: str = "json", lines: int = 0
    ) -> Awaitable[tuple[int, bytes]]:
        """With `lines`, the reply is a watch, and counts as complete after that many events."""
        content = body if isinstance(body, bytes) else b"" if body is None else orjson.dumps(body)
        head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nUser-Agent: bench\r\nAccept: {self.accept}\r\n"
        head += f"Content-Type: application/{media}\r\n"
        self._reply, self._lines_wanted = asyncio.Future(), lines
        self.transport.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        return self._reply

    async def ask(self, method: str, path: str, body: Any = None, media: str = "json") -> bytes:
        code, reply = await self.send(method, path, body, media)
        if code >= 300:
            raise RuntimeError(f"{method} {path}: {code} {reply[:300]!r}")
        return reply


class Load:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._channels = connection, list[Channel]()

    async def channel(self, accept: str = "application/json") -> Channel:
        url, loop = urlsplit(self._connection.server), asyncio.get_running_loop()
        _, channel = await loop.create_connection(
            Channel, url.hostname or "", url.port or 443, ssl=self._connection.tls
        )
        channel.accept = accept
        self._channels.append(channel)
        return channel

    async def timed(self, count: int, request: Callable[[Channel, int], Awaitable[object]], width: int = 32) -> float:
        """Seconds for `count` requests, `width` at a time."""
        channels, todo = [await self.channel() for _ in range(width)], list(range(count))[::-1]

        async def drive(channel: Channel) -> None:
            while todo:
                await request(channel, todo.pop())

        began = time.perf_counter()
        await asyncio.gather(*map(drive, channels))
        return time.perf_counter() - began

    async def until(
        self, path: str, holds: Callable[[Any], object], pause: float = 0.02, channel: Channel | None = None
    ) -> None:
        """Polls until the reply is as wanted. A 404 counts as None."""
        channel = channel or await self.channel()
        async with asyncio.timeout(600):
            while True:
                code, body = await channel.send("GET", path)
                if holds(orjson.loads(body) if code == 200 else None):
                    return
                await asyncio.sleep(pause)

    def close(self) -> None:
        while self._channels:
            self._channels.pop().transport.abort()
