"""exec and attach: a client's keyboard and screen, joined to a process."""

import asyncio
import contextlib
import secrets
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable

import orjson
from starlette.types import Scope

from minik8s.api.errors import ApiError, bad_request, internal_error
from minik8s.api.objects import Object
from minik8s.api.streams import ExecOptions
from minik8s.runtime.serving import race

from ..pods.instance import Instance, StartError
from ..system.process import Process
from ..system.streams import CHUNK, PipeEnd, Stream, pipe
from ..system.terminal import Size, Terminal
from .channels import BEFORE_V5, RESIZE, STDERR, STDIN, STDOUT, V4, V5, Channels, SpdyChannels, WebSocketChannels
from .wire import WebSocket, upgraded

SETUP_SECONDS, GOODBYE_SECONDS, DRAIN_SECONDS, YOUNG_SECONDS = 30, 300, 2, 10
LARGEST_BACKLOG = 4 * 1024 * 1024
SUCCESS: Object = {"metadata": {}, "status": "Success"}


class Console:
    """The client. What it types goes to the `terminal` if there is one, or else to `stdin`."""

    def __init__(self, channels: Channels, options: ExecOptions) -> None:
        self.options, self._channels = options, channels
        self.terminal: Terminal | None = None
        self.stdin: Stream | None = None
        self.on_end_of_input: Callable[[], None] = lambda: None
        self.connected = asyncio.Event()
        """Input waits until it has somewhere to go."""

    async def show(self, channel: int, data: bytes) -> None:
        if self.options.stdout if channel == STDOUT else self.options.stderr:
            await self._channels.send(channel, data)

    async def listen(self) -> None:
        """Returns when the client has gone."""
        await self.connected.wait()
        async for channel, data in self._channels.incoming():
            if channel == RESIZE and self.terminal:
                self.terminal.size = _size(data) or self.terminal.size
            elif channel == STDIN and self.options.stdin:
                with contextlib.suppress(BrokenPipeError):
                    await self._type(data)

    async def _type(self, data: bytes) -> None:
        if not data:
            self.on_end_of_input()
        elif self.terminal:
            for start in range(0, len(data), CHUNK):
                await self.terminal.type(data[start : start + CHUNK])
                await asyncio.sleep(0)
        elif self.stdin:
            await self.stdin.write(data)


def _size(data: bytes) -> Size | None:
    with contextlib.suppress(ValueError):
        match orjson.loads(data.strip().rpartition(b"\n")[2].lower()):
            case {"width": int(columns), "height": int(rows)} if 0 < columns < 65536 and 0 < rows < 65536:
                return Size(columns, rows)
    return None


Activity = Callable[[Console, Instance], Awaitable[Object]]


async def serve_console(scope: Scope, options: ExecOptions, find: Callable[[], Instance], activity: Activity) -> None:
    """As with a real cluster, what fails here fails after the upgrade, as a Status on its channel."""
    async with upgraded(scope, (V5, *BEFORE_V5), V4) as wire:
        channels = WebSocketChannels(wire) if isinstance(wire, WebSocket) else SpdyChannels(wire)
        async with asyncio.timeout(SETUP_SECONDS):
            await channels.open(options)
        console = Console(channels, options)

        async def act() -> None:
            try:
                status = await activity(console, find())
            except ApiError as error:
                status = internal_error(error.message).status()
            console.stdin = console.terminal = None
            console.connected.set()
            await channels.finish(status)
            # The client closes first. Closing on input that is still arriving would cost it its unread output.
            await asyncio.sleep(GOODBYE_SECONDS)

        await race(act(), console.listen(), wire.keep_alive())


