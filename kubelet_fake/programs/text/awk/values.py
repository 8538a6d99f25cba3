"""awk's numbers and strings, and how each turns into the other."""

import math
import operator
import re
from collections.abc import Callable, Sequence

from ....system.streams import LONGEST_LINE
from ...basic.numbers import COMPARISONS
from ...command import bounded
from ...options import CommandError


class Input(bytes):
    """Text from outside the program. It counts as a number if it looks like one."""

    __slots__ = ()


Value = float | bytes
UNSET = Input()
_LONGEST_NUMBER = 512
_NUMBER = re.compile(rb"\s*+[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?\s*+")
_CONVERSION = re.compile(rb"%([-+ #0]{0,5})(\*|[0-9]{0,5})(?:\.(\*|[0-9]{0,3}))?l{0,2}(.?)", re.DOTALL)
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "^": math.pow,
}


def number(value: Value) -> float:
    if isinstance(value, bytes):
        return float(match[0]) if (match := _NUMBER.match(value)) else 0.0
    return float(value)


def integer(value: Value) -> int:
    return 0 if math.isnan(exact := number(value)) else int(min(max(exact, -(2**63)), 2**63))


def text(value: Value, layout: bytes = b"%.6g") -> bytes:
    if isinstance(value, bytes):
        return value
    if abs(value) < 1e18 and value == int(value):
        return b"%d" % value
    bounded(len(digits := formatted(layout, [value])), _LONGEST_NUMBER)
    return digits


def _is_numeric(value: Value) -> bool:
    return not isinstance(value, bytes) or value is UNSET or (type(value) is Input and bool(_NUMBER.fullmatch(value)))


def truth(value: Value) -> bool:
    return bool(number(value) if _is_numeric(value) else value)


def combined(left: Value, symbol: str, right: Value) -> float:
    """Arithmetic and comparison."""
    if compare := COMPARISONS.get(symbol):
        numeric = _is_numeric(left) and _is_numeric(right)
        return float(compare(number(left), number(right)) if numeric else compare(text(left), text(right)))
    if symbol in "/%" and not number(right):
        raise CommandError("Division by zero")
    try:
        return _ARITHMETIC[symbol](number(left), number(right))
    except (ValueError, OverflowError) as error:
        return math.inf if isinstance(error, OverflowError) else math.nan


def formatted(layout: bytes, values: Sequence[Value]) -> bytes:
    """printf."""
    rest, size = iter(values), 0

    def convert(match: re.Match[bytes]) -> bytes:
        nonlocal size
        flags, width, precision, kind = match.groups()
        if kind == b"%":
            return kind
        if width == b"*":
            width = b"%d" % min(max(integer(next(rest, 0)), -9999), 9999)
        if precision == b"*":
            precision = b"%d" % min(max(integer(next(rest, 0)), 0), 999)
        value: Value = next(rest, UNSET)
        if kind == b"c":
            kind, value = b"s", bytes([integer(value) % 256]) if _is_numeric(value) else text(value)[:1]
        elif kind == b"s":
            value = text(value)
        elif kind and kind in b"diouxX":
            value = integer(value) if kind in b"di" else integer(value) % 2**64
        elif kind and kind in b"eEfFgG":
            value = number(value)
        else:
            raise CommandError("Invalid format specifier")
        result: bytes = (b"%" + flags + width + (b"" if precision is None else b"." + precision) + kind) % value
        size = bounded(size + len(result) + 64, LONGEST_LINE * 2)
        return result

    return _CONVERSION.sub(convert, layout)
