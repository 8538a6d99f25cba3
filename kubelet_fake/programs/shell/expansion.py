"""Makes words into text: tildes, parameters, commands and arithmetic, and then fields."""

import re
from collections.abc import Iterable, Sequence

from ...system.cpu import COMMAND
from ..command import small_text
from . import braces, fields, patterns
from .arithmetic import calculate
from .errors import ShellError
from .fields import Origin, Piece
from .state import Shell
from .substitution import output_of, pipe_to
from .syntax import NAME, Arithmetic, Literal, Parameter, Part, ProcessSubstitution, Substitution, Tilde, Word
from .variables import size_of_words

Value = str | list[str] | None
_MOST_REPLACEMENTS = 100_000


async def expand_fields(shell: Shell, words: Iterable[Word]) -> list[str]:
    """As for a command's arguments."""
    result: list[str] = []
    size = 0
    for word in words:
        if word.is_plain:
            result.append(word.text)
            continue
        for parts in braces.alternatives(word.parts) if shell.is_bash and "{" in word.text else (word.parts,):
            size += 1
            for field in fields.split(await _pieces(shell, parts), shell.separators):
                names = await fields.pathnames(shell, field)
                result += names
                size += size_of_words(names)
                shell.variables.require(size)
                await shell.work(COMMAND / 50)
            await shell.work(COMMAND / 50 * len(parts))
    return result


async def expand_text(shell: Shell, word: Word | None) -> str:
    """As for an assignment: one string, whatever is in it."""
    if word is None or word.is_plain:
        return word.text if word else ""
    return "".join([piece.text for piece in await _pieces(shell, word.parts)])


async def expand_pattern(shell: Shell, word: Word | None) -> str:
    return fields.as_pattern(await _pieces(shell, word.parts if word else ()))


async def expand_regular_expression(shell: Shell, word: Word) -> str:
    pieces = await _pieces(shell, word.parts)
    return "".join(re.escape(text) if origin is Origin.QUOTED else text for text, origin in pieces)


async def expand_number(shell: Shell, word: Word | None) -> int:
    return calculate(shell, await expand_text(shell, word))


async def expand_key(shell: Shell, name: str, subscript: Word) -> str:
    return shell.variables.key(name, await expand_text(shell, subscript), lambda text: calculate(shell, text))


async def _pieces(shell: Shell, parts: Sequence[Part]) -> list[Piece]:
    pieces: list[Piece] = []
    size = 0
    for part in parts:
        match part:
            case Literal():
                pieces.append(Piece(part.text, Origin.QUOTED if part.quoted else Origin.WRITTEN))
                continue
            case Parameter():
                more = await _parameter(shell, part)
            case Substitution():
                more = [_result(await output_of(shell, part.body), part.quoted)]
            case Arithmetic():
                more = [_result(str(await expand_number(shell, part.expression)), part.quoted)]
            case Tilde():
                more = [Piece(_home(shell, part.user), Origin.QUOTED)]
            case ProcessSubstitution():
                more = [Piece(pipe_to(shell, part.body, part.direction), Origin.QUOTED)]
        pieces += more
        growth = sum([len(piece.text) + 16 for piece in more])
        shell.variables.require(size := size + growth)
        shell.effort += growth + 64 * len(more)
        if shell.effort > 65536:
            await shell.work(0)
    return pieces


def _result(text: str, quoted: bool) -> Piece:
    return Piece(text, Origin.QUOTED if quoted else Origin.EXPANDED)


def _home(shell: Shell, user: str) -> str:
    if not user:
        return "~" if (home := shell.variables.get("HOME")) is None else home
    accounts = [line.split(":") for line in small_text(shell.process.files, "/etc/passwd").splitlines()]
    return next((account[5] for account in accounts if account[0] == user and len(account) > 5), f"~{user}")


