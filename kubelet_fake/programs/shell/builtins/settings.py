"""Builtins that change the shell's options, arguments and place."""

import posixpath
import re
from collections.abc import Sequence

from ....system.process import MOST_PROCESSES
from ...options import CommandError
from ..conditions import integer
from ..state import OPTIONS, Shell
from ..syntax import Dialect
from .declarations import setting
from .options import parse_flags

_LONG_OPTIONS = (*OPTIONS.values(), "pipefail", "emacs", "posix")
_SHOPTS = ("nullglob", "dotglob", "expand_aliases", "checkwinsize", "histappend")
_LIMITS = {"n": 1048576, "u": MOST_PROCESSES, "s": 8192}


def _switch(shell: Shell, option: str, *, on: bool) -> None:
    shell.options = shell.options | {option} if on else shell.options - {option}
    shell.variables.exports_all = "allexport" in shell.options


def apply_options(shell: Shell, arguments: Sequence[str], others: str = "") -> tuple[list[str], set[str]]:
    """Returns the operands, and those of the `others` among the letters."""
    rest, seen = list(reversed(arguments)), set()
    while rest and rest[-1].startswith(("-", "+")) and (word := rest.pop()) not in ("-", "--"):
        for letter in word[1:64]:
            if letter in others:
                seen.add(letter)
                continue
            name = rest.pop() if letter == "o" and rest else None
            if (option := name or OPTIONS.get(letter, "")) not in _LONG_OPTIONS:
                illegal = "Illegal" if shell.dialect is Dialect.DASH else "illegal"
                raise CommandError(f"{illegal} option {word[0]}{letter} {name or ''}".rstrip(), 2)
            _switch(shell, option, on=word[0] == "-")
    return rest[::-1], seen


async def set_(shell: Shell, arguments: Sequence[str]) -> int:
    if not arguments:
        for name in sorted(shell.variables.table):
            await shell.process.write(f"{setting(shell, name)}\n")
    elif list(arguments) in (["-o"], ["+o"]):
        for name in _LONG_OPTIONS:
            is_on = name in shell.options
            line = f"{name:16}{'on' if is_on else 'off'}" if arguments[0] == "-o" else f"set {'+-'[is_on]}o {name}"
            await shell.process.write(f"{line}\n")
    elif (operands := apply_options(shell, arguments)[0]) or "--" in arguments:
        shell.arguments = operands
    return 0


async def shopt(shell: Shell, arguments: Sequence[str]) -> int:
    flags, names = parse_flags(arguments, "suq")
    for name in names:
        if name not in _SHOPTS:
            raise CommandError(f"{name}: minik8s does not simulate this option")
        if "s" in flags or "u" in flags:
            _switch(shell, name, on="s" in flags)
    return int("u" not in flags and not shell.options.issuperset(names))


async def shift(shell: Shell, arguments: Sequence[str]) -> int:
    if not 0 <= (count := integer(shell, arguments[0]) if arguments else 1) <= len(shell.arguments):
        if shell.dialect is Dialect.DASH:
            raise CommandError("can't shift that many")
        return 1
    shell.arguments = shell.arguments[count:]
    return 0


def working_directory(shell: Shell) -> str:
    """By the way that led there, links included, if that still leads there."""
    files, logical = shell.process.files, shell.variables.get("PWD") or ""
    return logical if logical.startswith("/") and files.find(logical) is files.find(files.cwd) else files.cwd


async def cd(shell: Shell, arguments: Sequence[str]) -> int:
    (flags, operands), files, old = parse_flags(arguments, "LP"), shell.process.files, working_directory(shell)
    target = operands[0] if operands else shell.variables.get("HOME") or "."
    target = shell.variables.get("OLDPWD") or "." if target == "-" else target
    path = posixpath.join(old, target)
    path = path if "P" in flags else "/" + posixpath.normpath(path).lstrip("/")
    try:
        files.change_directory(path)
    except OSError as error:
        if shell.is_bash:
            raise CommandError(f"{target}: {error.strerror}") from None
        reason = "" if shell.dialect is Dialect.DASH else f": {error.strerror}"
        raise CommandError(f"can't cd to {target}{reason}", 2) from None
    shell.variables.assign("OLDPWD", old)
    shell.variables.assign("PWD", files.cwd if "P" in flags else path)
    return await pwd(shell, ()) if operands == ["-"] else 0


async def pwd(shell: Shell, arguments: Sequence[str]) -> int:
    is_physical = "P" in parse_flags(arguments, "LP")[0]
    await shell.process.write(f"{shell.process.files.cwd if is_physical else working_directory(shell)}\n")
    return 0


async def umask(shell: Shell, arguments: Sequence[str]) -> int:
    if not arguments:
        await shell.process.write(f"{shell.process.files.umask:04o}\n")
    elif re.fullmatch("[0-7]{1,4}", arguments[0]):
        shell.process.files.umask = int(arguments[0], 8) & 0o777
    else:
        raise CommandError(f"{arguments[0]}: minik8s takes only an octal mask", 2)
    return 0


async def ulimit(shell: Shell, arguments: Sequence[str]) -> int:
    """Setting a limit succeeds, since start-up scripts do it, but changes nothing."""
    flags, operands = parse_flags(arguments, "HScdflmnstuv")
    if not operands:
        await shell.process.write(f"{next((_LIMITS[flag] for flag in flags if flag in _LIMITS), 'unlimited')}\n")
    return 0
