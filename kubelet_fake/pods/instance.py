"""One run of a container, from the start of its main process to its end."""

import asyncio
import contextlib
import errno
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from typing import Any

from minik8s.api.objects import Object
from minik8s.api.times import timestamp

from ..system.files import Files, Mount
from ..system.inodes import Directory, File
from ..system.process import Namespace, Process, Program, find_program
from ..system.streams import PipeEnd, Stream, pipe
from ..system.terminal import Terminal
from .log import Log

NOT_FOUND, START_ERROR = 127, 128
_LONGEST_MESSAGE, _LOG_MESSAGE_BYTES, _LOG_MESSAGE_LINES = 4096, 2048, 80
_RUNTIME_FAILED = (
    "failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: "
    "unable to start container process: error during container init: "
)
_NOTHING = Mount(Directory(), read_only=True)


class StartError(Exception):
    """There is no such program, or it cannot be executed."""


def readable(text: str) -> str:
    """A process's bytes need not be UTF-8, and what goes to the API server must be."""
    return text.encode(errors="replace").decode()


def _reap(task: asyncio.Task[None]) -> None:
    """The event loop logs a failure. A cancellation that nobody took would keep the task's frames alive."""
    with contextlib.suppress(asyncio.CancelledError):
        task.result()


class _Keyboard(Stream):
    __slots__ = ("_terminal",)

    def __init__(self, terminal: Terminal) -> None:
        super().__init__()
        self._terminal = terminal

    async def write(self, data: bytes) -> None:
        await self._terminal.type(data)


class Instance:
    __slots__ = (
        *("_message", "_prepare", "_tasks", "ending", "env", "files", "finished", "log", "namespace", "on_exit"),
        *("process", "spec", "is_generic", "started", "stdin", "terminal"),
    )
    process: Process
    """The main one. An instance that could not start has none, and has its `ending` at once."""

    def __init__(
        self,
        namespace: Namespace,
        files: Files,
        env: dict[str, str],
        spec: Object,
        message: File,
        prepare: Callable[[], Awaitable[None]],
    ) -> None:
        self.namespace, self.files, self.env, self.spec = namespace, files, env, spec
        self._message, self._prepare = message, prepare
        self.log = Log(namespace.clock.now)
        self.started = self.finished = namespace.clock.now()
        self.ending: Object | None = None
        """Once it has ended, the `terminated` state."""
        self.stdin: Stream | None = None
        """Write to it to attach."""
        self.terminal: Terminal | None = None
        self.is_generic = False
        """Its image is a stand-in, so a command that its files lack may be one that the real image has."""
        self.on_exit: Callable[[], None] | None = None
        self._tasks: tuple[asyncio.Task[None], ...] = ()

    def start(self, argv: Sequence[str], program: Program | None = None) -> None:
        try:
            program = program or self._find(argv)
        except StartError as error:
            self._end(
                {"exitCode": START_ERROR, "reason": "StartError", "message": readable(f"{_RUNTIME_FAILED}{error}")}, 0
            )
            return
        fds: dict[int, Stream] = {0: Stream(), 1: self.log.writer(1), 2: self.log.writer(2)}
        if self.spec.get("tty"):
            self.terminal = Terminal(fds[1])
            fds = dict.fromkeys(fds, self.terminal)
            self.stdin = _Keyboard(self.terminal) if self.spec.get("stdin") else None
        elif self.spec.get("stdin"):
            fds[0], self.stdin = pipe()
        self.process = Process(self.namespace, program, argv, self.env, self.files, fds)
        self.process.on_exit(self._exited)
        if self.terminal:
            self.terminal.leader = self.process

    async def execute(
        self, argv: Sequence[str], fds: Mapping[int, Stream], env: Mapping[str, str] | None = None
    ) -> Process:
        """Starts a further process, as `kubectl exec`, a probe and a hook do. Raises StartError."""
        await self._prepare()
        if self.ending:
            raise StartError("cannot exec in a stopped container")
        program = self._find(argv)
        try:
            return Process(self.namespace, program, argv, {**self.env, **(env or {})}, self.files, fds)
        except OSError as error:
            raise StartError(str(error.strerror).lower()) from error

    def detach(self) -> None:
        """An attached client has left."""
        if self.spec.get("stdinOnce") and self.terminal:
            self.terminal.end_input()
        elif self.spec.get("stdinOnce") and isinstance(self.stdin, PipeEnd):
            self.stdin.close()

    def accompany(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs probes or a hook for as long as the instance lives."""
        task = asyncio.create_task(work)
        task.add_done_callback(_reap)
        self._tasks = (*(other for other in self._tasks if not other.done()), task)
        return task

    def kill(self) -> None:
        self.namespace.kill_all()

    def _find(self, argv: Sequence[str]) -> Program:
        if not argv:
            raise StartError("no command specified")
        try:
            return find_program(self.namespace, self.files, self.env, argv[0])
        except OSError as error:
            absent = (
                f"stat {argv[0]}: no such file or directory" if "/" in argv[0] else "executable file not found in $PATH"
            )
            why = absent if error.errno == errno.ENOENT else str(error.strerror).lower()
            raise StartError(f'exec: "{argv[0]}": {why}') from error

    def _exited(self) -> None:
        self.kill()
        self.log.end()
        code = self.process.exit_code
        reason = "OOMKilled" if self.namespace.out_of_memory else "Error" if code else "Completed"
        message = bytes(self._message.data[-_LONGEST_MESSAGE:])
        if code and not message and self.spec.get("terminationMessagePolicy") == "FallbackToLogsOnError":
            message = b"".join(line.text for line in self.log.lines[-_LOG_MESSAGE_LINES:])[-_LOG_MESSAGE_BYTES:]
        said = {"message": message.decode(errors="replace")} if message else {}
        self._end({"exitCode": code, "reason": reason} | said, self.started)

    def _end(self, ending: Object, started: float) -> None:
        self.finished = self.namespace.clock.now()
        self.ending = ending | {"startedAt": timestamp(started), "finishedAt": timestamp(self.finished)}
        self.log.end()
        for task in self._tasks:
            task.cancel()
        self.namespace.files.mounts = {"/": _NOTHING}  # frees its files, while its log stays
        if callback := self.on_exit:
            self._tasks, self.on_exit = (), None
            callback()
