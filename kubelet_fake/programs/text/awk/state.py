"""What a running awk program holds: variables, the current record, and open files and commands."""

import contextlib
from collections.abc import AsyncIterator, Iterator

from ....system.cpu import PER_BYTE
from ....system.process import Process
from ....system.streams import LONGEST_LINE, Stream, pipe
from ...basic.launchers import start
from ...command import STEP, Command, bounded, decoded, encoded
from ...options import CommandError
from ..escapes import unescaped
from ..regex import Regex
from .values import UNSET, Input, Value, integer, number, text

Array = dict[bytes, Value]
_ENTRY_SIZE, _MOST_FIELDS, _MOST_OPEN = 128, 100_000, 64
_DEFAULTS = {"FS": b" ", "OFS": b" ", "RS": b"\n", "ORS": b"\n", "SUBSEP": b"\x1c", "OFMT": b"%.6g", "CONVFMT": b"%.6g"}


class Variable:
    """How it is used decides whether it is a scalar, kept under the empty key of `scalar`, or an array."""

    __slots__ = ("array", "scalar")

    def __init__(self) -> None:
        self.scalar: Array = {}
        self.array: Array = {}


def regex_of(pattern: bytes) -> Regex:
    return Regex(bytes(pattern), extended=True, escapes=True)


def _size(key: bytes, value: Value) -> int:
    return _ENTRY_SIZE + len(key) + (len(value) if isinstance(value, bytes) else 0)