async def execute(console: Console, instance: Instance) -> Object:
    """A process outlives a client that goes away, until it notices: its input ends, and its output breaks."""
    options, outputs = console.options, {STDOUT: pipe(), STDERR: pipe()}
    with contextlib.ExitStack() as leaving:
        for reader, _ in outputs.values():
            leaving.callback(reader.close)
        fds: dict[int, Stream] = {0: Stream()} | {fd: writer for fd, (_, writer) in outputs.items()}
        if options.tty:
            terminal = console.terminal = Terminal(fds[STDOUT])
            fds, console.on_end_of_input = dict.fromkeys(fds, terminal), terminal.end_input
            leaving.callback(terminal.hang_up)
        elif options.stdin:
            fds[0], keyboard = pipe()
            console.stdin, console.on_end_of_input = keyboard, keyboard.close
            leaving.callback(keyboard.close)
        process = await _start(instance, options, fds)
        if console.terminal:
            console.terminal.leader = process
        console.connected.set()
        copying = [asyncio.create_task(_show(console, fd, reader)) for fd, (reader, _) in outputs.items()]
        for task in copying:
            leaving.callback(task.cancel)
        exit_code = await process.wait()
        if not options.tty:  # what it left in the background gets a moment to write
            await asyncio.wait(copying, timeout=DRAIN_SECONDS)
        for _, writer in outputs.values():
            writer.end_writing()
        await asyncio.wait(copying)
    return _exit_status(exit_code)


async def _start(instance: Instance, options: ExecOptions, fds: dict[int, Stream]) -> Process:
    if not options.command:
        raise bad_request("you must specify at least one command for the container")
    try:
        return await instance.execute(options.command, fds, {"TERM": "xterm"} if options.tty else {})
    except StartError as error:
        runtime = f"OCI runtime exec failed: exec failed: unable to start container process: {error}: unknown"
        why = f'failed to exec in container: failed to start exec "{secrets.token_hex(32)}": {runtime}'
        raise internal_error(f"error executing command in container: {why}") from error


async def _show(console: Console, channel: int, output: PipeEnd) -> None:
    with contextlib.suppress(OSError), contextlib.closing(output):
        async for data in output.chunks():
            await console.show(channel, data)


def _exit_status(code: int) -> Object:
    if code == 0:
        return SUCCESS
    causes = [{"reason": "ExitCode", "message": str(code)}]
    failure = {"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": causes}}
    return SUCCESS | failure | {"message": f"command terminated with non-zero exit code: exit code {code}"}


async def attach(console: Console, instance: Instance) -> Object:
    console.terminal, console.stdin = instance.terminal, instance.stdin
    backlog = _Backlog()

    def end_soon() -> None:
        """A container that keeps its input open will not end with it, so the client is let go."""
        console.on_end_of_input = lambda: None
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, backlog.end)

    with contextlib.ExitStack() as leaving:
        if console.options.stdin:
            console.on_end_of_input = instance.detach if instance.spec.get("stdinOnce") else end_soon
            leaving.callback(instance.detach)
            # `kubectl run -i` attaches just after the start, and would miss more or less by chance.
            if instance.namespace.clock.now() - instance.started < YOUNG_SECONDS:
                instance.log.replay(backlog.add)
        instance.log.listeners.append(backlog.add)
        leaving.callback(instance.log.listeners.remove, backlog.add)
        ending = asyncio.create_task(instance.process.wait())
        ending.add_done_callback(lambda _: backlog.end())
        leaving.callback(ending.cancel)
        console.connected.set()
        async for channel, data in backlog.drain():
            await console.show(channel, data)
    return SUCCESS


class _Backlog:
    """Output on its way to an attached client. The container does not wait, so one who falls far behind is cut off."""

    def __init__(self) -> None:
        self._pieces: deque[tuple[int, bytearray]] = deque()
        self._size, self._ended, self._changed = 0, False, asyncio.Event()

    def add(self, channel: int, data: bytes) -> None:
        if data and self._size <= LARGEST_BACKLOG and not self._ended:
            if not self._pieces or self._pieces[-1][0] != channel or len(self._pieces[-1][1]) >= CHUNK:
                self._pieces.append((channel, bytearray()))
            self._pieces[-1][1].extend(data)
            self._size += len(data)
            self._changed.set()

    def end(self) -> None:
        self._ended = True
        self._changed.set()

    async def drain(self) -> AsyncIterator[tuple[int, bytes]]:
        while self._pieces or not self._ended:
            if self._size > LARGEST_BACKLOG:
                raise ApiError(500, "InternalError", "the container prints faster than this client reads")
            if self._pieces:
                channel, data = self._pieces.popleft()
                self._size -= len(data)
                yield channel, bytes(data)
            else:
                self._changed.clear()
                await self._changed.wait()
