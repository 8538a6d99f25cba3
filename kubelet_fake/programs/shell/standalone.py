"""The builtins that are also files in /bin, for commands that run without a shell."""

from functools import partial

from ...system.process import Process
from ..options import CommandError
from .builtins import BUILTINS
from .errors import ShellError
from .interpreter import Interpreter
from .syntax import Dialect


async def _run(name: str, process: Process) -> int:
    try:
        return await BUILTINS[name](Interpreter(process, Dialect.BUSYBOX, name), process.argv[1:])
    except CommandError as error:
        return await process.fail(str(error), error.exit_code or 1)
    except ShellError as error:
        return await process.fail(str(error), error.status or 1)


echo, printf, test, bracket, pwd, kill = (
    partial(_run, name) for name in ("echo", "printf", "test", "[", "pwd", "kill")
)


async def true(process: Process) -> int:
    return 0


async def false(process: Process) -> int:
    return 1
