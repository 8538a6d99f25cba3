"""Running an awk program. Each kind of node has the method of that name."""

import contextlib
from typing import NamedTuple

from ...command import STEP, Command, bounded, command, encoded
from ...options import CommandError
from ..escapes import unescaped
from .functions import Functions, substituted
from .state import Array, State, Variable, regex_of
from .syntax import ASSIGNABLE, RECORD, Node, Program, read_program
from .values import UNSET, Input, Value, combined, formatted, integer, number, text, truth

_LONGEST_PROGRAM = 32 * 1024


class _Jump(Exception):  # noqa: N818
    """break, continue, next, nextfile, exit or return, on its way to where it is handled."""

    def __init__(self, word: str, value: Value) -> None:
        self.word, self.value = word, value


class _Slot(NamedTuple):
    """A variable or an element. With a number for its key it is a field, and with None it is NF."""

    array: Array
    key: bytes | int | None


class _Interpreter:
    def __init__(self, state: State, program: Program) -> None:
        self.state, self.program, self.functions = state, program, Functions(state)
        self.process, self.input = state.run.process, state.main_input()

    async def evaluate(self, node: Node) -> Value:
        await self.process.work(STEP / 2)
        if node[0] == "constant":
            value: Value = node[1]
        elif node[0] in ASSIGNABLE:
            value = await self.load(await self.slot(node))
        else:
            value = await getattr(self, node[0])(*node[1:])
        return value

    async def values(self, nodes: list[Node]) -> list[Value]:
        values = []
        with contextlib.ExitStack() as held:
            for node in nodes:
                values.append(await self.evaluate(node))
                held.enter_context(self.state.holding(values[-1]))
        return values

    async def string(self, node: Node) -> bytes:
        return self.state.text(await self.evaluate(node))

    async def pattern(self, node: Node) -> bytes:
        return bytes(node[1]) if node[0] == "regex" else await self.string(node)

    async def slot(self, node: Node) -> _Slot:
        match node:
            case ("variable", name):
                return _Slot(self.state.variable(name).scalar, None if name == "NF" else b"")
            case ("field", index):
                return _Slot({}, integer(await self.evaluate(index)))
            case ("element", name, subscript):
                array, key = self.state.variable(name).array, await self.string(subscript)
                self.state.store(array, key, array.get(key, UNSET))
                return _Slot(array, key)
        raise CommandError("not something that can be assigned to")

    async def load(self, slot: _Slot) -> Value:
        if slot.key is None:
            return float(len(await self.state.fields()))
        return await self.state.field(slot.key) if isinstance(slot.key, int) else slot.array.get(slot.key, UNSET)

    async def save(self, slot: _Slot, value: Value) -> Value:
        if slot.key is None:
            await self.state.set_field_count(integer(value))
        elif isinstance(slot.key, int):
            await self.state.set_field(slot.key, value)
        else:
            self.state.store(slot.array, slot.key, value)
        return value

    async def regex(self, pattern: bytes) -> Value:
        return float(bool(await regex_of(pattern).search(self.process, self.state.record)))

    async def group(self, nodes: list[Node]) -> Value:
        if len(nodes) == 1:
            return await self.evaluate(nodes[0])
        return await self.state.joined(list(map(self.state.text, await self.values(nodes))), "SUBSEP")

    async def negation(self, operand: Node) -> Value:
        return float(not truth(await self.evaluate(operand)))

    async def binary(self, symbol: str, first: Node, second: Node) -> Value:
        left = await self.evaluate(first)
        with self.state.holding(left):
            if symbol == "&&":
                return float(truth(left) and truth(await self.evaluate(second)))
            if symbol == "||":
                return float(truth(left) or truth(await self.evaluate(second)))
            if symbol in ("~", "!~"):
                found = await regex_of(await self.pattern(second)).search(self.process, self.state.text(left))
                return float(bool(found) == (symbol == "~"))
            if not symbol:
                return bytes(await self.state.joined([self.state.text(left), await self.string(second)]))
            return combined(left, symbol, await self.evaluate(second))

    async def assignment(self, target: Node, symbol: str, source: Node) -> Value:
        value, slot = await self.evaluate(source), await self.slot(target)
        return await self.save(slot, combined(await self.load(slot), symbol, value) if symbol else value)

    async def postfix(self, target: Node, symbol: str) -> Value:
        old = number(await self.load(slot := await self.slot(target)))
        await self.save(slot, combined(old, symbol, 1.0))
        return old

    async def choice(self, condition: Node, chosen: Node, otherwise: Node) -> Value:
        return await self.evaluate(chosen if truth(await self.evaluate(condition)) else otherwise)

    async def contains(self, name: str, key: Node) -> Value:
        return float(await self.string(key) in self.state.variable(name).array)

    async def getline(self, target: Node, mode: str, source: Node) -> Value:
        name = await self.string(source) if mode else b""
        try:
            records = self.state.input(name, mode) if mode else self.input
        except OSError:
            return -1.0
        if (record := await anext(records, None)) is None:
            return 0.0
        await self.save(await self.slot(target), Input(record))
        return 1.0

    async def builtin(self, name: str, nodes: list[Node]) -> Value:
        state = self.state
        if name == "length":
            array = state.variable(nodes[0][1]).array if nodes and nodes[0][0] == "variable" else None
            return float(len(array or await self.string(nodes[0] if nodes else RECORD)))
        if name == "split":
            return await self.split(*nodes)
        if name in ("sub", "gsub"):
            pattern, new = await self.pattern(nodes[0]), await self.string(nodes[1])
            old = state.text(await self.load(slot := await self.slot([*nodes, RECORD][2])))
            result, count = await substituted(state, pattern, new, old, everywhere=name == "gsub")
            if count:
                await self.save(slot, result)
            return float(count)
        if name == "match":
            return await self.functions.call(name, [await self.string(nodes[0]), await self.pattern(nodes[1])])
        return await self.functions.call(name, await self.values(nodes))

    async def split(self, source: Node, target: Node, separator: Node = ("variable", "FS")) -> Value:
        if target[0] != "variable":
            raise CommandError("Not an array")
        state, whole = self.state, await self.string(source)
        parts = await state.split(whole, await self.pattern(separator), is_regex=separator[0] == "regex")
        await state.discard(array := state.variable(target[1]).array)
        for index, part in enumerate(parts, 1):
            state.store(array, b"%d" % index, part)
            await self.process.work(STEP / 4)
        return float(len(parts))

    async def call(self, name: str, nodes: list[Node]) -> Value:
        """Scalars are passed by value, and arrays by reference."""
        if name not in self.program.functions:
            raise CommandError("Call to undefined function")
        state, (parameters, body) = self.state, self.program.functions[name]
        frame, callers = {parameter: Variable() for parameter in parameters}, state.locals
        own_arrays = [variable.array for variable in frame.values()]
        for variable in frame.values():
            state.store(variable.scalar, b"", UNSET)
        for variable, node in zip(frame.values(), nodes, strict=False):
            state.store(variable.scalar, b"", await self.evaluate(node))
            variable.array = state.variable(node[1]).array if node[0] == "variable" else variable.array
        state.locals = frame
        try:
            jump = await self.until(body, "return")
        finally:
            state.locals = callers
        for array in own_arrays + [variable.scalar for variable in frame.values()]:
            await state.discard(array)
        return jump.value if jump else UNSET

    async def until(self, body: Node, *words: str) -> _Jump | None:
        """Returns the jump that ended it, if it is one of these."""
        try:
            await self.evaluate(body)
        except _Jump as jump:
            if jump.word not in words:
                raise
            return jump
        return None

    async def jump(self, word: str, result: Node | None) -> None:
        value = await self.evaluate(result) if result else UNSET
        if word == "exit" and result:
            self.state.run.exit_code = integer(value) % 256
        raise _Jump(word, value)

    async def block(self, statements: list[Node]) -> None:
        for statement in statements:
            await self.evaluate(statement)

    async def breaks(self, body: Node) -> bool:
        jump = await self.until(body, "break", "continue")
        return jump is not None and jump.word == "break"

    async def loop(self, condition: Node, step: Node | None, body: Node, body_first: bool) -> None:
        while (body_first or truth(await self.evaluate(condition))) and not await self.breaks(body):
            body_first = False
            if step:
                await self.evaluate(step)

    async def each(self, target: Node, name: str, body: Node) -> None:
        keys = list(self.state.variable(name).array)
        await self.process.work(len(keys) * STEP / 64)
        for key in keys:
            await self.save(await self.slot(target), Input(key))
            if await self.breaks(body):
                return

    async def delete(self, name: str, key: Node | None) -> None:
        await self.state.discard(self.state.variable(name).array, await self.string(key) if key else None)

    async def output(self, word: str, nodes: list[Node], mode: str, target: Node) -> None:
        state, values = self.state, await self.values(nodes)
        if word == "printf":
            data = formatted(state.text(values[0]), values[1:])
        else:
            layout = state.text(state.get("OFMT"))
            data = await state.joined([text(value, layout) for value in values], "OFS") + state.text(state.get("ORS"))
        await state.run.send(state.output(await self.string(target), mode) if mode else self.process.stream(1), data)

    async def rules(self, in_range: set[int]) -> None:
        for index, (first, last, action) in enumerate(self.program.rules):
            if index in in_range or not first or truth(await self.evaluate(first)):
                if not last or truth(await self.evaluate(last)):
                    in_range.discard(index)
                else:
                    in_range.add(index)
                await self.evaluate(action)

    async def main(self) -> None:
        await self.block(self.program.begin)
        in_range: set[int] = set()
        while (self.program.rules or self.program.end) and await self.getline(RECORD, "", ()):
            jump = await self.until(("rules", in_range), "next", "nextfile")
            self.state.skip_file = jump is not None and jump.word == "nextfile"


@command("F|field-separator= v|assign= f|file=", in_order=True)
async def awk(run: Command) -> None:
    if not run.operands and "f" not in run:
        raise CommandError("missing program")
    pieces = [await run.read_all(run.open(name), _LONGEST_PROGRAM) for name in run.all("f")]
    source = b"\n".join(pieces or [encoded(run.operands.pop(0))])
    await run.process.work(bounded(len(source), _LONGEST_PROGRAM) * STEP)
    state, program = State(run), read_program(source)
    state.set("FS", unescaped(encoded(run.get("F", " "))))
    state.set("ARGC", len(run.operands) + 1.0)
    state.variable("ARGV").array.update({b"%d" % n: Input(encoded(w)) for n, w in enumerate(["awk", *run.operands])})
    for assignment in run.all("v"):
        if not state.assign(assignment):
            raise CommandError(f"invalid assignment '{assignment}'")
    interpreter = _Interpreter(state, program)
    try:
        await interpreter.until(("main",), "exit")
        await interpreter.until(("block", program.end), "exit")
    except _Jump as jump:
        raise CommandError(f"'{jump.word}' is not allowed here") from None
    finally:
        children = state.hang_up()
    for child in children:
        await child.wait()
