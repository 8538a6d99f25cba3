"""The shell as a program: its command line, and where its commands come from."""

from collections.abc import Sequence
from functools import partial

from ...system.process import Process
from ..options import CommandError
from .builtins.flow import read_script
from .builtins.settings import apply_options
from .errors import ShellError
from .interpreter import Interpreter
from .syntax import Dialect

_IGNORED_OPTIONS = ("--login", "--norc", "--noprofile", "--posix")


async def sh(process: Process) -> int:
    """Debian's is dash, and that of the other images is busybox's."""
    is_debian = all(process.files.find(path, peek=True) for path in ("/etc/debian_version", "/bin/dash"))
    return await (dash(process) if is_debian else ash(process))


async def ash(process: Process) -> int:
    return await _start(process, Dialect.BUSYBOX)


async def dash(process: Process) -> int:
    return await _start(process, Dialect.DASH)


async def bash(process: Process) -> int:
    return await _start(process, Dialect.BASH)


async def _start(process: Process, dialect: Dialect) -> int:
    """Through `become`, so that a program which replaces the shell keeps nothing of it alive."""
    return await process.become(partial(_live, dialect), process.argv)


async def _live(dialect: Dialect, process: Process) -> int:
    shell = Interpreter(process, dialect, process.argv[0])
    return await shell.live(partial(_run, shell, process.argv[1:]))


async def _run(shell: Interpreter, arguments: Sequence[str]) -> int:
    while arguments and arguments[0] in _IGNORED_OPTIONS:
        arguments = arguments[1:]
    try:
        operands, flags = apply_options(shell, arguments, others="cils")
    except CommandError as error:
        raise ShellError(str(error), 2) from None
    if "c" in flags:
        if not operands:
            raise ShellError("-c requires an argument", 2)
        shell.name, *shell.arguments = operands[1:] or [shell.name]
        return await shell.evaluate(operands[0], last=True)
    if operands and "s" not in flags:
        return await _run_file(shell, operands[0], operands[1:])
    from .prompt import converse  # Few shells need the editor.

    shell.arguments, shell.interactive = operands, "i" in flags or shell.process.stdin.is_terminal
    shell.options |= {"expand_aliases"} if shell.interactive else set()
    shell.listen()
    startup = f"{shell.variables.get('HOME')}/.bashrc" if shell.is_bash else shell.variables.get("ENV")
    if shell.interactive and startup and shell.process.files.find(startup):
        try:
            await shell.invoke([".", startup])
        except ShellError as error:
            await shell.report(error)
    return await converse(shell)


async def _run_file(shell: Interpreter, path: str, arguments: Sequence[str]) -> int:
    try:
        text = await read_script(shell, path)
    except OSError as error:
        if shell.is_bash:
            return await shell.process.fail(f"{path}: {error.strerror}", 127)
        return await shell.process.fail(f"can't open '{path}': {error.strerror}", 2)
    shell.name, shell.arguments, shell.is_reading_file = path, arguments, True
    return await shell.evaluate(text)