class State:
    def __init__(self, run: Command) -> None:
        self.run, self.held, self.record, self.skip_file = run, 0, Input(), False
        self.globals: dict[str, Variable] = {}
        self.locals: dict[str, Variable] = {}
        self._fields: list[Value] | None = None
        self._separator = b" "
        self._outputs: dict[bytes, Stream] = {}
        self._inputs: dict[bytes, AsyncIterator[bytes]] = {}
        self._children: dict[bytes, tuple[Process, Stream]] = {}
        for name, value in (_DEFAULTS | {"NR": 0.0, "FNR": 0.0}).items():
            self.set(name, value)
        environment = {encoded(name): Input(encoded(value)) for name, value in run.process.env.items()}
        self.variable("ENVIRON").array.update(environment)

    def variable(self, name: str) -> Variable:
        return self.locals.get(name) or self.globals.get(name) or self.globals.setdefault(name, Variable())

    def get(self, name: str) -> Value:
        return self.variable(name).scalar.get(b"", UNSET)

    def set(self, name: str, value: Value) -> None:
        self.store(self.variable(name).scalar, b"", value)

    def assign(self, assignment: str) -> bool:
        """`name=value` from the command line. Returns whether it is one."""
        name, equals, value = assignment.partition("=")
        if is_one := bool(equals) and name.isidentifier():
            self.set(name, Input(unescaped(encoded(value))))
        return is_one

    def text(self, value: Value) -> bytes:
        return value if isinstance(value, bytes) else text(value, text(self.get("CONVFMT")))

    def store(self, array: Array, key: bytes, value: Value) -> None:
        growth = _size(key, value) - (_size(key, array[key]) if key in array else 0)
        self.held, array[key] = self.run.require(self.held + growth), value

    @contextlib.contextmanager
    def holding(self, value: Value) -> Iterator[None]:
        """For a result that waits while others are computed."""
        size = len(value) if isinstance(value, bytes) else 0
        self.held = self.run.require(self.held + size)
        try:
            yield
        finally:
            self.held -= size

    async def discard(self, array: Array, key: bytes | None = None) -> None:
        """One element, or all."""
        for one in list(array) if key is None else [key] * (key in array):
            self.held -= _size(one, array.pop(one))
            await self.run.process.work(STEP / 8)

    async def split(self, whole: bytes, separator: bytes, *, is_regex: bool = False) -> list[Value]:
        if not whole:
            return []
        if is_regex or len(separator) > 1:
            parts, done = [], 0
            async for match in regex_of(separator).matches(self.run.process, whole):
                if match.group():
                    parts.append(whole[done : match.span()[0]])
                    done = match.span()[1]
            parts.append(whole[done:])
        elif separator:
            parts = whole.split(None if separator == b" " else separator)
        else:
            parts = [whole[n : n + 1] for n in range(bounded(len(whole), _MOST_FIELDS))]
        await self.run.process.work(bounded(len(parts), _MOST_FIELDS) * STEP / 16)
        return list(map(Input, parts))

    async def fields(self) -> list[Value]:
        if self._fields is None:
            self._fields = await self.split(self.record, self._separator)
        return self._fields

    async def field(self, index: int) -> Value:
        if index < 0:
            raise CommandError("Access to negative field")
        if index == 0:
            return self.record
        fields = await self.fields()
        return fields[index - 1] if index <= len(fields) else Input()

    async def set_field(self, index: int, value: Value) -> None:
        if index == 0:
            self.record, self._fields, self._separator = Input(self.text(value)), None, self.text(self.get("FS"))
            return
        await self.field(index)
        fields = await self.fields()
        fields += [Input()] * (bounded(index, _MOST_FIELDS) - len(fields))
        fields[index - 1] = value
        await self.set_field_count(len(fields))

    async def set_field_count(self, count: int) -> None:
        fields = await self.fields()
        fields[:] = fields[: max(count, 0)] + [Input()] * (bounded(count, _MOST_FIELDS) - len(fields))
        self.record = Input(await self.joined(list(map(self.text, fields)), "OFS"))

    async def joined(self, parts: list[bytes], separator: str = "") -> bytes:
        """With the value of the variable that `separator` names."""
        gap = self.text(self.get(separator)) if separator else b""
        size = bounded(sum(map(len, parts)) + len(gap) * len(parts), 2 * LONGEST_LINE)
        await self.run.process.work(size * PER_BYTE / 16 + len(parts) * STEP / 16)
        return gap.join(parts)

    async def records(self, stream: Stream) -> AsyncIterator[bytes]:
        """An empty RS asks for paragraphs."""
        end, paragraph = self.text(self.get("RS")), b""
        async for line in self.run.lines(stream, end or b"\n"):
            if end:
                yield line.removesuffix(end)
            elif line != b"\n":
                bounded(len(paragraph := paragraph + line), LONGEST_LINE)
            elif paragraph:
                yield paragraph.removesuffix(b"\n")
                paragraph = b""
        if paragraph:
            yield paragraph.removesuffix(b"\n")

    async def main_input(self) -> AsyncIterator[bytes]:
        arguments, index, any_file = self.variable("ARGV").array, 0, False
        while (index := index + 1) < integer(self.get("ARGC")) or not any_file:
            await self.run.process.work(STEP)
            name = self.text(arguments.get(b"%d" % index, b"")) if index < number(self.get("ARGC")) else b"-"
            if not name or self.assign(decoded(name)):
                continue
            any_file, self.skip_file = True, False
            self.set("FILENAME", name)
            self.set("FNR", 0.0)
            async for record in self.records(self.run.open(decoded(name))):
                for counter in ("NR", "FNR"):
                    self.set(counter, number(self.get(counter)) + 1)
                yield record
                if self.skip_file:
                    break

    def _open(self, name: bytes, mode: str) -> Stream:
        if len(self._outputs) + len(self._inputs) >= _MOST_OPEN:
            raise CommandError("too many open files")
        if mode not in ("|>", "|<"):
            return self.run.open(decoded(name), "r" if mode == "<" else "w" if mode == ">" else "a")
        ours, theirs = pipe() if mode == "|<" else pipe()[::-1]
        child = start(self.run, ["sh", "-c", decoded(name)], {int(mode == "|<"): theirs})
        self._children[name] = child, ours
        return ours

    def output(self, name: bytes, mode: str) -> Stream:
        if name not in self._outputs:
            self._outputs[name] = self._open(name, "|>" if mode == "|" else mode)
        return self._outputs[name]

    def input(self, name: bytes, mode: str) -> AsyncIterator[bytes]:
        if name not in self._inputs:
            self._inputs[name] = self.records(self._open(name, "|<" if mode == "|" else mode))
        return self._inputs[name]

    async def close(self, name: bytes) -> int:
        was_open = any([self._outputs.pop(name, None), self._inputs.pop(name, None)])
        if name not in self._children:
            return 0 if was_open else -1
        child, stream = self._children.pop(name)
        stream.close()
        return await child.wait()

    def hang_up(self) -> list[Process]:
        """Closes the pipes, and returns the commands at their other ends."""
        for _, stream in self._children.values():
            stream.close()
        return [child for child, _ in self._children.values()]
