"""Someone who is logged in to a node. The messages are described in minik8s/api/node_shell.py."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, ClassVar

import orjson
from starlette.types import Scope

from minik8s.api.errors import bad_request
from minik8s.api.node_shell import PROTOCOL, packed, unpacked
from minik8s.api.objects import Object
from minik8s.runtime.serving import race

from ..machines.login import log_in
from ..machines.node import Node
from ..pods.instance import readable
from ..system.process import SIGHUP, SIGINT
from ..system.streams import CHUNK, Stream
from ..system.terminal import Foreground
from .wire import BrokenProtocolError, WebSocket, upgraded

GOODBYE_SECONDS = 30


class Visitor(Foreground):
    of_this_login: ClassVar[ContextVar["Visitor | None"]] = ContextVar("visitor", default=None)
    """Every process inherits it from the one that started it."""

    def __init__(self, socket: WebSocket, is_person: bool) -> None:
        self._socket, self.is_person = socket, is_person
        self.typed: asyncio.Queue[bytes] = asyncio.Queue()
        self._turn, self._asked = asyncio.Lock(), 0
        self._answers: asyncio.Queue[Object] = asyncio.Queue(16)

    async def send(self, type_: str, **fields: Any) -> None:
        await self._socket.send(orjson.dumps({"type": type_, **fields}))

    @contextlib.asynccontextmanager
    async def asking(self, type_: str, fields: Object) -> AsyncIterator[asyncio.Queue[Object]]:
        """One question at a time. Answers to an earlier one, whose asker has died, are dropped."""
        async with self._turn:
            self._asked += 1
            answers = self._answers = asyncio.Queue(16)
            try:
                await self.send(type_, id=self._asked, **fields)
                yield answers
            finally:
                self._asked += 1
                while not answers.empty():
                    answers.get_nowait()

    async def prompt(self, text: str, continued: bool, complete: Callable[[str], tuple[str, list[str]]]) -> str | None:
        """A line with its newline, nothing at the end, or None after Ctrl-C."""
        async with self.asking("prompt", {"text": readable(text), "continued": continued}) as answers:
            while "complete" in (answer := await answers.get()):
                await self.send("choices", choices=list(map(readable, complete(answer["complete"])[1][:1000])))
        return None if answer["line"] is None else unpacked(answer["line"]).decode(errors="surrogateescape")

    async def listen(self, messages: AsyncIterator[bytes]) -> None:
        async for data in messages:
            match message := orjson.loads(data):
                case {"type": "input", "data": str(text)}:
                    self.typed.put_nowait(unpacked(text))
                case {"type": "interrupt"} if self.leader:
                    self.leader.signal_group(SIGINT)
                case {"type": "answer", "id": self._asked}:
                    await self._answers.put(message)
                case {"type": "answer", "id": int(stale)} if "code" not in message:
                    await self.send("abandoned", id=stale)


class Keyboard(Stream):
    """It asks for input only when a process reads, so that what is typed ahead stays for the next prompt."""

    def __init__(self, visitor: Visitor) -> None:
        super().__init__()
        self.visitor, self.is_terminal = visitor, visitor.is_person

    async def receive(self) -> bytes:
        if self.visitor.typed.empty():
            await self.visitor.send("read")
        return await self.visitor.typed.get()


class Screen(Stream):
    def __init__(self, visitor: Visitor, fd: int) -> None:
        super().__init__()
        self._visitor, self._fd, self.is_terminal = visitor, fd, visitor.is_person

    async def write(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            await self._visitor.send("output", fd=self._fd, data=packed(data[start : start + CHUNK]))


async def serve_login(scope: Scope, node: Node) -> None:
    try:
        node.namespace  # noqa: B018
    except ValueError as error:
        raise bad_request(f"the files of {node.name} are damaged: {error}") from error
    async with upgraded(scope, [PROTOCOL], "") as socket:
        if not isinstance(socket, WebSocket):
            raise BrokenProtocolError("a login needs a WebSocket")
        messages = socket.messages()
        with contextlib.suppress(ValueError, StopAsyncIteration):
            match orjson.loads(await anext(messages)):
                case {"script": str(script), "terminal": bool(is_person)}:
                    visitor = Visitor(socket, is_person)
                    script = unpacked(script).decode(errors="surrogateescape")
                    await race(_attend(visitor, node, script), visitor.listen(messages), socket.keep_alive())


async def _attend(visitor: Visitor, node: Node, script: str) -> None:
    from ..programs.node.sessions import login

    Visitor.of_this_login.set(visitor)
    fds: dict[int, Stream] = {0: Keyboard(visitor), 1: Screen(visitor, 1), 2: Screen(visitor, 2)}
    try:
        process = visitor.leader = log_in(node, partial(login, script=script), ["bash"], fds)
    except BlockingIOError:
        await fds[2].write(b"too many processes run on this node\n")
        return await visitor.send("exit", code=255)
    try:
        code = await process.wait()
    except asyncio.CancelledError:
        for leader in (visitor.leader, process):
            leader.signal_group(SIGHUP)
        raise
    node.fleet.look_at_files()
    if node.fleet.control_plane:
        await node.fleet.control_plane.take_effect()
    await visitor.send("exit", code=code)
    return await asyncio.sleep(GOODBYE_SECONDS)
