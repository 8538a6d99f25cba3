"""Joins a client to a kubelet. The API server copies bytes, and understands neither WebSocket nor SPDY."""

import asyncio
import contextlib
from typing import NamedTuple

from minik8s.api import loans
from minik8s.runtime.serving import race, take_over

from ..auth.authentication import loan_for
from ..http.replies import Reply
from ..http.request import Request
from ..registry.call import Call
from .directory import Answer, Kubelets
from .locations import locate

_PRIVATE = (b"authorization", b"impersonate-", b"proxy-", b"x-remote-", loans.HEADER.encode())
_OF_ONE_HOP = (b"connection", b"content-length", b"expect", b"host", b"keep-alive", b"te", b"transfer-encoding")
_PIECE = 64 * 1024


class Relay(NamedTuple):
    """A response that the kubelet has begun."""

    answer: Answer
    connection: contextlib.AsyncExitStack

    async def stream(self, request: Request) -> None:
        answer, (reader, writer) = self.answer, take_over(request.scope)
        # Unless the protocol has changed, more bytes from the client would be a request in the API server's name.
        upward = answer.writer if answer.code == 101 else None
        async with self.connection:
            with contextlib.closing(writer):
                await race(_copy(answer.reader, writer, answer.head), _copy(reader, upward))


async def open_relay(request: Request, call: Call, kubelets: Kubelets) -> Relay | Reply:
    if not (location := locate(request, call)):
        return Reply(204, b"")
    endpoint, connection = await kubelets.hosting(location.node), contextlib.AsyncExitStack()
    headers = [*_passed_on(request), *loan_for(call)]
    asking = kubelets.ask(endpoint, request.scope["method"], location.target, headers, request.body)
    return Relay(await connection.enter_async_context(asking), connection)


def _passed_on(request: Request) -> list[tuple[bytes, bytes]]:
    upgrades = request.subresource not in ("log", "proxy")
    headers = {b"connection": [b"Upgrade, close"]} if upgrades else {}
    for name, value in request.scope["headers"]:
        if name not in _OF_ONE_HOP and not name.startswith(_PRIVATE) and (upgrades or name != b"upgrade"):
            headers.setdefault(name, []).append(value)
    return [(name, b", ".join(values)) for name, values in headers.items()]


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter | None, first: bytes = b"") -> None:
    with contextlib.suppress(OSError):
        while data := first or await reader.read(_PIECE):
            first = b""
            if writer:
                if writer.is_closing():
                    return
                writer.write(data)
                await writer.drain()
