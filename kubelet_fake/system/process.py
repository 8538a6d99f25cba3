"""Processes and signals. A program is a coroutine, and a process is the task that runs it."""

import asyncio
import contextlib
import copy
import errno
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from minik8s.runtime.clock import Clock

from .cpu import COMMAND, PER_BYTE, Cpu
from .errors import failure
from .files import EXECUTE, Files, FileSystem
from .inodes import File
from .streams import Stream

if TYPE_CHECKING:
    from ..network.interface import Interface

log = logging.getLogger(__name__)

Program = Callable[["Process"], Awaitable[int]]

# Linux's numbers, whatever the host's are.
SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGPIPE, SIGTERM = 1, 2, 3, 9, 13, 15
_HARMLESS = (0, 17, 18, 23, 28)
MOST_PROCESSES, MOST_FOLDERS = 128, 64
DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def ignore() -> None:
    """The handler of an ignored signal."""


@dataclass(eq=False, slots=True)
class Namespace:
    """What the processes of one container, or of one node, share."""

    hostname: str
    files: FileSystem
    network: "Interface"
    clock: Clock
    cpu: Cpu
    programs: Callable[[str], Program]
    """Finds a simulated program by name."""
    memory_limit: int | None = None
    out_of_memory: bool = False
    processes: dict[int, "Process"] = field(default_factory=dict)
    last_pid: int = 0

    @property
    def memory(self) -> int:
        return sum(process.memory for process in self.processes.values())

    def kill_all(self) -> None:
        for process in list(self.processes.values()):
            process.signal(SIGKILL)


class _Replaced(BaseException):
    """Carries the program that a process runs next."""


