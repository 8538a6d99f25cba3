"""Builtins that decide what runs next."""

from collections.abc import Sequence

from ...command import decoded, own_stream
from ...options import CommandError
from ..arithmetic import calculate
from ..conditions import integer
from ..errors import Break, Exit, Return
from ..parser import LONGEST_SCRIPT
from ..state import Shell
from ..variables import size_of_words
from .commands import search_path


async def true(shell: Shell, arguments: Sequence[str]) -> int:
    return 0


async def false(shell: Shell, arguments: Sequence[str]) -> int:
    return 1


async def leave_loop(shell: Shell, arguments: Sequence[str], *, resumes: bool) -> int:
    if (loops := integer(shell, arguments[0]) if arguments else 1) < 1:
        raise CommandError(f"{loops}: loop count out of range")
    if shell.loops:
        raise Break(min(loops, shell.loops), resumes=resumes)
    return 0


async def exit_(shell: Shell, arguments: Sequence[str]) -> int:
    raise Exit(integer(shell, arguments[0]) & 255 if arguments else shell.status)


async def return_(shell: Shell, arguments: Sequence[str]) -> int:
    raise Return(integer(shell, arguments[0]) & 255 if arguments else shell.status)


async def eval_(shell: Shell, arguments: Sequence[str]) -> int:
    return await shell.evaluate(" ".join(arguments), shell.line)


async def let(shell: Shell, arguments: Sequence[str]) -> int:
    value = 0
    for expression in arguments:
        value = calculate(shell, expression)
        await shell.work(0)
    return int(value == 0)


async def read_script(shell: Shell, path: str) -> str:
    """Of one that is too long, only enough for the parser to refuse it."""
    stream, data = (own_stream(shell.process, path) or shell.process.files.open(path)).hold(), b""
    try:
        while len(data) <= 4 * LONGEST_SCRIPT and (chunk := await stream.read()):
            data += chunk
    finally:
        stream.release()
    return decoded(data)


async def source(shell: Shell, arguments: Sequence[str]) -> int:
    if not arguments:
        raise CommandError("filename argument required", 2)
    name, files = arguments[0], shell.process.files
    folders = [] if "/" in name else search_path(shell)
    try:
        text = await read_script(shell, next((f"{f}/{name}" for f in folders if files.find(f"{f}/{name}")), name))
    except OSError as error:
        raise CommandError(f"can't open '{name}': {error.strerror}") from None
    outer, shell.arguments = shell.arguments, arguments[1:] or shell.arguments
    try:
        with shell.variables.holding(size_of_words(outer) + size_of_words(arguments) if arguments[1:] else 0):
            return await shell.evaluate(text)
    except Return as returned:
        return returned.status
    finally:
        shell.arguments = outer if arguments[1:] else shell.arguments
