"""What a command's name stands for: programs on the PATH, and aliases."""

from collections.abc import Sequence

from ....system.process import DEFAULT_PATH, Program, find_program, which
from ...options import CommandError
from ..errors import Exec, ShellError
from ..escapes import quote
from ..state import Shell
from ..variables import OVERHEAD
from .options import parse_flags

_MOST_FOLDERS = 64
_LONGEST_ARGUMENT, _MOST_PASSED = 128 * 1024, 2 * 1024 * 1024
"""Linux's limits: on one argument or variable, and on all of them."""


def search_path(shell: Shell) -> list[str]:
    path = shell.variables.get("PATH")
    return (DEFAULT_PATH if path is None else path[:4096]).split(":")[:_MOST_FOLDERS]


def path_of(shell: Shell, name: str) -> str | None:
    return which(shell.process.files, {"PATH": ":".join(search_path(shell))}, name)


def prepare(shell: Shell, argv: Sequence[str]) -> tuple[Program, dict[str, str]]:
    """The program that a command names, and the environment to start it with."""
    name, process, environment = argv[0], shell.process, shell.variables.environment()
    try:
        program = find_program(process.namespace, process.files, {"PATH": ":".join(search_path(shell))}, name)
    except PermissionError as error:
        raise CommandError(f"{name}: {error.strerror}", 126) from None
    except OSError as error:
        reason = "not found" if not shell.is_bash else error.strerror if "/" in name else "command not found"
        raise CommandError(f"{name}: {reason}", 127) from None
    sizes = list(map(len, (*argv, *environment, *environment.values())))
    if max(sizes) >= _LONGEST_ARGUMENT or sum(sizes) + 9 * (len(argv) + len(environment)) > _MOST_PASSED:
        raise CommandError(f"{name}: Argument list too long", 126)
    return program, environment


def become(shell: Shell, argv: Sequence[str]) -> Exec:
    program, shell.process.env = prepare(shell, argv)
    return Exec(program, argv)


async def exec_(shell: Shell, arguments: Sequence[str]) -> int:
    if not (argv := parse_flags(arguments, "")[1]):
        return 0
    try:
        raise become(shell, argv)
    except CommandError as error:
        raise ShellError(f"exec: {error}", error.exit_code) from None


async def hash_(shell: Shell, arguments: Sequence[str]) -> int:
    """Nothing is remembered, so this only checks that the programs exist."""
    for name in parse_flags(arguments, "r")[1]:
        await shell.work()
        if not path_of(shell, name):
            raise CommandError(f"{name}: not found")
    return 0


def alias_line(shell: Shell, name: str, prefix: str) -> str:
    return f"{prefix}{name}={quote(shell.aliases[name], always=True)}"


def _alias_size(name: str, meaning: str) -> int:
    return len(name) + len(meaning) + OVERHEAD


async def alias(shell: Shell, arguments: Sequence[str]) -> int:
    for argument in arguments or sorted(shell.aliases):
        name, equals, meaning = argument.partition("=")
        if equals:
            old = _alias_size(name, shell.aliases[name]) if name in shell.aliases else 0
            shell.variables.reserve(_alias_size(name, meaning) - old)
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
        shell.variables.reserve(-_alias_size(name, shell.aliases.pop(name)))
    return 0


async def history(shell: Shell, arguments: Sequence[str]) -> int:
    if parse_flags(arguments, "c")[0]:
        shell.history.clear()
    await shell.process.write("".join(f"{number:5}  {line}\n" for number, line in enumerate(shell.history, 1)))
    return 0
