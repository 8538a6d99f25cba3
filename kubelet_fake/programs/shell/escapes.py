"""Backslash escapes, as `echo -e`, `printf` and `$'...'` read them; and quoting, which is their reverse."""

import re

from ..command import decoded, encoded
from .errors import ShellError

_MOST_BACKSLASHES = 256 * 1024
_LETTERS = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
_REST = r"|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|(.))"
_IN_FORMAT = re.compile(r"\\(?:([0-7]{1,3})" + _REST, re.DOTALL)
_IN_ECHO = re.compile(r"\\(?:(0?[0-7]{1,3})" + _REST, re.DOTALL)


def _character(match: re.Match[str], also: str = "") -> str:
    octal, hexadecimal, code_point, letter = match.groups()
    if code_point:
        return decoded(chr(int(code_point, 16)).encode(errors="replace"))
    if letter:
        return letter if letter in also else _LETTERS.get(letter, match[0])
    return decoded(bytes([int(octal, 8) & 255 if octal else int(hexadecimal, 16)]))


def _checked(text: str) -> str:
    if text.count("\\") > _MOST_BACKSLASHES:
        raise ShellError("too many backslash escapes")
    return text


def unescape(text: str, also: str = "") -> str:
    """`also` lists more characters that lose their backslash."""
    return decoded(encoded(_IN_FORMAT.sub(lambda match: _character(match, also), _checked(text))))


def unescape_echo(text: str) -> tuple[str, bool]:
    r"""Also tells whether `\c` cut the output short."""
    cut = next((match.start() for match in _IN_ECHO.finditer(_checked(text)) if match[0] == r"\c"), None)
    return _IN_ECHO.sub(_character, text[:cut]), cut is not None


def quote(text: str, *, always: bool = False) -> str:
    if not always and re.fullmatch(r"[\w@%+=:,./-]+|\[|]", text):
        return text
    return "'" + text.replace("'", "'\\''") + "'"
