"""`echo` and `printf`."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from ....system.streams import CHUNK
from ...options import CommandError
from ..escapes import quote, unescape, unescape_echo
from ..state import Shell
from ..syntax import Dialect
from .declarations import checked_name

_WIDEST = 1024 * 1024
_DIRECTIVE = re.compile(r"%([-+ #0']*+)(\*|[0-9]{0,9})(?:\.(\*|[0-9]{0,9}))?[hlL]{0,2}(.?)|[^%]+", re.DOTALL)
_INTEGER = re.compile(r"\s*+([-+]?)(?:0[xX]([0-9a-fA-F]{1,16})|0([0-7]{0,22})|([0-9]{1,19}))")


async def echo(shell: Shell, arguments: Sequence[str]) -> int:
    is_dash, flags, words = shell.dialect is Dialect.DASH, "", deque(arguments)
    if is_dash and words and words[0] == "-n":
        flags = words.popleft()
    while not is_dash and words and re.fullmatch("-[neE]+", words[0]):
        flags += words.popleft()
    text = " ".join(words) + ("" if "n" in flags else "\n")
    if "\\" in text and (is_dash or flags.rfind("e") > flags.rfind("E")):
        shell.effort += 256 * text.count("\\")
        text = unescape_echo(text)[0]
    await shell.process.write(text)
    return 0


async def printf(shell: Shell, arguments: Sequence[str]) -> int:
    name = None
    if shell.is_bash and len(arguments) > 1 and arguments[0] == "-v":
        name, arguments = checked_name(arguments[1]), arguments[2:]
    if not (arguments := arguments[1:] if arguments and arguments[0] == "--" else arguments):
        raise CommandError("usage: printf format [argument...]", 2)
    formatter, output = _Formatter(arguments[1:]), ""
    for text in formatter.format(arguments[0]):
        output += text
        shell.variables.require(len(output))
        shell.effort += 256
        await shell.work(0)
        if len(output) >= CHUNK and not name:
            await shell.process.write(output)
            output = ""
    if name:
        shell.variables.assign(name, output)
    elif output:
        await shell.process.write(output)
    if formatter.problem:
        raise CommandError(formatter.problem)
    return 0


class _Formatter:
    def __init__(self, values: Sequence[str]) -> None:
        self._values, self._is_cut, self.problem = deque(values), False, ""

    def format(self, template: str) -> Iterator[str]:
        """The template is used again until the values run out."""
        while True:
            before = len(self._values)
            for directive in _DIRECTIVE.finditer(template):
                yield self._convert(directive) if directive[0][0] == "%" else unescape(directive[0], also='"')
                if self._is_cut:
                    return
            if len(self._values) in (0, before):
                return

    def _convert(self, directive: re.Match[str]) -> str:
        flags, letter = directive[1].replace("'", ""), directive[4]
        if letter == "%":
            return "%"
        width, precision = (
            None if text is None else self._integer() if text == "*" else int(text or 0)
            for text in directive.group(2, 3)
        )
        if not letter or letter not in "sbqcdiuoxXeEfFgG" or max(abs(width or 0), precision or 0) > _WIDEST:
            self.problem, self._is_cut = f"{directive[0]}: invalid format", True
            return ""
        form = f"%{flags}{width or ''}" + ("" if precision is None or precision < 0 else f".{precision}")
        if letter in "sbqc":
            return f"{form}s" % self._text(letter)
        if letter in "eEfFgG":
            return (form + letter) % self._real()
        number = self._integer()
        text = (form + letter) % (number if letter in "di" else number % (1 << 64))
        return text.replace("0o", "0")

    def _next(self) -> str:
        return self._values.popleft() if self._values else ""

    def _text(self, letter: str) -> str:
        text = self._next()
        if letter == "b":
            text, self._is_cut = unescape_echo(text)
        return text[:1] if letter == "c" else quote(text) if letter == "q" else text

    def _integer(self) -> int:
        text = self._next()
        if text[:1] in "'\"":
            return ord(text[1:2] or "\0")
        if not (found := _INTEGER.fullmatch(text)):
            self.problem = f"invalid number '{text}'"
            return 0
        sign, hexadecimal, octal, decimal = found.groups()
        return int(sign + (hexadecimal or octal or decimal or "0"), 16 if hexadecimal else 8 if octal else 10)

    def _real(self) -> float:
        text = self._next()
        try:
            return float(text or 0)
        except ValueError:
            self.problem = f"invalid number '{text}'"
            return 0
