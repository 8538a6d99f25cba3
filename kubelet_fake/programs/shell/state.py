"""What a running shell knows. `interpreter` adds what it does."""

import asyncio
import contextlib
import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self, TypeVar

from ...system.cpu import COMMAND, PER_BYTE
from ...system.process import SIGHUP, SIGINT, SIGQUIT, SIGTERM, Process, Program, ignore
from ...system.streams import Stream
from .errors import ShellError
from .syntax import Command, Dialect, Function
from .variables import Variables

T = TypeVar("T")

EXIT, ERR = 0, -1
"""The traps that are no signals."""
OPTIONS = {"a": "allexport", "e": "errexit", "f": "noglob", "n": "noexec", "u": "nounset", "x": "xtrace"} | {
    "C": "noclobber",
    "E": "errtrace",
    "h": "hashall",
    "m": "monitor",
    "v": "verbose",
}


class Job(NamedTuple):
    processes: list[Process]
    text: str

    @property
    def is_running(self) -> bool:
        return any(process.exit_code is None for process in self.processes)


@dataclass(eq=False, slots=True)
class Shell(ABC):
    process: Process
    dialect: Dialect
    name: str = "sh"
    arguments: Sequence[str] = ()
    interactive: bool = False
    is_reading_file: bool = False
    variables: Variables = field(init=False)
    functions: dict[str, Function] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    options: frozenset[str] = frozenset()
    traps: dict[int, str] = field(default_factory=dict)
    jobs: dict[int, Job] = field(default_factory=dict)
    history: list[str] = field(default_factory=list)
    pid: int = field(init=False)
    """`$$`, which a subshell keeps."""
    last_background: int | None = None
    status: int = 0
    statuses: Sequence[int] = ()
    """Of each stage of the last pipeline."""
    substituted: int = 0
    """The status of the current command's last substitution."""
    line: int = 1
    depth: int = 0
    loops: int = 0
    is_tested: bool = False
    """Something looks at the current command's status, so `set -e` does not."""
    option_offset: int = 0
    """How far `getopts` is into a word such as `-abc`."""
    effort: int = 0
    """Bytes handled, and not yet paid for."""
    cleanups: list[Callable[[], None]] = field(default_factory=list)
    """What to undo when the current command ends."""
    set_aside: list[dict[int, Stream | None]] = field(default_factory=list)
    """For each redirected command that is running: what its descriptors were before."""
    pending: list[int] = field(default_factory=list)
    """Signals whose traps are yet to run."""
    handling: frozenset[int] = frozenset()
    """Signals whose traps are running. Another of the same kind waits its turn."""
    _wake: Callable[[], object] | None = None

    def __post_init__(self) -> None:
        self.variables, self.pid = Variables(self.process), self.process.pid
        for name, value in (("IFS", " \t\n"), ("OPTIND", "1"), ("PWD", self.process.files.cwd)):
            self.variables.assign(name, value)
        self.variables.put("PWD", self.variables["PWD"]._replace(exported=True))
        self.listen()

    @abstractmethod
    async def run(self, command: Command, last: bool = False) -> int:
        """If it is the `last` thing that this process does, a program replaces the shell."""

    @abstractmethod
    async def evaluate(self, text: str, line: int = 1, last: bool = False) -> int: ...

    @abstractmethod
    async def invoke(self, argv: Sequence[str]) -> int:
        """Runs a builtin or a program, even if a function has its name."""

    @abstractmethod
    async def live(self, body: Callable[[], Awaitable[int]]) -> int:
        """Runs `body` as the whole life of the shell's process."""

    @property
    def is_bash(self) -> bool:
        return self.dialect is Dialect.BASH

    def parameter(self, name: str) -> str | None:
        if (value := self.variables.get(name)) is not None:
            return value
        if name.isdecimal():
            return self.name if int(name) == 0 else next(iter(self.arguments[int(name) - 1 : int(name)]), None)
        computed = _COMPUTED.get(name) if self.dialect is not Dialect.DASH or name not in _NOT_IN_DASH else None
        return None if computed is None or (result := computed(self)) is None else str(result)

    @property
    def separators(self) -> str:
        return " \t\n" if (separators := self.variables.get("IFS")) is None else separators[:256]

    async def work(self, seconds: float = COMMAND) -> None:
        effort, self.effort = self.effort, 0
        await self.process.work(seconds + effort * PER_BYTE)

    async def say(self, text: str) -> None:
        """Writes to standard error, if there is one."""
        with contextlib.suppress(OSError):
            await self.process.write(text, 2)

    async def complain(self, message: str) -> None:
        if self.dialect is Dialect.DASH:
            place = f"{self.line}: "
        else:
            place = f"line {self.line}: " if self.is_reading_file or (self.is_bash and not self.interactive) else ""
        await self.say(f"{self.name}: {place}{message}\n")

    def start(self, program: Program, argv: Sequence[str] | None, fds: Mapping[int, Stream] | None = None) -> Process:
        self.effort += 8192 + 16 * len(self.variables.table)
        try:
            return self.process.fork(program, argv, fds)
        except OSError as error:
            raise ShellError(f"can't fork: {error.strerror}", 2) from None

    def fork(self, command: Command, fds: Mapping[int, Stream] | None = None, *, checked: bool = True) -> Process:
        """Starts a subshell. Unless it is `checked`, `set -e` is off in it."""
        child = self._copy()
        child.options = child.options if checked else child.options - {"errexit"}
        process = self.start(lambda _: child.live(partial(child.run, command, True)), None, fds)
        child.process = child.variables.process = process
        return process

    def _copy(self) -> Self:
        child = copy.copy(self)
        child.variables, child.functions, child.aliases = self.variables.copy(), {**self.functions}, {**self.aliases}
        child.traps = {number: action for number, action in self.traps.items() if not action}
        child.jobs, child.cleanups, child.pending, child.effort = dict(self.jobs), [], [], 0
        child.interactive, child.handling, child.set_aside = False, frozenset(), []
        return child

    def listen(self) -> None:
        """Makes the process's signal handlers agree with the traps."""
        caught = [SIGINT] if self.interactive or self.process.pid == 1 else []
        if self.is_bash and EXIT in self.traps:
            caught += [SIGHUP, SIGINT, SIGTERM]
        handlers: dict[int, Callable[[], None]] = {number: partial(self._note, number) for number in caught}
        if self.interactive:
            handlers |= dict.fromkeys((SIGTERM, SIGQUIT), lambda: None)
        handlers |= self.process.ignored()
        for number, action in self.traps.items():
            if number > 0:
                handlers[number] = partial(self._note, number) if action else ignore
        self.process.handlers = handlers

    def _note(self, number: int) -> None:
        if number not in self.pending:
            self.pending.append(number)
        if self._wake:
            self._wake()

    async def unless_signalled(self, waiting: Awaitable[T], seconds: float | None = None) -> T | None:
        """None if a caught signal comes first, or if the simulated seconds pass."""
        loop = asyncio.get_running_loop()
        limit = None if seconds is None else self.process.namespace.clock.wall(seconds)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0 if self.pending else limit) as timeout:
                self._wake = lambda: None if timeout.expired() else timeout.reschedule(loop.time())
                try:
                    return await waiting
                finally:
                    self._wake = None
        return None


