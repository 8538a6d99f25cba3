"""`$(( ... ))`: C's operators on 64-bit integers."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .errors import ShellError
from .state import Shell
from .syntax import NAME

_DEEPEST, _MOST_STEPS = 100, 8192
_TOKEN = re.compile(rf"{NAME}(?:\[[^]]*])?|[0-9][\w#]*|\+\+|--|\*\*|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S")
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^=")
_LEVELS = (",", " ".join(_ASSIGNMENTS), "?", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate((*_LEVELS, "**")) for symbol in symbols.split()}


def _divide(left: int, right: int) -> int:
    """Towards zero, as in C."""
    if right == 0:
        raise ShellError("divide by zero")
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ShellError("exponent less than 0")
    return pow(base, exponent, 1 << 64)


_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - _divide(left, right) * right,
    "**": _power,
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    ",": lambda _, right: right,
}


class _Node(NamedTuple):
    """Without operands, a number or a variable."""

    symbol: str
    operands: tuple["_Node", ...] = ()

    @property
    def is_variable(self) -> bool:
        return self.symbol[0].isalpha() or self.symbol[0] == "_"


_ZERO, _ONE = _Node("0"), _Node("1")


def calculate(shell: Shell, text: str) -> int:
    return _Calculator(shell).of_text(text, 0)


class _Parser:
    """By precedence climbing. Unary operators become binary ones: `-x` is `0 - x`, and `++x` is `x += 1`."""

    def __init__(self, text: str) -> None:
        self.error = ShellError(f"arithmetic syntax error: {text.strip()[:80]}")
        self.tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]

    def enclosed(self, end: str, depth: int) -> _Node:
        node = self._expression(0, depth)
        if self.tokens.pop() != end:
            raise self.error
        return node

    def _expression(self, lowest: int, depth: int) -> _Node:
        node = self._operand(depth + 1)
        while True:
            if self.tokens[-1] in ("++", "--"):
                self.tokens += list(self.tokens.pop())
            if (level := _PRECEDENCE.get(self.tokens[-1], -1)) < lowest:
                return node
            if (symbol := self.tokens.pop()) in _ASSIGNMENTS and not node.is_variable:
                raise self.error
            middle = (self.enclosed(":", depth + 1),) if symbol == "?" else ()
            binds_left = symbol not in (*_ASSIGNMENTS, "?", "**")
            node = _Node(symbol, (node, *middle, self._expression(level + binds_left, depth + 1)))

    def _operand(self, depth: int) -> _Node:
        token = self.tokens.pop()
        if depth > _DEEPEST or not token:
            raise self.error
        if token == "(":
            return self.enclosed(")", depth + 1)
        if token in ("+", "-", "!", "~", "++", "--"):
            operand = self._operand(depth + 1)
            if len(token) == 2:
                return _Node(f"{token[0]}=", (operand, _ONE)) if operand.is_variable else operand
            if token == "~":
                return _Node("-", (_Node("-", (_ZERO, operand)), _ONE))
            return _Node("==" if token == "!" else token, (_ZERO, operand))
        if not re.match(r"\w", token, re.ASCII):
            raise self.error
        if (node := _Node(token)).is_variable and self.tokens[-1] in ("++", "--"):
            sign = self.tokens.pop()[0]
            return _Node("-" if sign == "+" else "+", (_Node(f"{sign}=", (node, _ONE)), _ONE))
        return node


@lru_cache(256)
def _parse(text: str) -> _Node:
    return _Parser(text).enclosed("", 0) if text.strip() else _ZERO


def _number(text: str) -> int:
    base, _, digits = text.rpartition("#")
    try:
        return int(digits, int(base) if base else 16 if text[:2] in ("0x", "0X") else 8 if text[0] == "0" else 10)
    except ValueError:
        raise ShellError(f"arithmetic syntax error: bad number {text[:80]}") from None


def _wrap(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


class _Calculator:
    def __init__(self, shell: Shell) -> None:
        self.shell, self.steps = shell, 0

    def of_text(self, text: str, depth: int) -> int:
        """A variable's value is an expression too."""
        if len(text) < 19 and text.isascii() and text.isdigit() and text[0] != "0":
            return int(text)
        self._spend(len(text))
        return self._value(_parse(text), depth + 1)

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > _MOST_STEPS:
            raise ShellError("arithmetic expression too long")
        self.shell.effort += steps * 100

    def _value(self, node: _Node, depth: int) -> int:
        if depth > _DEEPEST:
            raise ShellError("expression recursion level exceeded")
        symbol, operands, depth = node.symbol, node.operands, depth + 1
        if not operands:
            return self._read(*self._place(node, depth), depth) if node.is_variable else _wrap(_number(symbol))
        if symbol in _ASSIGNMENTS:
            (name, key), value = self._place(operands[0], depth), self._value(operands[1], depth)
            if symbol != "=":
                value = _wrap(_BINARY[symbol[:-1]](self._read(name, key, depth), value))
            if key is not None:  # the array is copied
                self._spend(len(self.shell.variables.elements(name)) // 100)
            self.shell.variables.assign(name, str(value), key)
            return value
        if symbol in _BINARY:
            return self._chain(node, depth)
        left = self._value(operands[0], depth)
        if symbol == "?":
            return self._value(operands[1 if left else 2], depth)
        if symbol == "&&":
            return int(bool(left and self._value(operands[1], depth)))
        return int(bool(left or self._value(operands[1], depth)))

    def _chain(self, node: _Node, depth: int) -> int:
        """In `1 + 2 + 3 ...` each sum is the left operand of the next, so a loop takes any number of them."""
        links = []
        while node.symbol in _BINARY:
            links.append(node)
            node = node.operands[0]
        value = self._value(node, depth)
        for symbol, (_, right) in reversed(links):
            value = _wrap(_BINARY[symbol](value, self._value(right, depth)))
        return value

    def _place(self, node: _Node, depth: int) -> tuple[str, str | None]:
        name, bracket, subscript = node.symbol.removesuffix("]").partition("[")
        if not bracket:
            return name, None
        return name, self.shell.variables.key(name, subscript, lambda text: self.of_text(text, depth))

    def _read(self, name: str, key: str | None, depth: int) -> int:
        value = self.shell.parameter(name) if key is None else self.shell.variables.elements(name).get(key)
        return self.of_text(value, depth) if value else 0
