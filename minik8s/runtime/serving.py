"""Serves an ASGI application over TLS, and tells it who each client is."""

import asyncio
import contextlib
import socket
import ssl
from argparse import Namespace
from collections.abc import Coroutine, Iterator
from typing import Any, NamedTuple

import uvicorn
from starlette.types import ASGIApp, Receive, Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from .process import FatalError

ADMIN_GROUP = "system:masters"


class Peer(NamedTuple):
    """The subject of a verified client certificate: its common name, and its organizations."""

    name: str
    groups: tuple[str, ...]
    certificate: bytes
    expires: float


def peer_of(scope: Scope) -> Peer | None:
    peer: Peer | None = scope["state"].get("peer")
    return peer


def abort_connection(scope: Scope) -> None:
    """Drops a client at once, with whatever it has not read."""
    scope["state"]["transport"].abort()


def is_congested(scope: Scope) -> bool:
    """Whether the next send will wait for the client to read."""
    protocol: _Protocol = scope["state"]["protocol"]
    return protocol.flow.write_paused


async def disconnected(receive: Receive) -> None:
    """Returns when the client has gone."""
    while (await receive())["type"] != "http.disconnect":
        pass


def take_over(scope: Scope) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Ends HTTP on a request's connection, as an upgrade does. The caller answers, and closes it."""
    http: _Protocol = scope["state"]["protocol"]
    reader = asyncio.StreamReader()
    protocol = _TakenOver(reader, http)
    http.cycle.disconnected = True  # so that uvicorn expects no response
    http.flow.resume_reading()
    http.transport.set_protocol(protocol)
    protocol.connection_made(http.transport)
    if http.transport.is_closing():
        reader.feed_eof()
    return reader, asyncio.StreamWriter(http.transport, protocol, reader, asyncio.get_running_loop())


async def race(*jobs: Coroutine[Any, Any, Any]) -> None:
    """Runs jobs until the first ends, and cancels the rest. What the first raises comes out as it is."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    for result in results:
        if isinstance(result, Exception):
            raise result


class _TakenOver(asyncio.StreamReaderProtocol):
    def __init__(self, reader: asyncio.StreamReader, http: asyncio.Protocol) -> None:
        super().__init__(reader)
        self._http = http

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self._http.connection_lost(error)


class _OnePacket:
    """Sends the head of a reply with its body. uvicorn writes them apart, which wakes the client twice."""

    __slots__ = ("_head", "_in_body", "_transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head, self._in_body = transport, b"", False

    def write(self, data: bytes) -> None:
        if self._in_body or data.startswith(b"HTTP/1.1 100 "):
            self._transport.writelines((self._head, data) if self._head else (data,))
            self._head = b""
        elif b"\r\ncontent-length: " in data:
            self._head, self._in_body = data, True
        else:  # the body of a stream may be long in coming
            self._transport.write(data)
            self._in_body = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class _Protocol(HttpToolsProtocol):
    """ASGI has no place for a client certificate, so it goes into the state of each request."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if self.app_state.get("is_over"):  # it was still in its handshake when the server stopped
            transport.abort()
            return
        self.app_state = self.app_state | {"transport": transport, "protocol": self}
        if certificate := transport.get_extra_info("peercert"):
            subject = [pair for part in certificate["subject"] for pair in part]
            self.app_state["peer"] = Peer(
                dict(subject).get("commonName", ""),
                tuple(value for field, value in subject if field == "organizationName"),
                transport.get_extra_info("ssl_object").getpeercert(binary_form=True),
                ssl.cert_time_to_seconds(certificate["notAfter"]),
            )

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        # These refer to this protocol, and would keep the connection's TLS buffers for minutes.
        self._unset_keepalive_if_required()
        self.app_state, self.scope, self.cycle = {}, None, None  # type: ignore[assignment]

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        if cycle.scope["method"] != "HEAD":
            cycle.transport = _OnePacket(self.transport)  # type: ignore[assignment]
        super()._start_asgi_task(cycle, app)

    def _unsupported_upgrade_warning(self) -> None:
        """A request for an upgrade reaches the application like any other, which may `take_over`."""


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process handles signals itself, by cancelling."""
        yield

    async def main_loop(self) -> None:
        # Only the Date header needs a tick, so an idle cluster need not wake ten times a second.
        while not await self.on_tick(0):  # noqa: ASYNC110
            await asyncio.sleep(1)


def listen(flags: Namespace) -> socket.socket:
    """Takes the port that the serving flags name. Clients that come before `serve` wait."""
    family = socket.AF_INET6 if ":" in flags.bind_address else socket.AF_INET
    try:
        return socket.create_server((flags.bind_address, flags.secure_port), family=family, backlog=1024)
    except OSError as error:
        raise FatalError(f"cannot listen on {flags.bind_address}:{flags.secure_port}: {error.strerror}") from error


def server_tls(flags: Namespace) -> ssl.SSLContext:
    if not (flags.tls_cert_file and flags.tls_private_key_file and flags.client_ca_file):
        raise FatalError("--secure-port needs --tls-cert-file, --tls-private-key-file and --client-ca-file")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.verify_mode, tls.num_tickets = ssl.CERT_OPTIONAL, 0
    try:
        tls.load_cert_chain(flags.tls_cert_file, flags.tls_private_key_file)
        tls.load_verify_locations(flags.client_ca_file)
    except OSError as error:
        files = f"{flags.tls_cert_file}, {flags.tls_private_key_file} and {flags.client_ca_file}"
        raise FatalError(f"cannot load {files}: {error}") from error
    return tls


async def serve(app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext) -> None:
    """Serves until cancelled."""
    config = uvicorn.Config(
        app,
        http=_Protocol,
        interface="asgi3",
        ssl_context_factory=lambda *_: tls,
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=120,  # longer than clients keep a connection, so that they are the ones to close it
        ws="none",
    )
    server = _Server(config)
    try:
        await server.serve([listener])
    finally:
        for listening in getattr(server, "servers", ()):
            listening.close()
            server.lifespan.state["is_over"] = True
        listener.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        if requests := server.server_state.tasks:
            await asyncio.wait(requests, timeout=1)