async def _parameter(shell: Shell, part: Parameter) -> list[Piece]:
    value, condition = await _look_up(shell, part), part.operator.removeprefix(":")
    if condition in ("-", "+", "=", "?"):
        is_set = value not in (None, []) and (part.operator[0] != ":" or value not in ("", [""]))
        if condition == ("+" if is_set else "-"):
            pieces = await _pieces(shell, part.operand.parts if part.operand else ())
            pieces = [_result(piece.text, False) if piece.origin is Origin.WRITTEN else piece for piece in pieces]
            return pieces or [_result("", part.quoted)]
        if not is_set:
            value = await _when_missing(shell, part, condition)
    elif value is None and "nounset" in shell.options:
        raise ShellError(f"{part.name}: {'unbound variable' if shell.is_bash else 'parameter not set'}")
    elif part.prefix == "#":
        value = str(len(value or ""))
    elif part.operator:
        value = await _transformed(shell, part, value or ([] if isinstance(value, list) else ""))
    if not isinstance(value, list):
        return [_result(value or "", part.quoted)]
    joint = shell.separators[:1] if (part.subscript.text if part.subscript else part.name) == "*" else None
    if part.quoted and joint is not None:
        return [Piece(joint.join(value), Origin.QUOTED)]
    boundary = Piece(" " if joint is None else joint, Origin.BOUNDARY)
    return [piece for item in value for piece in (boundary, _result(item, part.quoted))][1:]


async def _look_up(shell: Shell, part: Parameter) -> Value:
    name, variables = part.name, shell.variables
    if not name:
        raise ShellError("bad substitution")
    if name in ("@", "*"):
        return list(shell.arguments)
    if name == "PIPESTATUS" and shell.is_bash:
        variables.assign(name, {str(index): str(code) for index, code in enumerate(shell.statuses or [shell.status])})
    if part.subscript and part.subscript.text in ("@", "*"):
        keys, elements = variables.keys(name), variables.elements(name)
        shell.effort += 64 * len(keys)
        return keys if part.prefix == "!" else [elements[key] for key in keys]
    if part.subscript:
        key = await expand_key(shell, name, part.subscript)
        value = variables.elements(name).get(key)
    else:
        value = shell.parameter(name)
    if part.prefix == "!":
        return shell.parameter(value) if value and re.fullmatch(f"{NAME}|[0-9]{{1,9}}", value) else None
    return value


async def _when_missing(shell: Shell, part: Parameter, condition: str) -> str:
    if condition == "+":
        return ""
    text = await expand_text(shell, part.operand)
    if condition == "?":
        raise ShellError(f"{part.name}: {text or 'parameter not set' + ' or null' * (part.operator == ':?')}")
    if not re.fullmatch(NAME, part.name):
        raise ShellError(f"{part.name}: bad variable name")
    shell.variables.assign(part.name, text)
    return text


async def _transformed(shell: Shell, part: Parameter, value: str | list[str]) -> Value:
    if part.operator == ":":
        value = [shell.name, *value] if part.name in ("@", "*") else value
        start = await expand_number(shell, part.operand)
        start += len(value) * (start < 0)
        length = await expand_number(shell, part.second) if part.second else len(value)
        return value[start : start + length if length >= 0 else length] if start >= 0 else value[:0]
    pattern, replacement = await expand_pattern(shell, part.operand), await expand_text(shell, part.second)
    edited, size = [], 0
    for item in [value] if isinstance(value, str) else value:
        kept = _edit(part.operator, item, pattern)
        shell.variables.require(size := size + len(item) + len(replacement) * len(kept))
        edited.append(replacement.join(kept))
        shell.effort += len(item) * (1 + len(pattern) // 8) + 256 * len(kept)
        await shell.work(0)
    return edited[0] if isinstance(value, str) else edited


def _edit(operator: str, text: str, pattern: str) -> list[str]:
    """What remains of the text, around the places for a replacement."""
    if operator in ("/", "//"):
        return patterns.split(pattern, text, 1 if operator == "/" else _MOST_REPLACEMENTS)
    if operator[-1] == "#":
        end = patterns.prefix_end(pattern, text, longest=len(operator) == 2)
        return [text] if end is None else ["", text[end:]]
    if operator[-1] == "%":
        start = patterns.suffix_start(pattern, text, longest=len(operator) == 2)
        return [text] if start is None else [text[:start], ""]
    count = 1 if len(operator) == 1 else len(text)
    return [(text[:count].upper() if operator[0] == "^" else text[:count].lower()) + text[count:]]
