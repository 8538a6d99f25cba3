"""The builtins that are also files in /bin, for commands that run without a shell."""

from ...system.process import Process
from .builtins import BUILTINS
from .errors import CommandError, ShellError
from .interpreter import Interpreter
from .syntax import Dialect


async def _run(process: Process, name: str) -> int:
    try:
        return await BUILTINS[name](Interpreter(process, Dialect.BUSYBOX, name), process.argv[1:])
    except (CommandError, ShellError) as error:
        return await process.fail(str(error), error.status or 1)


async def echo(process: Process) -> int:
    return await _run(process, "echo")


async def printf(process: Process) -> int:
    return await _run(process, "printf")


async def test(process: Process) -> int:
    return await _run(process, "[" if process.argv[0].endswith("[") else "test")


async def pwd(process: Process) -> int:
    return await _run(process, "pwd")


async def kill(process: Process) -> int:
    return await _run(process, "kill")


async def true(process: Process) -> int:
    return 0


async def false(process: Process) -> int:
    return 1


# No function can be defined under this name.
globals()["["] = test