_NOT_IN_DASH = ("RANDOM", "SECONDS", "EPOCHSECONDS", "HOSTNAME")
_COMPUTED: dict[str, Callable[[Shell], object]] = {
    "?": lambda shell: shell.status,
    "#": lambda shell: len(shell.arguments),
    "$": lambda shell: shell.pid,
    "!": lambda shell: shell.last_background,
    "-": lambda shell: "".join(k for k, name in OPTIONS.items() if name in shell.options) + "i" * shell.interactive,
    "PPID": lambda shell: shell.process.parent_pid,
    "LINENO": lambda shell: shell.line,
    "RANDOM": lambda _: random.randrange(32768),
    "HOSTNAME": lambda shell: shell.process.namespace.hostname,
    "EPOCHSECONDS": lambda shell: int(shell.process.namespace.clock.now()),
    "SECONDS": lambda shell: _age(shell.process) if shell.is_bash else None,
    "UID": lambda shell: shell.process.files.user.uid if shell.is_bash else None,
    "EUID": lambda shell: shell.process.files.user.uid if shell.is_bash else None,
    "BASHPID": lambda shell: shell.process.pid if shell.is_bash else None,
    "BASH_VERSION": lambda shell: "5.2.15(1)-release" if shell.is_bash else None,
}


def _age(process: Process) -> int:
    clock = process.namespace.clock
    return int((clock.now() - process.started) * clock.speed)
