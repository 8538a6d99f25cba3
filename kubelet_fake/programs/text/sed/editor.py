"""Running a sed script over lines."""

from collections.abc import AsyncIterator
from enum import Enum, auto

from ....system.cpu import PER_BYTE
from ....system.streams import LONGEST_LINE, Stream
from ...command import STEP, Command, bounded, command, decoded, encoded
from ...options import CommandError
from ..regex import Regex
from .script import Address, Instruction, read_script

_LONGEST_SCRIPT, _LARGEST_SPACE = 16 * 1024, 4 * LONGEST_LINE


class _Ending(Enum):
    """How the script ended for one line."""

    PRINT = auto()
    DELETE = auto()
    RESTART = auto()


class _Collector(Stream):
    def __init__(self, run: Command) -> None:
        super().__init__()
        self._run, self.data = run, bytearray()

    async def write(self, data: bytes) -> None:
        self.data += data
        self._run.require(len(self.data))


class _Editor:
    def __init__(self, run: Command, script: list[Instruction], names: list[str], output: Stream) -> None:
        self.run, self.script, self.output, self.input = run, script, output, self._lines(names)
        self.end = b"\0" if "z" in run else b"\n"
        self.ahead: bytes | None = None
        self.space = self.hold = self.appended = b""
        self.number, self.terminated, self.owes_newline, self.replaced, self.quit = 0, True, False, False, False
        self.last_regex: Regex | None = None
        for one in script:
            one.has_begun = one.first == Address(b"")
            one.active_since = 0 if one.has_begun else None

    async def _lines(self, names: list[str]) -> AsyncIterator[bytes]:
        async for _, stream in self.run.inputs(names):
            async for line in self.run.lines(stream, self.end):
                yield line

    async def at_end(self) -> bool:
        """It reads ahead only when asked, so that each line of a slow pipe comes out at once."""
        if self.ahead is None:
            self.ahead = await anext(self.input, b"")
        return not self.ahead

    async def next_line(self) -> bytes:
        await self.flush()
        line, self.ahead, self.number = self.ahead or b"", None, self.number + 1
        self.terminated = line.endswith(self.end)
        return line.removesuffix(self.end)

    async def emit(self, data: bytes) -> None:
        await self.run.send(self.output, self.end * self.owes_newline + data)
        self.owes_newline = False

    async def print_space(self) -> None:
        await self.emit(self.space + self.end * self.terminated)
        self.owes_newline = not self.terminated

    async def flush(self) -> None:
        if self.appended:
            await self.emit(self.appended)
            self.appended = b""

    def regex(self, given: Regex | None) -> Regex:
        self.last_regex = given or self.last_regex
        if not self.last_regex:
            raise CommandError("no previous regexp")
        return self.last_regex

    async def is_at(self, address: Address) -> bool:
        if address.kind == b"/":
            return bool(await self.regex(address.regex).search(self.run.process, self.space))
        if address.kind == b"$":
            return await self.at_end()
        distance = self.number - address.number
        return distance == 0 or (distance > 0 < address.step and distance % address.step == 0)

    async def selects(self, one: Instruction) -> bool:
        if not one.first or not one.last:
            return not one.first or await self.is_at(one.first)
        begins = one.active_since is None
        # A range also begins if `n` or a jump has passed over its first line.
        overdue = one.first == Address(b"", one.first.number) and not one.has_begun and self.number > one.first.number
        if begins and not overdue and not await self.is_at(one.first):
            return False
        one.has_begun = True
        since = self.number if one.active_since is None else one.active_since
        if one.last.kind in (b"", b"+"):
            final = one.last.number + since * (one.last.kind == b"+")
            one.active_since = since if self.number < final else None
            return (begins and not overdue) or self.number <= final
        ends = (not begins or one.last.kind == b"$") and await self.is_at(one.last)
        one.active_since = None if ends else since
        return True

    async def substitute(self, one: Instruction) -> None:
        regex, result, done, count = self.regex(one.regex), bytearray(), 0, 0
        async for match in regex.matches(self.run.process, self.space):
            if (count := count + 1) >= one.number:
                result += self.space[done : match.span()[0]]
                done = match.span()[1]
                for part in one.replacement:
                    if isinstance(part, bytes):
                        result += part
                    elif part <= regex.groups:
                        result += match.group(part) or b""
                    bounded(len(result), _LARGEST_SPACE)
                if b"g" not in one.flags:
                    break
        if count >= one.number:
            self.space, self.replaced = bytes(result) + self.space[done:], True
            if b"p" in one.flags:
                await self.print_space()
            if one.text:
                await self.run.send(self.run.open(decoded(one.text), "a"), self.space + b"\n")

    def rearrange(self, one: Instruction) -> None:
        space, hold = self.space, self.hold
        match one.letter:
            case "g" | "G":
                self.space = (space + self.end) * (one.letter == "G") + hold
            case "h" | "H":
                self.hold = (hold + self.end) * (one.letter == "H") + space
            case "x":
                self.space, self.hold = hold, space
            case "y":
                self.space = space.translate(one.text)
            case "z":
                self.space = b""
            case "a":
                self.appended += one.text
            case "r" if self.run.files.find(decoded(one.text)):
                self.appended += self.run.files.read(decoded(one.text))

    async def produce(self, one: Instruction) -> None:
        match one.letter:
            case "s":
                await self.substitute(one)
            case "p":
                await self.print_space()
            case "P":
                await self.emit(self.space.partition(self.end)[0] + self.end)
            case "=":
                await self.emit(b"%d\n" % self.number)
            case "l":
                await self.emit(self.space.decode("latin-1").encode("unicode_escape") + b"$\n")
            case "w":
                await self.run.send(self.run.open(decoded(one.text), "a"), self.space + b"\n")
            case "i" | "c" if one.letter == "i" or one.negated or one.active_since is None:
                await self.emit(one.text)
            case _:
                self.rearrange(one)

    async def perform(self, one: Instruction) -> _Ending | None:
        if one.letter in "nN":
            if await self.at_end():
                return _Ending.PRINT
            if one.letter == "n" and "n" not in self.run:
                await self.print_space()
            self.space = (self.space + self.end) * (one.letter == "N") + await self.next_line()
        elif one.letter in "qQ":
            self.quit, self.run.exit_code = True, one.number
            return _Ending.PRINT if one.letter == "q" else _Ending.DELETE
        elif one.letter == "D" and self.end in self.space:
            self.space = self.space.partition(self.end)[2]
            return _Ending.RESTART
        await self.produce(one)
        return _Ending.DELETE if one.letter in "cdD" else None

    async def cycle(self) -> _Ending:
        place = 0
        while place < len(self.script):
            one, place = self.script[place], place + 1
            size = bounded(len(self.space) + len(self.hold) + len(self.appended), _LARGEST_SPACE)
            self.run.require(size)
            await self.run.process.work(STEP + size * PER_BYTE / 64)
            if await self.selects(one) == one.negated:
                if one.letter == "{":
                    place = one.number
            elif one.letter in "btT":
                if one.letter == "b" or self.replaced == (one.letter == "t"):
                    place = one.number
                if one.letter != "b":
                    self.replaced = False
            elif ending := await self.perform(one):
                return ending
        return _Ending.PRINT

    async def edit(self) -> None:
        ending = _Ending.PRINT
        while not self.quit and (ending is _Ending.RESTART or not await self.at_end()):
            if ending is not _Ending.RESTART:
                self.space, self.replaced = await self.next_line(), False
            if (ending := await self.cycle()) is _Ending.PRINT and "n" not in self.run:
                await self.print_space()
            await self.flush()


