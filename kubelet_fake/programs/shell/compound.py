"""Commands made of other commands: lists, conditions and loops."""

from collections.abc import AsyncIterator
from functools import partial

from ...system.cpu import COMMAND
from . import patterns, syntax
from .errors import Break
from .expansion import expand_fields, expand_number, expand_pattern, expand_text
from .redirects import redirected
from .state import Shell
from .variables import size_of_words


async def succeeds(shell: Shell, command: syntax.Command) -> bool:
    """Runs a command as a test, whose failure is no error."""
    was_tested, shell.is_tested = shell.is_tested, True
    try:
        return await shell.run(command) == 0
    finally:
        shell.is_tested = was_tested


async def run_group(shell: Shell, command: syntax.Group, last: bool) -> int:
    status = 0
    for each in command.commands:
        status = await shell.run(each, last and each is command.commands[-1])
    return status


async def run_and_or(shell: Shell, command: syntax.AndOr, last: bool) -> int:
    for operator, each in command.links:
        if operator and (shell.status == 0) != (operator in ("&&", "-a")):
            continue
        await (shell.run(each, last) if each is command.links[-1][1] else succeeds(shell, each))
    return shell.status


async def run_not(shell: Shell, command: syntax.Not, last: bool) -> int:
    return int(await succeeds(shell, command.body))


async def run_subshell(shell: Shell, command: syntax.Subshell, last: bool) -> int:
    return await shell.fork(command.body).wait()


async def run_redirected(shell: Shell, command: syntax.Redirected, last: bool) -> int:
    return await redirected(shell, command.redirects, partial(shell.run, command.body, last))


async def run_if(shell: Shell, command: syntax.If, last: bool) -> int:
    for condition, body in command.branches:
        if await succeeds(shell, condition):
            return await shell.run(body, last)
    return await shell.run(command.otherwise, last) if command.otherwise else 0


async def run_case(shell: Shell, command: syntax.Case, last: bool) -> int:
    subject, status, falls_through = await expand_text(shell, command.subject), 0, False
    with shell.variables.holding(len(subject)):
        for arm in command.arms:
            if falls_through or await _matches_any(shell, arm.patterns, subject):
                status, falls_through = await shell.run(arm.body), arm.terminator == ";&"
                if not arm.terminator.endswith("&"):
                    break
    return status


async def _matches_any(shell: Shell, words: list[syntax.Word], subject: str) -> bool:
    for word in words:
        pattern = await expand_pattern(shell, word)
        shell.effort += 256 + len(subject) * (1 + len(pattern) // 8)
        await shell.work(0)
        if patterns.matches(pattern, subject):
            return True
    return False


async def run_while(shell: Shell, command: syntax.While, last: bool) -> int:
    return await _loop(shell, command.body, command)


async def run_for(shell: Shell, command: syntax.For, last: bool) -> int:
    values = shell.arguments if command.words is None else await expand_fields(shell, command.words)

    async def rounds() -> AsyncIterator[bool]:
        for value in values:
            shell.variables.assign(command.name, value)
            yield True

    with shell.variables.holding(size_of_words(values)):
        return await _loop(shell, command.body, rounds())


async def run_counting_for(shell: Shell, command: syntax.CountingFor, last: bool) -> int:
    async def rounds() -> AsyncIterator[bool]:
        await expand_number(shell, command.start)
        while not command.condition.text.strip() or await expand_number(shell, command.condition):
            yield True
            await expand_number(shell, command.step)

    return await _loop(shell, command.body, rounds())


async def _loop(shell: Shell, body: syntax.Command, rounds: syntax.While | AsyncIterator[bool]) -> int:
    status = 0
    shell.loops += 1
    try:
        while True:
            await shell.work(COMMAND / 4)
            try:
                if isinstance(rounds, syntax.While):
                    goes_on = await succeeds(shell, rounds.condition) != rounds.until
                else:
                    goes_on = await anext(rounds, False)
                if not goes_on:
                    return status
                status = await shell.run(body)
            except Break as jump:
                status = shell.status = 0
                if jump.loops > 1:
                    jump.loops -= 1
                    raise
                if not jump.resumes:
                    return 0
    finally:
        shell.loops -= 1


async def run_function(shell: Shell, command: syntax.Function, last: bool) -> int:
    old = shell.functions.get(command.name)
    shell.variables.reserve(32 * (len(command.text) - len(old.text if old else "")))
    shell.functions[command.name] = command
    await shell.work()
    return 0


async def run_calculation(shell: Shell, command: syntax.Calculation, last: bool) -> int:
    await shell.work()
    return int(await expand_number(shell, command.expression) == 0)


async def run_conditional(shell: Shell, command: syntax.Conditional, last: bool) -> int:
    await succeeds(shell, command.body)
    return shell.status


async def run_timed(shell: Shell, command: syntax.Timed, last: bool) -> int:
    clock, cpu = shell.process.namespace.clock, shell.process.namespace.cpu
    started, used = clock.now(), cpu.used
    status = await shell.run(command.body)
    times = {"real": (clock.now() - started) * clock.speed, "user": cpu.used - used, "sys": 0}
    await shell.say("\n" + "".join(f"{name}\t{time // 60:.0f}m{time % 60:.3f}s\n" for name, time in times.items()))
    return status