class Process:
    __slots__ = (
        "_exit_code",
        "_has_become",
        "_killed_by",
        "_task",
        "argv",
        "env",
        "fds",
        "files",
        "group",
        "handlers",
        "memory",
        "namespace",
        "parent_pid",
        "pid",
        "started",
    )

    def __init__(
        self,
        namespace: Namespace,
        program: Program,
        argv: Sequence[str],
        env: Mapping[str, str],
        files: Files,
        fds: Mapping[int, Stream],
        parent_pid: int = 0,
    ) -> None:
        """Starts it. It holds its streams until it ends. Raises OSError when there are too many processes."""
        if len(namespace.processes) >= MOST_PROCESSES:
            raise failure(errno.EAGAIN)
        self.pid = namespace.last_pid = namespace.last_pid + 1
        self.namespace, self.argv, self.env, self.files = namespace, list(argv), dict(env), copy.copy(files)
        self.fds = {number: stream.hold() for number, stream in fds.items()}
        self.parent_pid, self.started, self.memory = parent_pid, namespace.clock.now(), 0
        parent = namespace.processes.get(parent_pid)
        self.group: int = parent.group if parent else self.pid
        """The first of its ancestors. Ctrl-C and `kill 0` reach the whole group."""
        self.handlers: dict[int, Callable[[], None]] = parent.ignored() if parent else {}
        """What to do on a signal instead of dying."""
        self._killed_by, self._has_become = 0, False
        self._exit_code: int | None = None
        namespace.processes[self.pid] = self
        self._task = asyncio.create_task(self._run(program))
        self._task.add_done_callback(self._ended)

    async def _run(self, program: Program) -> int:
        try:
            return await program(self)
        except BrokenPipeError:
            return 128 + SIGPIPE
        except OSError as error:
            about = f"{error.filename}: " if error.filename else ""
            return await self.fail(f"{about}{error.strerror}")
        except Exception:
            log.exception("the simulation of %s failed", self.argv)
            return await self.fail("minik8s failed to simulate this; see `minik8s logs kubelet`", 70)

    def _ended(self, task: asyncio.Task[int]) -> None:
        self._exit_code = (
            128 + (self._killed_by or SIGKILL) if task.cancelled() or self._killed_by else task.result() & 255
        )
        del self.namespace.processes[self.pid]
        for stream in self.fds.values():
            stream.release()
        self.fds, self.handlers = {}, {}
        with contextlib.suppress(asyncio.CancelledError):
            task.result()  # a cancellation that nobody took would keep the task's frames alive
        if self.pid == 1:
            self.namespace.kill_all()

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._exit_code

    async def wait(self) -> int:
        """Cancelling the wait leaves the process running."""
        while self._exit_code is None:
            await asyncio.wait([self._task])
        return self._exit_code

    @property
    def was_killed(self) -> bool:
        return self._killed_by != 0

    @staticmethod
    async def wait_for_any(processes: Sequence["Process"]) -> None:
        while all(process.exit_code is None for process in processes):
            await asyncio.wait([process._task for process in processes], return_when=asyncio.FIRST_COMPLETED)

    def on_exit(self, callback: Callable[[], None]) -> None:
        self._task.add_done_callback(lambda _: callback())

    def signal(self, number: int) -> None:
        """As on Linux, process 1 dies only of SIGKILL. That is why `sleep` takes its whole grace period."""
        if self._task.done():
            return
        if number != SIGKILL and number in self.handlers:
            self.handlers[number]()
        elif number == SIGKILL or (self.pid != 1 and number not in _HARMLESS):
            self._killed_by = number
            self._task.cancel()

    def signal_group(self, number: int) -> None:
        for process in list(self.namespace.processes.values()):
            if process.group == self.group:
                process.signal(number)

    def ignored(self) -> dict[int, Callable[[], None]]:
        """The handlers that children, and other programs in this process, inherit."""
        return {number: handler for number, handler in self.handlers.items() if handler is ignore}

    def fork(
        self, program: Program, argv: Sequence[str] | None = None, fds: Mapping[int, Stream] | None = None
    ) -> "Process":
        """A child with this one's environment, user, directory and, but for `fds`, streams."""
        return Process(
            self.namespace, program, argv or self.argv, self.env, self.files, self.fds | dict(fds or {}), self.pid
        )

    def spawn(self, argv: Sequence[str], fds: Mapping[int, Stream] | None = None) -> "Process":
        """A child that runs a command. Raises OSError if there is none of that name, or it cannot be executed."""
        return self.fork(find_program(self.namespace, self.files, self.env, argv[0]), argv, fds)

    async def execute(self, argv: Sequence[str]) -> int:
        """Becomes another program, as exec does. Return its result at once."""
        return await self.become(find_program(self.namespace, self.files, self.env, argv[0]), argv)

    async def become(self, program: Program, argv: Sequence[str]) -> int:
        """Only the first call returns. A later one unwinds to it, so that a chain of any length takes no room."""
        self.argv, self.handlers, self.memory = list(argv), self.ignored(), 0
        if self._has_become:
            raise _Replaced(program)
        self._has_become = True
        while True:
            await self.work(COMMAND)
            try:
                return await program(self)
            except _Replaced as replaced:
                program = replaced.args[0]

    @property
    def stdin(self) -> Stream:
        return self.stream(0)

    def stream(self, number: int) -> Stream:
        if number not in self.fds:
            raise failure(errno.EBADF)
        return self.fds[number]

    async def write(self, data: bytes | str, fd: int = 1) -> None:
        """Text is UTF-8. Bytes that are not pass through it as surrogates."""
        content = data.encode(errors="surrogateescape") if isinstance(data, str) else data
        await self.stream(fd).write(content)
        await self.work(COMMAND / 10 + len(content) * PER_BYTE)

    async def fail(self, message: str, exit_code: int = 1) -> int:
        """Prints `name: message` as an error. Returns the exit code."""
        with contextlib.suppress(OSError):
            await self.write(f"{self.argv[0].rpartition('/')[2]}: {message}\n", 2)
        return exit_code

    async def work(self, seconds: float = COMMAND) -> None:
        """Every loop whose length depends on its input must call this, or write."""
        await self.namespace.cpu.work(seconds)

    async def sleep(self, seconds: float) -> None:
        await self.namespace.clock.sleep(seconds)

    def use_memory(self, size: int) -> None:
        """Declares how much it holds, without taking any. Over the limit, the whole container is killed."""
        self.memory, namespace = size, self.namespace
        if namespace.memory_limit is not None and namespace.memory > namespace.memory_limit:
            namespace.out_of_memory = True
            namespace.kill_all()


def which(files: Files, env: Mapping[str, str], name: str) -> str | None:
    if "/" in name:
        return name if files.find(name, peek=True) else None
    for folder in env.get("PATH", DEFAULT_PATH).split(":", MOST_FOLDERS)[:MOST_FOLDERS]:
        file = files.find(path := f"{folder or '.'}/{name}", peek=True)
        if isinstance(file, File) and files.user.may(EXECUTE, file):
            return path
    return None


def find_program(namespace: Namespace, files: Files, env: Mapping[str, str], name: str) -> Program:
    """What an executable file does. A script runs under the interpreter in its first line, or under `sh`."""
    if (path := which(files, env, name)) is None:
        raise failure(errno.ENOENT, name)
    if not isinstance(file := files.stat(path, peek=True), File) or not files.user.may(EXECUTE, file):
        raise failure(errno.EACCES, name)
    if file.program:
        return namespace.programs(file.program)
    first_line = bytes(file.data[:256]).partition(b"\n")[0].decode(errors="replace")
    interpreter = first_line[2:].lstrip(" \t").split(" ", 1) if first_line.startswith("#!") else ["/bin/sh"]
    if not isinstance(runner := files.find(interpreter[0], peek=True), File) or not runner.program:
        raise failure(errno.ENOENT, name)
    return lambda process: process.execute([*interpreter, path, *process.argv[1:]])
