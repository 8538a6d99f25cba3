"""Which kubelet process hosts each node, and the way to it.

Users can write a Node's addresses, so those are never dialled. A kubelet registers instead, and is dialled
at the address from which it did.
"""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import orjson
from starlette.types import Receive

from minik8s.api.errors import ApiError, bad_request, method_not_allowed
from minik8s.api.streams import KUBELET_GROUP, KUBELET_SERVER_NAME
from minik8s.runtime.serving import ADMIN_GROUP, disconnected, peer_of

from ..http.replies import Reply
from ..http.request import Request
from ..settings import Settings

HOLD_SECONDS, REGISTRATION_SECONDS, ANSWER_SECONDS = 50, 2, 30
Headers = Iterable[tuple[bytes, bytes]]


class Endpoint(NamedTuple):
    address: str
    port: int


class Answer(NamedTuple):
    """A kubelet's response, as far as its headers, and the connection with the rest."""

    code: int
    head: bytes
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


def unavailable(message: str) -> ApiError:
    return ApiError(503, "ServiceUnavailable", message)


class Kubelets:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._by_node: dict[str, Endpoint] = {}
        self._latest: dict[Endpoint, Request] = {}
        self._registered = asyncio.Event()

    async def register(self, request: Request, receive: Receive) -> Reply:
        """The answer is held back, so each side learns at once when the other is gone. The kubelet then asks again."""
        peer = peer_of(request.scope)
        if not peer or not {KUBELET_GROUP, ADMIN_GROUP}.intersection(peer.groups):
            raise ApiError(403, "Forbidden", f"only a client certificate of the group {KUBELET_GROUP} can register")
        if request.verb != "put":
            raise method_not_allowed()
        port, nodes = _registration(request.body)
        endpoint = Endpoint(request.scope["client"][0], port)
        self._forget(endpoint)
        self._by_node |= dict.fromkeys(nodes, endpoint)
        self._latest[endpoint] = request
        self._registered.set()
        self._registered.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(HOLD_SECONDS):
                await disconnected(receive)
            if self._latest.get(endpoint) is request:
                self._forget(endpoint)
        return Reply(200, b"{}")

    def _forget(self, endpoint: Endpoint) -> None:
        self._latest.pop(endpoint, None)
        self._by_node = {node: its for node, its in self._by_node.items() if its != endpoint}

    def all(self) -> list[Endpoint]:
        return list(self._latest)

    async def hosting(self, node: str) -> Endpoint:
        """Waits a moment, since either side may have just started."""
        try:
            async with asyncio.timeout(REGISTRATION_SECONDS):
                while node not in self._by_node:
                    await self._registered.wait()
        except TimeoutError:
            raise unavailable(f'error dialing backend: no running kubelet hosts the node "{node}"') from None
        return self._by_node[node]

    @contextlib.asynccontextmanager
    async def ask(
        self, endpoint: Endpoint, method: str, target: str, headers: Headers = (), body: bytes = b""
    ) -> AsyncIterator[Answer]:
        """One request, on a connection of its own."""
        fields = {b"host": b"kubelet", b"connection": b"close", b"content-length": b"%d" % len(body)} | dict(headers)
        lines = [f"{method} {target} HTTP/1.1".encode(), *(b"%s: %s" % field for field in fields.items())]
        with contextlib.ExitStack() as cleanup:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    reader, writer = await asyncio.open_connection(
                        *endpoint, ssl=self._tls, server_hostname=KUBELET_SERVER_NAME
                    )
                    cleanup.callback(writer.transport.abort)
                    writer.write(b"\r\n".join([*lines, b"", body]))
                    head = await reader.readuntil(b"\r\n\r\n")
                    code = int(head[9:12])
            except (OSError, EOFError, ValueError, asyncio.LimitOverrunError) as error:
                why = str(error) or "no answer in time"
                raise unavailable(f"error dialing backend: {endpoint.address}:{endpoint.port}: {why}") from error
            yield Answer(code, head, reader, writer)

    async def get(self, endpoint: Endpoint, target: str) -> Any:
        async with self.ask(endpoint, "GET", target) as answer:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    body = await answer.reader.read()
                if answer.code != 200:
                    raise ValueError(body.decode(errors="replace"))
                return orjson.loads(body)
            except (OSError, ValueError) as error:
                raise unavailable(f"the kubelet's answer is of no use: {error}") from error

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        settings, tls = self._settings, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not settings.kubelet_client_certificate:
            raise unavailable("the API server cannot talk to kubelets without --kubelet-client-certificate")
        tls.load_verify_locations(settings.kubelet_certificate_authority or settings.client_ca_file)
        tls.load_cert_chain(settings.kubelet_client_certificate, settings.kubelet_client_key)
        return tls


def _registration(body: bytes) -> tuple[int, list[str]]:
    with contextlib.suppress(ValueError):
        match orjson.loads(body):
            case {"port": int(port), "nodes": list(nodes)} if 0 < port < 65536:
                return port, [str(node) for node in nodes]
    raise bad_request('the body must be like {"port": 10250, "nodes": ["node01"]}')
