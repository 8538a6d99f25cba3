"""What a command's name stands for: programs on the PATH, and aliases."""

from collections.abc import Sequence

from ....system.process import DEFAULT_PATH, Program, find_program, which
from ..errors import CommandError, Exec, ShellError
from ..escapes import quote
from ..state import Shell
from .options import parse_flags


def search_path(shell: Shell) -> dict[str, str]:
    return {"PATH": DEFAULT_PATH if (path := shell.variables.get("PATH")) is None else path[:4096]}


def path_of(shell: Shell, name: str) -> str | None:
    return which(shell.process.files, search_path(shell), name)


def locate(shell: Shell, name: str) -> Program:
    try:
        return find_program(shell.process.namespace, shell.process.files, search_path(shell), name)
    except PermissionError as error:
        raise CommandError(f"{name}: {error.strerror}", 126) from None
    except OSError as error:
        reason = "not found" if not shell.is_bash else error.strerror if "/" in name else "command not found"
        raise CommandError(f"{name}: {reason}", 127) from None


def become(shell: Shell, argv: Sequence[str]) -> Exec:
    replacement = Exec(locate(shell, argv[0]), argv)
    shell.process.env = shell.variables.environment()
    return replacement


async def exec_(shell: Shell, arguments: Sequence[str]) -> int:
    if not (argv := parse_flags(arguments, "")[1]):
        return 0
    try:
        raise become(shell, argv)
    except CommandError as error:
        raise ShellError(f"exec: {error}", error.status) from None


async def hash_(shell: Shell, arguments: Sequence[str]) -> int:
    """Nothing is remembered, so this only checks that the programs exist."""
    for name in parse_flags(arguments, "r")[1]:
        await shell.work()
        if not path_of(shell, name):
            raise CommandError(f"{name}: not found")
    return 0


def alias_line(shell: Shell, name: str, prefix: str) -> str:
    return f"{prefix}{name}={quote(shell.aliases[name], always=True)}"


async def alias(shell: Shell, arguments: Sequence[str]) -> int:
    for argument in arguments or sorted(shell.aliases):
        name, equals, meaning = argument.partition("=")
        if equals:
            shell.variables.reserve(
                len(meaning) - len(shell.aliases[name]) if name in shell.aliases else len(argument) + 64
            )
            shell.aliases[name] = meaning
        elif name in shell.aliases:
            await shell.process.write(alias_line(shell, name, "alias " * shell.is_bash) + "\n")
        else:
            raise CommandError(f"{name}: not found")
    return 0


async def unalias(shell: Shell, arguments: Sequence[str]) -> int:
    flags, names = parse_flags(arguments, "a")
    for name in list(shell.aliases) if flags else names:
        if name not in shell.aliases:
            raise CommandError(f"{name}: not found")
        shell.variables.reserve(-len(name) - len(shell.aliases.pop(name)) - 65)
    return 0


async def history(shell: Shell, arguments: Sequence[str]) -> int:
    if parse_flags(arguments, "c")[0]:
        shell.history.clear()
    await shell.process.write("".join(f"{number:5}  {line}\n" for number, line in enumerate(shell.history, 1)))
    return 0
