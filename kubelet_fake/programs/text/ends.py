"""cat, tee, head and tail."""

import asyncio
import re
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

from ...system.inodes import File
from ...system.streams import CHUNK, OpenFile, Stream
from ..command import Command, command
from ..units import byte_count, duration


def _visible(byte: int) -> bytes:
    if byte > 127:
        return b"M-" + _visible(byte - 128)
    return b"^%c" % (byte ^ 64) if byte < 32 or byte == 127 else bytes([byte])


@command("n|number b|number-nonblank A|show-all v e|E t|T u")
async def cat(run: Command) -> None:
    number, numbered, shown = 0, run.last("n", "b"), run.last("A", "v", "e", "t")
    hidden = rb"[^ -~\n]" if run.last("A", "t") else rb"[^ -~\n\t]"
    async for _, stream in run.inputs(about="can't open '{}'"):
        async for data in run.lines(stream) if numbered else run.chunks(stream):
            prefix = b""
            if numbered and (data != b"\n" or "b" not in run):
                prefix = b"%6d\t" % (number := number + 1)
            if shown:
                data = re.sub(hidden, lambda match: _visible(match[0][0]), data)
            await run.write(prefix + (data.replace(b"\n", b"$\n") if run.last("A", "e") else data))


more = less = cat


@command("a|append i|ignore-interrupts")
async def tee(run: Command) -> None:
    outputs = [run.process.stream(1)]
    for name in run.operands:
        async with run.attempt(name):
            outputs.append(run.open(name, "a" if "a" in run else "w"))
    async for data in run.chunks(run.process.stdin):
        for output in outputs:
            await run.send(output, data)


def _count_as_option(arguments: list[str]) -> list[str]:
    if arguments and (match := re.fullmatch(r"-([0-9]+)([fF]?)|(\+[0-9]+)", arguments[0])):
        return [f"-{match[2] or ''}n{match[1] or match[3]}", *arguments[1:]]
    return arguments


class _Titles:
    """The `==> name <==` lines."""

    def __init__(self, run: Command) -> None:
        self.run, self.current = run, ""
        self.wanted = run.last("q", "v") == "v" or (len(run.operands) > 1 and "q" not in run)

    async def show(self, name: str) -> None:
        if self.wanted and name != self.current:
            await self.run.write("\n" * bool(self.current) + f"==> {'standard input' if name == '-' else name} <==\n")
        self.current = name


def _pieces(run: Command, stream: Stream) -> tuple[AsyncIterator[bytes], bool]:
    """Lines or chunks, and whether it is bytes that are counted."""
    in_bytes = run.last("n", "c") == "c"
    return run.chunks(stream) if in_bytes else run.lines(stream), in_bytes


async def _print_first(run: Command, stream: Stream, count: int) -> None:
    pieces, in_bytes = _pieces(run, stream)
    while count > 0 and (piece := await anext(pieces, b"")):
        await run.write(piece[:count] if in_bytes else piece)
        count -= len(piece) if in_bytes else 1


async def _print_all_but_first(run: Command, stream: Stream, count: int) -> None:
    pieces, in_bytes = _pieces(run, stream)
    async for piece in pieces:
        if count <= 0:
            await run.write(piece)
        elif in_bytes:
            await run.write(piece[count:])
        count -= len(piece) if in_bytes else 1


async def _hold_back_last(run: Command, stream: Stream, count: int, *, print_others: bool) -> bytes:
    """Returns the last `count` lines or bytes."""
    (pieces, in_bytes), held, size = _pieces(run, stream), deque[bytes](), 0
    async for piece in pieces:
        held.append(piece)
        size += len(piece)
        run.require(size + 32 * len(held))
        while (excess := (size if in_bytes else len(held)) - count) > 0:
            passed = held.popleft()
            if in_bytes and excess < len(passed):
                held.appendleft(passed[excess:])
                passed = passed[:excess]
            size -= len(passed)
            if print_others:
                await run.write(passed)
    return b"".join(held)


_COUNTS = "n|lines= c|bytes= q|quiet|silent v|verbose"


@command(_COUNTS, rewrite=_count_as_option)
async def head(run: Command) -> None:
    text, titles = run.get(run.last("n", "c"), "10"), _Titles(run)
    count = byte_count(text.lstrip("+-"))
    async for name, stream in run.inputs():
        await titles.show(name)
        if text.startswith("-"):
            await _hold_back_last(run, stream, count, print_others=True)
        else:
            await _print_first(run, stream, count)


@dataclass(slots=True)
class _Followed:
    name: str
    file: File | None = None
    position: int = 0

    async def reopen(self, run: Command) -> None:
        try:
            stream = run.open(self.name)
        except OSError:
            return
        if isinstance(stream, OpenFile) and stream.file is not self.file:
            news = "been replaced" if self.file else "appeared"
            await run.process.fail(f"{self.name} has {news}; following end of new file")
            self.file, self.position = stream.file, 0

    @property
    def is_behind(self) -> bool:
        return self.file is not None and self.position != len(self.file.data)

    async def news(self) -> None:
        if self.file and not self.is_behind:
            await self.file.changed()


async def _follow(run: Command, followed: list[_Followed], titles: _Titles) -> None:
    """Wakes when a file is written. Only -F also looks at intervals, for a new file under the same name."""
    interval = run.process.namespace.clock.wall(min(max(duration(run.get("s", "1")), 0.1), 1e6)) if "F" in run else None
    while True:
        for one in followed:
            while one.file and one.is_behind:
                start = one.position if one.position < len(one.file.data) else 0
                data = bytes(one.file.data[start : start + CHUNK])
                one.position = start + len(data)
                await titles.show(one.name)
                await run.write(data)
            if "F" in run:
                await one.reopen(run)
        waits = [asyncio.ensure_future(one.news()) for one in followed if one.file]
        try:
            await asyncio.wait(waits or [asyncio.Future()], timeout=interval, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()


@command(f"{_COUNTS} f|follow F s|sleep-interval=", most=1000, rewrite=_count_as_option)
async def tail(run: Command) -> None:
    text, titles = run.get(run.last("n", "c"), "10"), _Titles(run)
    count = byte_count(text.lstrip("+-"))
    followed = {name: _Followed(name) for name in run.operands if "F" in run}
    async for name, stream in run.inputs(about="can't open '{}'"):
        await titles.show(name)
        if text.startswith("+"):
            await _print_all_but_first(run, stream, count - 1)
        else:
            await run.write(await _hold_back_last(run, stream, count, print_others=False))
        if isinstance(stream, OpenFile):
            followed[name] = _Followed(name, stream.file, stream.position)
        elif name != "-":
            followed[name] = _Followed(name)
    if followed and run.last("f", "F"):
        await _follow(run, list(followed.values()), titles)
    elif not titles.current:
        await run.complain("no files")
