"""A server's side of its connections. A listener has no task; each connection has one while it lasts."""

import asyncio
import errno
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial

from ..system.cpu import PER_BYTE
from ..system.errors import failure
from ..system.process import SIGINT, SIGQUIT, SIGTERM, Process
from .http import Handler, Request, Response, Tls, answer
from .interface import ANY, Connection

log = logging.getLogger(__name__)

Talk = Callable[[Connection], Coroutine[None, None, None]]

MOST_CONNECTIONS = 128
REQUEST = 0.0005
"""The simulated seconds of CPU that serving a simple request takes."""


@dataclass(eq=False, slots=True)
class Conversations:
    _tasks: dict[asyncio.Task[None], Connection] = field(default_factory=dict)

    def accept(self, talk: Talk, connection: Connection) -> None:
        if len(self._tasks) >= MOST_CONNECTIONS:
            raise failure(errno.ECONNREFUSED)
        task = asyncio.create_task(talk(connection))
        self._tasks[task] = connection
        task.add_done_callback(self._ended)

    def end_all(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.pop(task).stream.close()
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, OSError):
            log.error("a simulated server failed", exc_info=error)


class Listeners:
    """The ports of one server. They and their connections close when its process ends."""

    __slots__ = ("_conversations", "_process", "_stops")

    def __init__(self, process: Process) -> None:
        self._process, self._conversations = process, Conversations()
        self._stops: list[Callable[[], None]] = []
        process.on_exit(self._end)

    def listen(self, port: int, talk: Talk, host: str = ANY, protocol: str = "TCP") -> None:
        """Raises OSError if it cannot."""
        accept = partial(self._conversations.accept, talk)
        network, program = self._process.namespace.network, self._process.argv[0]
        self._stops.append(network.listen(port, accept, host, protocol, program))

    def listen_http(
        self, port: int, handler: Handler, host: str = ANY, tls: Tls | None = None, cost: float = REQUEST
    ) -> None:
        async def respond(request: Request) -> Response:
            response = await handler(request)
            await self._process.work(cost + (len(request.body) + len(response.body)) * PER_BYTE)
            return response

        self.listen(port, lambda connection: answer(connection, respond, tls), host)

    def stop_listening(self) -> None:
        """The connections that are open go on."""
        while self._stops:
            self._stops.pop()()

    def _end(self) -> None:
        self.stop_listening()
        self._conversations.end_all()


async def until_stopped(process: Process, *others: int) -> int:
    """Waits for a signal that asks a server to stop, and returns the exit code of one that obliges."""
    stopped: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    def stop() -> None:
        if not stopped.done():
            stopped.set_result(0)

    process.handlers |= dict.fromkeys((SIGINT, SIGQUIT, SIGTERM, *others), stop)
    return await stopped
