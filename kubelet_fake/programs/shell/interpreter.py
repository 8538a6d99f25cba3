"""Runs commands, and around each one does what is due: traps, `set -e`, and in the end the exit."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...system.process import SIGINT
from . import compound, conditions, jobs, simple, syntax
from .errors import Break, Exec, Exit, Interrupt, ParseError, Return, ShellError
from .parser import LONGEST_SCRIPT, LONGEST_SHARED, Script, parse
from .state import ERR, EXIT, Shell

_DEEPEST, _DEPTH_PER_TASK = 2000, 40
_TOO_DEEP = "maximum recursion depth exceeded"
_PARSING = ThreadPoolExecutor(1, "shell-parser")
_RUNNERS: dict[type, Callable[[Shell, Any, bool], Coroutine[None, None, int]]] = {
    syntax.Simple: simple.run_simple,
    syntax.Pipeline: jobs.run_pipeline,
    syntax.Background: jobs.run_background,
    syntax.Not: compound.run_not,
    syntax.AndOr: compound.run_and_or,
    syntax.Group: compound.run_group,
    syntax.Subshell: compound.run_subshell,
    syntax.Redirected: compound.run_redirected,
    syntax.If: compound.run_if,
    syntax.While: compound.run_while,
    syntax.For: compound.run_for,
    syntax.CountingFor: compound.run_counting_for,
    syntax.Case: compound.run_case,
    syntax.Function: compound.run_function,
    syntax.Calculation: compound.run_calculation,
    syntax.Conditional: compound.run_conditional,
    syntax.Timed: compound.run_timed,
    syntax.Comparison: conditions.run_comparison,
}
# The others only pass on the status of a command inside them.
_CAN_FAIL = (syntax.Simple, syntax.Pipeline, syntax.Subshell, syntax.Calculation, syntax.Conditional)


class Interpreter(Shell):
    __slots__ = ()

    async def run(self, command: syntax.Command, last: bool = False) -> int:
        if self.depth >= _DEEPEST:
            raise ShellError(_TOO_DEEP, 2)
        self.depth += 1
        cleanups = len(self.cleanups)
        try:
            running = _RUNNERS[type(command)](self, command, last and not cleanups)
            # A new task has a new stack, so a script may recurse more deeply than Python can.
            self.status = await (running if self.depth % _DEPTH_PER_TASK else asyncio.create_task(running))
        finally:
            self.depth -= 1
            while len(self.cleanups) > cleanups:
                self.cleanups.pop()()
        if isinstance(command, syntax.Simple):
            self.statuses = ()
        if self.pending:
            await self.run_traps()
        if self.status and not self.is_tested and isinstance(command, _CAN_FAIL):
            await self._failed()
        return self.status

    async def parse(self, text: str, line: int) -> Script:
        """A long script is parsed in a thread, so that other containers and the heartbeats go on meanwhile."""
        if len(text) <= LONGEST_SHARED:
            script = parse(text, self.dialect, line)
        else:
            script = await asyncio.wrap_future(_PARSING.submit(parse, text, self.dialect, line))
        self.effort += 8 * min(len(text), LONGEST_SCRIPT) + 64 * script.steps
        await self.work(0)
        return script

    async def evaluate(self, text: str, line: int = 1, last: bool = False) -> int:
        script, status = await self.parse(text, line), 0
        self.variables.reserve(size := 16 * min(len(text), LONGEST_SCRIPT))
        try:
            for command in script.commands:
                if "noexec" not in self.options or self.interactive:
                    status = await self.run(command, last and command is script.commands[-1] and not script.error)
        finally:
            self.variables.reserve(-size)
        if script.error:
            raise ParseError(str(script.error), script.error.line)
        return status

    async def invoke(self, argv: Sequence[str]) -> int:
        return await simple.invoke(self, argv)

    async def live(self, body: Callable[[], Awaitable[int]]) -> int:
        try:
            self.status = await self._to_the_end(body)
            if action := self.traps.pop(EXIT, None):
                return await self._to_the_end(lambda: self._run_trap(action))
        except Exec as replacement:
            program, argv = replacement.program, replacement.argv
        else:
            return self.status
        return await self.process.become(program, argv)

    async def _to_the_end(self, body: Callable[[], Awaitable[int]]) -> int:
        try:
            return await body()
        except (Exit, Return) as end:
            return end.status & 255
        except Interrupt:
            return 128 + SIGINT
        except Break:
            return 0
        except ShellError as error:
            return await self.report(error)
        except RecursionError:
            return await self.report(ShellError(_TOO_DEEP, 2))

    async def report(self, error: ShellError) -> int:
        self.line = error.line if isinstance(error, ParseError) else self.line
        await self.complain(str(error))
        return error.status or (1 if self.is_bash else 2)

    async def run_traps(self) -> None:
        while number := next((number for number in self.pending if number not in self.handling), 0):
            self.pending.remove(number)
            if number not in self.traps:
                raise Interrupt if self.interactive and number == SIGINT else Exit(128 + number)
            self.handling |= {number}
            try:
                await self._run_trap(self.traps[number])
            finally:
                self.handling -= {number}

    async def _run_trap(self, action: str) -> int:
        status, was_tested, self.is_tested = self.status, self.is_tested, False
        await self.evaluate(action, self.line)
        self.status, self.is_tested = status, was_tested
        return status

    async def _failed(self) -> None:
        if ("errtrace" in self.options or not self.variables.scopes) and (action := self.traps.pop(ERR, None)):
            await self._run_trap(action)
            self.traps.setdefault(ERR, action)
        if "errexit" in self.options:
            raise Exit(self.status)
