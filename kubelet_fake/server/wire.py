"""A connection that has left HTTP behind: plain bytes, or WebSocket messages."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence

import wsproto
from starlette.types import Scope
from wsproto import events
from wsproto.connection import ConnectionState

from minik8s.api.errors import ApiError, bad_request
from minik8s.runtime.serving import take_over

from ..system.streams import CHUNK

LARGEST_MESSAGE = 32 * 1024 * 1024
PING_SECONDS = 5


class BrokenProtocolError(ConnectionError):
    """The client sent what its protocol does not allow. That ends the connection."""


class Wire:
    """Plain bytes. Once the client is gone, reading ends and writing raises OSError."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, protocol: str = "") -> None:
        self._reader, self._writer, self.protocol = reader, writer, protocol

    async def messages(self) -> AsyncIterator[bytes]:
        while data := await self._reader.read(CHUNK):
            yield data

    async def send(self, data: bytes) -> None:
        """Waits while the client is behind."""
        if self._writer.is_closing():
            raise BrokenPipeError
        self._writer.write(data)
        await self._writer.drain()

    async def keep_alive(self) -> None:
        """Runs until the client turns out to be gone."""
        await asyncio.shield(self._writer.wait_closed())

    def close(self) -> None:
        self._writer.close()


class WebSocket(Wire):
    def __init__(self, wire: Wire, connection: wsproto.WSConnection) -> None:
        self._wire, self._connection, self.protocol = wire, connection, wire.protocol

    async def messages(self) -> AsyncIterator[bytes]:
        message = bytearray()
        async for data in self._wire.messages():
            self._connection.receive_data(data)
            for event in self._connection.events():
                if isinstance(event, events.Message):
                    message += event.data.encode() if isinstance(event.data, str) else event.data
                    if len(message) > LARGEST_MESSAGE:
                        raise BrokenProtocolError("a message is too large")
                    if event.message_finished:
                        yield bytes(message)
                        message.clear()
                elif isinstance(event, events.Ping) and self._connection.state is ConnectionState.OPEN:
                    await self._send(event.response())
                elif isinstance(event, events.CloseConnection):
                    if self._connection.state is ConnectionState.REMOTE_CLOSING:
                        await self._wire.send(self._connection.send(event.response()))
                    return

    async def send(self, data: bytes | str) -> None:
        await self._send(events.TextMessage(data) if isinstance(data, str) else events.BytesMessage(data))

    async def say_goodbye(self) -> None:
        await self._send(events.CloseConnection(1000))

    async def keep_alive(self) -> None:
        """While a process leaves its input unread, only a write can show that the client has gone."""
        while True:
            await asyncio.sleep(PING_SECONDS)
            if self._connection.state is ConnectionState.OPEN:
                await self._send(events.Pong())

    def close(self) -> None:
        self._wire.close()

    async def _send(self, event: events.Event) -> None:
        if self._connection.state is not ConnectionState.OPEN:
            raise BrokenPipeError
        await self._wire.send(self._connection.send(event))


@contextlib.asynccontextmanager
async def upgraded(scope: Scope, over_websocket: Sequence[str], over_spdy: str) -> AsyncIterator[Wire]:
    """Agrees on one of the protocols, or raises ApiError. A client that goes away just ends the block."""
    headers = {name.decode(): value.decode(errors="replace") for name, value in scope["headers"]}
    connection = None
    if (upgrade := headers.get("upgrade", "").lower()) == "websocket":
        protocol = _agree(headers.get("sec-websocket-protocol", ""), over_websocket)
        connection, response = _accept_websocket(scope, protocol)
    elif upgrade == "spdy/3.1":
        protocol = _agree(headers.get("x-stream-protocol-version", ""), [over_spdy])
        lines = "HTTP/1.1 101 Switching Protocols", "Connection: Upgrade", "Upgrade: SPDY/3.1"
        response = "\r\n".join([*lines, f"X-Stream-Protocol-Version: {protocol}", "", ""]).encode()
    else:
        raise bad_request("Upgrade request required")
    with contextlib.closing(Wire(*take_over(scope), protocol)) as wire, contextlib.suppress(OSError):
        await wire.send(response)
        yield WebSocket(wire, connection) if connection else wire


def _agree(offers: str, known: Sequence[str]) -> str:
    for offer in map(str.strip, offers.split(",")):
        if offer in known:
            return offer
    why = f"client supports [{offers}], server accepts [{' '.join(known).strip()}]"
    raise ApiError(403, "Forbidden", f"unable to upgrade: unable to negotiate protocol: {why}")


def _accept_websocket(scope: Scope, protocol: str) -> tuple[wsproto.WSConnection, bytes]:
    connection = wsproto.WSConnection(wsproto.ConnectionType.SERVER)
    needed = (b"host", b"connection", b"upgrade", b"sec-websocket-")
    try:
        connection.initiate_upgrade_connection([h for h in scope["headers"] if h[0].startswith(needed)], "/")
        next(connection.events())
        return connection, connection.send(events.AcceptConnection(subprotocol=protocol or None))
    except (wsproto.utilities.ProtocolError, ValueError) as error:
        raise bad_request(f"unable to upgrade: {error}") from error
