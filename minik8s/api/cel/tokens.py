"""Splits an expression into tokens, and reads its literals."""

import codecs
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .values import Uint

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*)
      | (?P<string>[bB]?(?: [rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"\n]*"|'[^'\n]*')
          | "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3} | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'))
      | (?P<double>\d*\.\d+(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+)
      | (?P<int>(?:0x[\da-fA-F]+|\d+)[uU]?)
      | (?P<symbol>[=!<>]=|&&|\|\||[-+*/%<>!?:.,()\[\]{}]|in\b)
      | (?P<constant>(?:true|false|null)\b)
      | (?P<name>\w+)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_ESCAPE = r"""\\(?:[abfnrtv\\'"`?]|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-3][0-7]{2}|(?P<unknown>))"""
_CONSTANTS = {"true": True, "false": False, "null": None}


class CompileError(ValueError):
    def __init__(self, at: int, problem: str) -> None:
        super().__init__(problem)
        self.at = at

    def located(self, source: str) -> str:
        """The problem, with a caret under its place."""
        before = source[: self.at].split("\n")
        number, column = len(before), len(before[-1])
        line = source.split("\n")[number - 1]
        return f"ERROR: <input>:{number}:{column + 1}: {self}\n | {line}\n | {'.' * column}^"


class Token(NamedTuple):
    kind: str
    text: str
    at: int


def tokens(source: str) -> Iterator[Token]:
    at = 0
    while at < len(source):
        if not (match := _TOKEN.match(source, at)):
            raise CompileError(at, f"Syntax error: token recognition error at: '{source[at]}'")
        if match.lastgroup != "space":
            yield Token(str(match.lastgroup), match[0], at)
        at = match.end()
    yield Token("end", "<EOF>", at)


def literal_value(token: Token) -> Any:
    try:
        if token.kind == "string":
            return _string(token.text)
        if token.kind == "int":
            return _integer(token.text)
    except ValueError:
        raise CompileError(token.at, f"invalid {token.kind} literal") from None
    return float(token.text) if token.kind == "double" else _CONSTANTS[token.text]


def _integer(text: str) -> int:
    digits = text.rstrip("uU")
    number = int(digits, 16 if "x" in digits else 10)
    if not (-(2**63) <= number < 2**63 if digits == text else 0 <= number < 2**64):
        raise ValueError(text)
    return number if digits == text else Uint(number)


def _string(text: str) -> str | bytes:
    quoted = text.lstrip("bBrR")
    prefix, quotes = text.removesuffix(quoted).lower(), 3 if quoted.startswith(('"""', "'''")) else 1
    content = quoted[quotes:-quotes]
    if "b" in prefix:  # one character per byte, which is also what an escape gives
        content = content.encode().decode("latin-1")
    if "r" not in prefix:
        content = re.sub(_ESCAPE, _unescaped, content)
    return content.encode("latin-1") if "b" in prefix else content.encode().decode()  # which refuses surrogates


def _unescaped(escape: re.Match[str]) -> str:
    if escape["unknown"] is not None:
        raise ValueError(escape[0])
    return escape[0][1] if escape[0][1] in "`?" else codecs.decode(escape[0].replace("X", "x"), "unicode_escape")
