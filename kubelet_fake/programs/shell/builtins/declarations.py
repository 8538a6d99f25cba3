"""Builtins that make, mark and remove variables."""

import re
from collections.abc import Sequence

from ...options import CommandError
from ..arithmetic import calculate
from ..assignment import store
from ..escapes import quote
from ..state import Shell
from ..syntax import NAME
from ..variables import Variable
from .options import parse_flags


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise CommandError(f"{name}: bad variable name")
    return name


async def local(shell: Shell, arguments: Sequence[str]) -> int:
    if not shell.variables.scopes:
        raise CommandError("not in a function")
    return await declare(shell, arguments)


async def declare(shell: Shell, arguments: Sequence[str], implied: str = "") -> int:
    """`export` and `readonly` are this with `implied` flags."""
    given, operands = parse_flags(arguments, "aAfFgiprx" + "n" * ("x" in implied))
    flags = {*given, *implied}
    if flags >= {"f", "x"}:
        raise CommandError("minik8s does not simulate exporting functions")
    if flags & {"f", "F"}:
        return int(not all(name in shell.functions for name in operands))
    if not operands or "p" in flags:
        await _list(shell, operands, flags)
        return 0
    for operand in operands:
        _declare(shell, operand, flags)
        await shell.work()
    return 0


def _declare(shell: Shell, operand: str, flags: set[str]) -> None:
    target, equals, value = operand.partition("=")
    name, variables = checked_name(target.removesuffix("+") if equals else target), shell.variables
    if variables.scopes and "g" not in flags and name not in variables.scopes[-1]:
        outer = variables.writable(name)
        variables.shadow(name, variables.scopes[-1])
        variables.put(name, Variable(exported=outer.exported) if shell.is_bash else outer)
    old = variables[name]
    variables.put(
        name,
        old._replace(
            value={} if flags & {"a", "A"} and old.value is None else old.value,
            exported=(old.exported or "x" in flags) and "n" not in flags,
            associative=old.associative or "A" in flags,
            integer=old.integer or "i" in flags,
        ),
    )
    if equals:
        store(shell, name, value, appends=target != name)
    if "r" in flags:
        variables.put(name, variables[name]._replace(read_only=True))


async def _list(shell: Shell, names: Sequence[str], flags: set[str]) -> None:
    for name in names or sorted(shell.variables.table):
        variable = shell.variables[name]
        if ("x" in flags and not variable.exported) or ("r" in flags and not variable.read_only):
            continue
        marks = "r" * variable.read_only + "x" * variable.exported
        command = f"declare -{marks or '-'}" if shell.is_bash else "readonly" if "r" in flags else "export"
        await shell.process.write(f"{command} {setting(shell, name)}\n")


def setting(shell: Shell, name: str) -> str:
    """An assignment that would give the variable its value again."""
    value = shell.variables[name].value
    if value is None or isinstance(value, str):
        return name if value is None else f"{name}={quote(value, always=True)}"
    return f"{name}=({' '.join(f'[{quote(key)}]={quote(element)}' for key, element in value.items())})"


async def unset(shell: Shell, arguments: Sequence[str]) -> int:
    (flags, operands), variables = parse_flags(arguments, "fv"), shell.variables
    for operand in operands:
        name, bracket, subscript = operand.removesuffix("]").partition("[")
        if "f" in flags:
            if function := shell.functions.pop(operand, None):
                variables.reserve(-32 * len(function.text))
        elif bracket:
            gone = variables.key(checked_name(name), subscript, lambda text: calculate(shell, text))
            variables.assign(name, {key: value for key, value in variables.elements(name).items() if key != gone})
        else:
            variables.writable(checked_name(name))
            variables.put(name, None)
        await shell.work()
    return 0
