"""`test`, `[` and `[[`."""

import operator
import re
from collections.abc import Callable, Sequence

from ...system.files import EXECUTE, READ, WRITE, User
from ...system.inodes import Device, Directory, File, Inode, Link
from ..command import decoded, encoded
from ..options import CommandError
from ..text.regex import Regex
from . import patterns
from .arithmetic import calculate
from .expansion import expand_pattern, expand_regular_expression, expand_text
from .state import Shell
from .syntax import BINARY_TESTS, UNARY_TESTS, Comparison, Dialect

_MOST_ARGUMENTS = 200
_OF_FILES: dict[str, Callable[[Inode, User], object]] = {
    "-e": lambda inode, _: True,
    "-f": lambda inode, _: isinstance(inode, File),
    "-d": lambda inode, _: isinstance(inode, Directory),
    "-c": lambda inode, _: isinstance(inode, Device),
    "-h": lambda inode, _: isinstance(inode, Link),
    "-L": lambda inode, _: isinstance(inode, Link),
    "-s": lambda inode, _: inode.data or inode.program if isinstance(inode, File) else isinstance(inode, Directory),
    "-r": lambda inode, user: user.may(READ, inode),
    "-w": lambda inode, user: user.may(WRITE, inode),
    "-x": lambda inode, user: user.may(EXECUTE, inode),
    "-O": lambda inode, user: inode.uid == user.uid,
    "-G": lambda inode, user: inode.gid == user.gid,
    "-u": lambda inode, _: inode.mode & 0o4000,
    "-g": lambda inode, _: inode.mode & 0o2000,
    "-k": lambda inode, _: inode.mode & 0o1000,
}
_OF_TEXTS = {"=": operator.eq, "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_OF_NUMBERS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def integer(shell: Shell, text: str) -> int:
    if re.fullmatch(r"\s*+[-+]?[0-9]{1,19}\s*", text):
        return int(text)
    if shell.dialect is Dialect.DASH:
        raise CommandError(f"Illegal number: {text}", 2)
    raise CommandError(f"{text}: {'integer expression expected' if shell.is_bash else 'bad number'}", 2)


def _unary(shell: Shell, test: str, operand: str) -> bool:
    files = shell.process.files
    if test in ("-n", "-z"):
        return bool(operand) == (test == "-n")
    if test == "-v":
        return shell.variables[operand].value is not None
    if test == "-t":
        return any(str(fd) == operand and stream.is_terminal for fd, stream in shell.process.fds.items())
    inode = files.find(operand, follow=test not in ("-h", "-L"))
    if inode and test == "-w" and files.locate(operand).read_only and not isinstance(inode, Device):
        return False
    return bool(inode and test in _OF_FILES and _OF_FILES[test](inode, files.user))


def _binary(shell: Shell, left: str, test: str, right: str, number: Callable[[Shell, str], int] = integer) -> bool:
    if test in _OF_TEXTS:
        return bool(_OF_TEXTS[test](left, right))
    if test in _OF_NUMBERS:
        return bool(_OF_NUMBERS[test](number(shell, left), number(shell, right)))
    first, second = map(shell.process.files.find, (right, left) if test == "-ot" else (left, right))
    return first is not None and (first is second if test == "-ef" else not second or first.mtime > second.mtime)


async def test(shell: Shell, arguments: Sequence[str]) -> int:
    if len(arguments) > _MOST_ARGUMENTS:
        raise CommandError("too many arguments", 2)
    return int(not _holds(shell, list(arguments)))


async def bracket(shell: Shell, arguments: Sequence[str]) -> int:
    if not arguments or arguments[-1] != "]":
        raise CommandError("missing ]", 2)
    return await test(shell, arguments[:-1])


def _holds(shell: Shell, words: list[str]) -> bool:
    """Short forms go by their length, as POSIX has it, so that an operand may look like an operator."""
    match words:
        case [] | [_]:
            return any(words)
        case [left, name, right] if name in BINARY_TESTS:
            return _binary(shell, left, name, right)
        case [name, operand] if name in UNARY_TESTS:
            return _unary(shell, name, operand)
        case [left, "-a" | "-o" as name, right]:
            return bool(left and right if name == "-a" else left or right)
        case ["!", *rest] if len(rest) <= 3:
            return not _holds(shell, rest)
    for name, combine in (("-o", any), ("-a", all)):
        if (at := _outside_parentheses(words, name)) is not None:
            return combine([_holds(shell, words[:at]), _holds(shell, words[at + 1 :])])
    match words:
        case ["!", *rest]:
            return not _holds(shell, rest)
        case ["(", *inner, ")"]:
            return _holds(shell, inner)
    if shell.is_bash:
        raise CommandError(f"{words[0]}: unary operator expected" if len(words) == 2 else "too many arguments", 2)
    is_dash = shell.dialect is Dialect.DASH
    raise CommandError(f"{words[0]}: unexpected operator" if is_dash else f"{words[1]}: unknown operand", 2)


def _outside_parentheses(words: list[str], name: str) -> int | None:
    depth = 0
    for at, word in enumerate(words[:-1]):
        depth += (word == "(") - (word == ")")
        if word == name and depth == 0 and at and words[at - 1] not in BINARY_TESTS:
            return at
    return None


async def run_comparison(shell: Shell, command: Comparison, last: bool) -> int:
    name, left = command.operator, await expand_text(shell, command.operands[0])
    await shell.work()
    match command.operands:
        case [_, right] if name in ("=", "==", "!="):
            holds = patterns.matches(await expand_pattern(shell, right), left) == (name != "!=")
        case [_, right] if name == "=~":
            return await _search(shell, await expand_regular_expression(shell, right), left)
        case [_, right]:
            holds = _binary(shell, left, name, await expand_text(shell, right), calculate)
        case _:
            holds = _unary(shell, name, left)
    return int(not holds)


async def _search(shell: Shell, expression: str, text: str) -> int:
    try:
        regex = Regex(encoded(expression), extended=True)
        found = await regex.search(shell.process, encoded(text))
    except CommandError as error:
        await shell.complain(str(error))
        return 2
    groups = {str(number): decoded(found.group(number) or b"") for number in range(regex.groups + 1)} if found else {}
    shell.variables.assign("BASH_REMATCH", groups)
    return int(not found)
