"""The commands that the shell runs by itself. Each takes the shell and its arguments."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from ...options import CommandError
from .. import conditions
from ..parser import KEYWORDS
from ..state import Shell
from ..syntax import Dialect
from . import commands, declarations, flow, printing, processes, reading, settings
from .options import parse_flags

Builtin = Callable[[Shell, Sequence[str]], Awaitable[int]]

SPECIAL = frozenset(
    (".", "break", "continue", "exit", "export", "local", "readonly", "return", "set", "shift", "unset")
)
"""A wrong use of these ends a script, except in bash."""
_ONLY_IN_BASH = ("builtin", "declare", "disown", "mapfile", "readarray", "shopt", "typeset")
_LACKING = {
    Dialect.BASH: (),
    Dialect.BUSYBOX: _ONLY_IN_BASH,
    Dialect.DASH: (*_ONLY_IN_BASH, "source", "let", "history"),
}
_NOT_SIMULATED = ("bg", "times")
_NOT_SIMULATED_IN_BASH = ("bind", "caller", "compgen", "complete", "dirs", "enable", "fc", "help", "popd", "pushd")


async def _not_simulated(shell: Shell, arguments: Sequence[str]) -> int:
    raise CommandError("the real shell has this builtin, but minik8s does not simulate it", 126)


def builtin_named(shell: Shell, name: str) -> Builtin | None:
    if name in _NOT_SIMULATED or (shell.is_bash and name in _NOT_SIMULATED_IN_BASH):
        return _not_simulated
    return None if name in _LACKING[shell.dialect] else BUILTINS.get(name)


def _meaning(shell: Shell, name: str) -> tuple[str, str, str] | None:
    """Its kind, how `type` describes it, and what `command -v` prints."""
    if name in shell.aliases:
        return "alias", f"an alias for {shell.aliases[name]}", commands.alias_line(shell, name, "alias ")
    if name in KEYWORDS:
        return "keyword", "a shell keyword", name
    if name in shell.functions:
        return "function", "a shell function" if shell.dialect is Dialect.DASH else "a function", name
    if builtin_named(shell, name):
        return "builtin", "a shell builtin", name
    return ("file", path, path) if (path := commands.path_of(shell, name)) else None


async def _type(shell: Shell, arguments: Sequence[str]) -> int:
    (flags, names), status = parse_flags(arguments, "atpPv"), 0
    for name in names:
        await shell.work()
        if meaning := _meaning(shell, name):
            kind, description, short = meaning
            answer = short if flags.keys() & {"v", "p", "P"} else f"{name} is {description}"
            await shell.process.write(f"{kind if 't' in flags else answer}\n")
        else:
            status = 1 if shell.is_bash else 127
            if not flags:
                await shell.process.write(f"{name}: not found\n", 2 if shell.is_bash else 1)
    return status


async def _command(shell: Shell, arguments: Sequence[str]) -> int:
    flags, argv = parse_flags(arguments, "pvV")
    if "v" in flags or "V" in flags:
        return await _type(shell, ["-v" if "v" in flags else "--", *argv])
    if argv[:32].count("command") + argv[:32].count("builtin") > 8:
        raise CommandError("nested too deeply")
    return await shell.invoke(argv) if argv else 0


BUILTINS: dict[str, Builtin] = {
    ":": flow.true,
    "true": flow.true,
    "false": flow.false,
    "break": partial(flow.leave_loop, resumes=False),
    "continue": partial(flow.leave_loop, resumes=True),
    "exit": flow.exit_,
    "return": flow.return_,
    "eval": flow.eval_,
    ".": flow.source,
    "source": flow.source,
    "let": flow.let,
    "test": conditions.test,
    "[": conditions.bracket,
    "echo": printing.echo,
    "printf": printing.printf,
    "read": reading.read,
    "mapfile": reading.mapfile,
    "readarray": reading.mapfile,
    "getopts": reading.getopts,
    "export": partial(declarations.declare, implied="xg"),
    "readonly": partial(declarations.declare, implied="rg"),
    "local": declarations.local,
    "declare": declarations.declare,
    "typeset": declarations.declare,
    "unset": declarations.unset,
    "set": settings.set_,
    "shopt": settings.shopt,
    "shift": settings.shift,
    "cd": settings.cd,
    "pwd": settings.pwd,
    "umask": settings.umask,
    "ulimit": settings.ulimit,
    "trap": processes.trap,
    "kill": processes.kill,
    "wait": processes.wait,
    "jobs": processes.jobs,
    "fg": processes.fg,
    "disown": processes.disown,
    "exec": commands.exec_,
    "alias": commands.alias,
    "unalias": commands.unalias,
    "history": commands.history,
    "hash": commands.hash_,
    "command": _command,
    "builtin": _command,
    "type": _type,
}
