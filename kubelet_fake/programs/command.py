"""What the everyday commands share: options, input files, and carrying on after a failure."""

import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Literal

from ..system.cpu import COMMAND, PER_BYTE
from ..system.files import Files
from ..system.inodes import Link
from ..system.process import Process, Program
from ..system.streams import CHUNK, LONGEST_LINE, Stream
from .options import CommandError, Options, parse
from .shell.errors import ShellError

STEP = COMMAND / 20
"""The simulated time for one line, one file or one statement."""
MOST_HELD, _MOST_SHARED = 16 * 1024 * 1024, 128 * 1024 * 1024
"""How much of its input a command may keep in memory: less, when it shares the second among many processes."""
_DESCRIPTORS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_NUMBERED_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,4})")


def own_stream(process: Process, path: str) -> Stream | None:
    """What /dev/stdout and its like, or a link to one, mean to this process. The file system cannot know."""
    fd = _descriptor(path)
    if fd is None and isinstance(link := process.files.find(path, follow=False, peek=True), Link):
        fd = _descriptor(link.target)
    return None if fd is None else process.stream(fd)


def _descriptor(path: str) -> int | None:
    numbered = _NUMBERED_DESCRIPTOR.fullmatch(path)
    return int(numbered[1]) if numbered else _DESCRIPTORS.get(path)


class Command(Options):
    """One run of a command."""

    def __init__(self, process: Process, options: Options, failure_code: int) -> None:
        super().__init__(options.given, options.operands)
        self.process, self.files, self.write = process, process.files, process.write
        self.failure_code, self.exit_code = failure_code, 0

    async def complain(self, message: str) -> None:
        self.exit_code = await self.process.fail(message, self.failure_code)

    @contextlib.asynccontextmanager
    async def attempt(self, about: str) -> AsyncIterator[None]:
        """Reports a failed system call as `name: about: reason`, and carries on."""
        await self.process.work(STEP * 4)
        try:
            yield
        except (BrokenPipeError, CommandError):
            raise
        except OSError as error:
            await self.complain(f"{about}: {error.strerror}")

    def open(self, name: str, mode: Literal["r", "w", "a"] = "r") -> Stream:
        if name == "-":
            return self.process.stream(0 if mode == "r" else 1)
        return own_stream(self.process, name) or self.files.open(name, mode)

    async def inputs(self, names: Sequence[str] | None = None, about: str = "{}") -> AsyncIterator[tuple[str, Stream]]:
        """Those of the operands that can be opened, or standard input if there are no operands."""
        for name in (self.operands if names is None else names) or ["-"]:
            stream = None
            async with self.attempt(about.format(name)):
                stream = self.open(name)
            if stream:
                yield name, stream

    async def chunks(self, stream: Stream) -> AsyncIterator[bytes]:
        while data := await stream.read():
            await self.process.work(STEP + len(data) * PER_BYTE)
            yield data

    async def lines(self, stream: Stream, end: bytes = b"\n") -> AsyncIterator[bytes]:
        """Each with its `end`, which the last may lack."""
        partial = b""
        async for chunk in self.chunks(stream):
            *whole, partial = (partial + chunk).split(end)
            for line in whole:
                await self.process.work(STEP)
                yield line + end
            if len(partial) > LONGEST_LINE:
                await self._swell(stream, end)
        if partial:
            yield partial

    async def _swell(self, stream: Stream, end: bytes) -> None:
        """The real command would keep a line of any length, which is how `tail /dev/zero` gets a container killed."""
        size = LONGEST_LINE
        while self.process.namespace.memory_limit and (data := await stream.read()) and end not in data:
            self.process.use_memory(size := size + len(data))
            await self.process.work()
        raise CommandError("out of memory")

    async def all_lines(self, names: Sequence[str] | None = None) -> AsyncIterator[bytes]:
        """Of all inputs, without their newlines."""
        async for _, stream in self.inputs(names):
            async for line in self.lines(stream):
                yield line.removesuffix(b"\n")

    async def read_all(self, stream: Stream, most: int = MOST_HELD) -> bytes:
        content = bytearray()
        async for chunk in self.chunks(stream):
            content += chunk
            self.require(bounded(len(content), most))
        return bytes(content)

    async def collected(self, lines: AsyncIterator[bytes]) -> list[bytes]:
        kept, size = [], 0
        async for line in lines:
            kept.append(line)
            size = self.require(size + len(line) + 128)
        return kept

    def require(self, size: int) -> int:
        """Fails unless it may hold this much."""
        return bounded(size, min(MOST_HELD, _MOST_SHARED // (len(self.process.namespace.processes) or 1)))

    async def send(self, stream: Stream, data: bytes) -> None:
        await stream.write(data)
        await self.process.work(STEP + len(data) * PER_BYTE)


def bounded(size: int, most: int) -> int:
    if size > most:
        raise CommandError("out of memory")
    return size


def small_text(files: Files, path: str, default: str = "") -> str:
    """The start of a file such as /etc/passwd, or the default if it cannot be read."""
    try:
        return decoded(files.read(path)[:CHUNK])
    except OSError:
        return default


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def command(
    specification: str = "",
    *,
    least: int = 0,
    most: int | None = None,
    in_order: bool = False,
    failure_code: int = 1,
    rewrite: Callable[[list[str]], list[str]] = list,
) -> Callable[[Callable[[Command], Awaitable[int | None]]], Program]:
    """Makes a program that takes these options, and from `least` to `most` operands.

    `rewrite` turns traditional arguments, as in `head -5` or `tar xf`, into options.
    """

    def decorate(body: Callable[[Command], Awaitable[int | None]]) -> Program:
        async def program(process: Process) -> int:
            try:
                if process.argv[1:] == ["--help"]:
                    await process.write(_usage(process.argv[0], specification))
                    return 0
                options = parse(rewrite(process.argv[1:]), specification, in_order=in_order)
                if len(options.operands) < least:
                    raise CommandError("missing operand")
                if most is not None and len(options.operands) > most:
                    raise CommandError(f"extra operand '{options.operands[most]}'")
                run = Command(process, options, failure_code)
                return await body(run) or run.exit_code
            except CommandError as error:
                return await process.fail(str(error), error.exit_code or failure_code)
            except ShellError as error:
                return await process.fail(str(error), failure_code)
            except RecursionError:
                return await process.fail("nested too deeply", failure_code)

        return program

    return decorate


def _usage(name: str, specification: str) -> str:
    lines = (
        ", ".join(("-" if len(alias) == 1 else "--") + alias for alias in entry.rstrip("=?").split("|"))
        + (" VALUE" if entry.endswith("=") else "")
        for entry in specification.split()
    )
    return f"Usage: {name} [OPTIONS] [OPERANDS]\n\nminik8s simulates these options:\n" + "".join(
        f"\t{line}\n" for line in lines
    )
