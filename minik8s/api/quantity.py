"""Amounts such as `250m`, `1.5Gi` and `1e3`."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

Notation = Literal["binary", "decimal", "exponent"]

_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY_SUFFIX = {0: ""} | {power: suffix for suffix, power in _BINARY.items()}
_DECIMAL_SUFFIX = {power: suffix for suffix, power in _DECIMAL.items()}
_SYNTAX = re.compile(r"([-+]?)([0-9]{0,1100}+)(?:\.([0-9]{0,1100}+))?([eEinumkKMGTP]*+[-+]?[0-9]*+)")
_EXPONENT = re.compile(r"[eE]([-+]?[0-9]{1,3})")
_NANO = 10**9
_LARGEST_BINARY = 2**63 - 1
_TOO_LARGE = 10**1002
"""The canonical text of anything smaller fits the syntax above, so what is stored can be read again."""
MOST_MILLI = 10**30
"""Beyond all that Kubernetes can count, and small enough that sums and shares of amounts fit a float."""


class Quantity(NamedTuple):
    """An exact amount, and the notation in which it was written."""

    value: Fraction
    notation: Notation = "decimal"

    def __str__(self) -> str:
        """The canonical text: a whole number with the largest suffix that allows one."""
        if not self.value:
            return "0"
        if self.notation == "binary" and self.value.denominator == 1 and abs(self.value) >= 1024:
            number, power = int(self.value), 0
            while number % 1024 == 0 and power < 60:
                number, power = number // 1024, power + 10
            return f"{number}{_BINARY_SUFFIX[power]}"
        number, power = math.ceil(self.value * _NANO), -9
        while number % 1000 == 0 and (power < 18 or self.notation == "exponent"):
            number, power = number // 1000, power + 3
        if self.notation == "exponent":
            return f"{number}e{power}" if power else str(number)
        return f"{number}{_DECIMAL_SUFFIX[power]}"


@lru_cache(maxsize=4096)
def parse_quantity(text: str) -> Quantity:
    match = _SYNTAX.fullmatch(text)
    if not match or not text:
        pattern = "^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$"
        raise ValueError(f"quantities must match the regular expression '{pattern}'")
    sign, whole, decimals, suffix = match.groups("")
    value = Fraction(int(whole + decimals or 0), 10 ** len(decimals))
    notation: Notation
    if suffix in _BINARY:
        value, notation = min(value * 2 ** _BINARY[suffix], Fraction(_LARGEST_BINARY)), "binary"
    elif suffix in _DECIMAL:
        value, notation = value * Fraction(10) ** _DECIMAL[suffix], "decimal"
    elif exponent := _EXPONENT.fullmatch(suffix):
        value, notation = value * Fraction(10) ** int(exponent[1]), "exponent"
    else:
        raise ValueError("unable to parse quantity's suffix")
    value = Fraction(math.ceil(value * _NANO), _NANO)
    if value >= _TOO_LARGE:
        raise ValueError("the quantity is too large")
    return Quantity(-value if sign == "-" else value, notation)


@lru_cache(maxsize=4096)
def milli(text: str) -> int:
    """A quantity in thousandths, rounded up: the unit in which amounts are added and compared."""
    return max(-MOST_MILLI, min(math.ceil(parse_quantity(text).value * 1000), MOST_MILLI))


def scaled_count(value: int | str, total: int, *, round_up: bool) -> int:
    """A count that is given as a number or as a percentage of `total`, as maxSurge is."""
    if isinstance(value, int):
        return value
    share = Fraction(int(value.removesuffix("%")) * total, 100)
    return math.ceil(share) if round_up else math.floor(share)
