"""port-forward: each connection of the client's becomes one to localhost in the pod."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from starlette.types import Scope

from minik8s.api.errors import bad_request
from minik8s.api.objects import uid_of
from minik8s.api.streams import Query, is_port
from minik8s.runtime.serving import race

from ..network.interface import LOOPBACK
from ..pods.sandbox import Sandbox
from ..system.streams import PipeEnd
from .channels import BEFORE_V5, WebSocketChannels
from .spdy import Data, Opened, Session
from .wire import WebSocket, upgraded

OVER_SPDY = "portforward.k8s.io"
TUNNEL = f"SPDY/3.1+{OVER_SPDY}"
MOST_CONNECTIONS = 1024
Send = Callable[[bytes], Awaitable[None]]


@dataclass(eq=False)
class Forward:
    """One connection. Toward the client it is a pair of streams: one for data, and one for an error."""

    socket: PipeEnd | None = None
    failure: str = ""
    streams: dict[str, int] = field(default_factory=dict)

    async def connect(self, sandbox: Sandbox, port: str) -> None:
        if not is_port(port):
            why = "it is not a port"
        elif not sandbox.interface:
            why = "its network namespace is closed"
        else:
            try:
                self.socket = (await sandbox.interface.connect(LOOPBACK, int(port))).stream
                return
            except OSError as error:
                dial = f"dial tcp4 {LOOPBACK}:{port}: connect: {str(error.strerror).lower()}"
                why = f"failed to connect to localhost:{port} inside namespace, IPv4: {dial}"
        self.failure = f"error forwarding port {port} to pod {uid_of(sandbox.pod)}, uid : {why}"

    async def to_pod(self, data: bytes) -> None:
        """No data means that the client has sent all."""
        if self.socket and not data:
            self.socket.end_writing()
        elif self.socket:
            with contextlib.suppress(BrokenPipeError):
                await self.socket.write(data)

    async def to_client(self, send_data: Send, send_error: Send) -> None:
        if not self.socket:
            await send_error(self.failure.encode())
            return
        with contextlib.closing(self.socket):
            async for data in self.socket.chunks():
                await send_data(data)

    def close(self) -> None:
        if self.socket:
            self.socket.close()


async def serve_port_forward(scope: Scope, query: Query, sandbox: Sandbox) -> None:
    ports = query.ports()
    if not ports and b"channel" in dict(scope["headers"]).get(b"sec-websocket-protocol", b""):
        raise bad_request('query parameter "ports" is required')
    async with upgraded(scope, (TUNNEL, *BEFORE_V5), OVER_SPDY) as wire:
        if isinstance(wire, WebSocket) and wire.protocol != TUNNEL:
            await race(_over_channels(wire, sandbox, ports), wire.keep_alive())
        else:
            await race(SpdyForwarder(Session(wire), sandbox).run(), wire.keep_alive())


async def _over_channels(socket: WebSocket, sandbox: Sandbox, ports: list[int]) -> None:
    """One connection for each port, on two channels that each begin with the port's number."""
    channels, forwards = WebSocketChannels(socket), {2 * index: Forward() for index in range(len(ports))}

    async def answer() -> None:
        sends = ((f, partial(channels.send, n), partial(channels.send, n + 1)) for n, f in forwards.items())
        await asyncio.gather(*(forward.to_client(data, error) for forward, data, error in sends))
        await socket.say_goodbye()
        await asyncio.Future()  # the client closes first

    async def listen() -> None:
        async for channel, data in channels.incoming():
            if channel in forwards:
                await forwards[channel].to_pod(data)

    with contextlib.ExitStack() as leaving:
        for (channel, forward), port in zip(forwards.items(), ports, strict=True):
            leaving.callback(forward.close)
            await forward.connect(sandbox, str(port))
            await channels.send(channel, port.to_bytes(2, "little"))
            await channels.send(channel + 1, port.to_bytes(2, "little"))
        await race(answer(), listen())


class SpdyForwarder:
    """Any number of connections. The two streams of each have the same request ID."""

    def __init__(self, session: Session, sandbox: Sandbox) -> None:
        self._session, self._sandbox = session, sandbox
        self._half_open: dict[str, Forward] = {}
        self._by_data_stream: dict[int, Forward] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        try:
            async for frame in self._session.frames():
                if isinstance(frame, Opened):
                    await self._open(frame)
                elif (forward := self._by_data_stream.get(frame.stream)) and isinstance(frame, Data):
                    await forward.to_pod(frame.data)
                elif forward:
                    forward.close()
        finally:
            for forward in self._by_data_stream.values():
                forward.close()
            for task in self._tasks:
                task.cancel()

    async def _open(self, frame: Opened) -> None:
        type_, request = frame.headers.get("streamtype", ""), frame.headers.get("requestid", "")[:32]
        is_full = len(self._half_open) + len(self._tasks) >= MOST_CONNECTIONS and request not in self._half_open
        if type_ not in ("data", "error") or is_full or frame.stream in self._by_data_stream:
            await self._session.refuse(frame.stream)
            return
        forward = self._half_open.setdefault(request, Forward())
        forward.streams[type_] = frame.stream
        await self._session.accept(frame.stream)
        if len(forward.streams) == 2:
            del self._half_open[request]
            await forward.connect(self._sandbox, frame.headers.get("port", ""))
            self._by_data_stream[forward.streams["data"]] = forward
            self._tasks.add(task := asyncio.create_task(self._answer(forward)))
            task.add_done_callback(self._tasks.discard)

    async def _answer(self, forward: Forward) -> None:
        send_data, send_error = (partial(self._session.send, forward.streams[type_]) for type_ in ("data", "error"))
        with contextlib.suppress(OSError):
            await forward.to_client(send_data, send_error)
            await send_error(b"")
            await send_data(b"")
        self._by_data_stream.pop(forward.streams["data"], None)