async def _edit_in_place(run: Command, script: list[Instruction], name: str) -> None:
    """The result replaces the file, so a file that is itself a mount cannot be edited."""
    old, result = run.files.stat(name), _Collector(run)
    run.files.open(name)
    await _Editor(run, script, [name], result).edit()
    run.files.write(temporary := f"{name}.sed{run.process.pid}", bytes(result.data))
    run.files.stat(temporary).mode = old.mode
    try:
        if suffix := run.get("i"):
            run.files.rename(name, name + suffix)
        run.files.rename(temporary, name)
    except OSError:
        run.files.remove(temporary)
        raise


@command(
    "n|quiet|silent e|expression= f|file= E|r|regexp-extended i|in-place? s|separate u|unbuffered z|null-data",
)
async def sed(run: Command) -> None:
    pieces = [
        encoded(value) if name == "e" else await run.read_all(run.open(value), _LONGEST_SCRIPT)
        for name, value in run.given
        if name in ("e", "f")
    ]
    if not pieces and not run.operands:
        raise CommandError("missing script")
    source = b"\n".join(pieces or [encoded(run.operands.pop(0))])
    await run.process.work(bounded(len(source), _LONGEST_SCRIPT) * STEP)
    script = read_script(source, extended="E" in run)
    for one in script:
        if one.letter in "sw" and one.text:
            run.open(decoded(one.text), "w")
    if "i" not in run:
        for names in [[name] for name in run.operands] if "s" in run and run.operands else [run.operands]:
            await _Editor(run, script, names, run.process.stream(1)).edit()
    elif not run.operands:
        raise CommandError("-i requires an argument")
    for name in run.operands if "i" in run else ():
        async with run.attempt(name):
            await _edit_in_place(run, script, name)
