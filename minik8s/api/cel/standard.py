"""Operators, conversions, and the functions of lists, sets and optional values. A ValueError is a CEL error."""

import math
import operator
import re
from datetime import timedelta
from typing import Any

from .overloads import Table
from .types import type_of
from .values import Optional, Unordered, equal, identities, identity

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BOOLEANS = dict.fromkeys(("1", "t", "true", "True", "TRUE"), True)
_BOOLEANS |= dict.fromkeys(("0", "f", "false", "False", "FALSE"), False)


def _quotient(left: int, right: int) -> int:
    """Rounded towards zero."""
    if not right:
        raise ValueError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: int, right: int) -> int:
    if not right:
        raise ValueError("modulus by zero")
    return left - right * _quotient(left, right)


def _divided(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _joined(left: list[Any], right: list[Any]) -> list[Any]:
    if isinstance(left, Unordered):
        return Unordered({identity(item): item for item in left + right}.values())
    return left + right


def _optional_item(holder: Any, key: Any) -> Optional:
    if isinstance(holder, Optional):
        return _optional_item(holder.value, key) if holder.has_value else holder
    is_there = 0 <= key < len(holder) if isinstance(holder, list) else key in holder
    return Optional(True, holder[key]) if is_there else Optional()


def _item(holder: Any, key: Any) -> Any:
    if not (item := _optional_item(holder, key)).has_value:
        raise ValueError(f"{'index out of bounds' if isinstance(holder, list) else 'no such key'}: {key}")
    return item.value


def _value(optional: Optional) -> Any:
    if not optional.has_value:
        raise ValueError("optional.none() dereference")
    return optional.value


def _unwrapped(optionals: list[Any]) -> list[Any]:
    return [optional.value for optional in optionals if isinstance(optional, Optional) and optional.has_value]


def _parse_int(text: str) -> int:
    if not re.fullmatch("[-+]?[0-9]{1,20}", text):
        raise ValueError("type conversion error from 'string' to 'int'")
    return int(text)


def _parse_double(text: str) -> float:
    if not re.fullmatch(r"(?i)[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?|nan)", text):
        raise ValueError("type conversion error from 'string' to 'double'")
    return float(text)


def _parse_bool(text: str) -> bool:
    if text not in _BOOLEANS:
        raise ValueError("type conversion error from 'string' to 'bool'")
    return _BOOLEANS[text]


def _index_of(items: list[Any], wanted: Any, *, last: bool = False) -> int:
    sought = identity(wanted)
    found = [index for index, item in enumerate(items) if identity(item) == sought] or [-1]
    return found[-1] if last else found[0]


def _sum(items: list[Any]) -> Any:
    if not all(isinstance(item, int | float | timedelta) for item in items):
        raise TypeError
    return sum(items[1:], items[0]) if items else 0


def _not_empty(items: list[Any], function: str) -> list[Any]:
    if not items:
        raise ValueError(f"{function} called on empty list")
    return items


FUNCTIONS: Table = {
    "bool ? A : A -> A": lambda condition, when_true, when_false: when_true if condition else when_false,
    "!bool -> bool": operator.not_,
    "A == A -> bool": equal,
    "A != A -> bool": lambda left, right: not equal(left, right),
    **{f"Number {symbol} Other -> bool": compare for symbol, compare in _COMPARISONS.items()},
    **{f"Ordered {symbol} Ordered -> bool": compare for symbol, compare in _COMPARISONS.items()},
    "-int -> int": operator.neg,
    "-double -> double": operator.neg,
    "Number + Number -> Number": operator.add,
    "Number - Number -> Number": operator.sub,
    "Number * Number -> Number": operator.mul,
    "int / int -> int": _quotient,
    "uint / uint -> uint": _quotient,
    "double / double -> double": _divided,
    "int % int -> int": _remainder,
    "uint % uint -> uint": _remainder,
    "int(Number) -> int": int,
    "uint(Number) -> uint": lambda number: int(number) if number >= 0 else -1,  # which overflows
    "double(Number) -> double": float,
    "int(string) -> int": _parse_int,
    "uint(string) -> uint": _parse_int,
    "double(string) -> double": _parse_double,
    "bool(string) -> bool": _parse_bool,
    "bool(bool) -> bool": bool,
    "dyn(A) -> dyn": lambda value: value,
    "type(A) -> type": type_of,
    # Lists and maps
    **{f"size({holder}) -> int": len for holder in ("list(A)", "map(A, B)", "string", "bytes")},
    **{f"{holder}.size() -> int": len for holder in ("list(A)", "map(A, B)", "string", "bytes")},
    "list(A) + list(A) -> list(A)": _joined,
    "list(A)[int] -> A": _item,
    "map(A, B)[A] -> B": _item,
    "A in list(A) -> bool": lambda item, items: identity(item) in map(identity, items),
    "A in map(A, B) -> bool": lambda key, entries: key in entries,
    "list(A).indexOf(A) -> int": _index_of,
    "list(A).lastIndexOf(A) -> int": lambda items, item: _index_of(items, item, last=True),
    "list(A).isSorted() -> bool": lambda items: items == sorted(items),
    "list(Number).sum() -> Number": _sum,
    "list(duration).sum() -> duration": _sum,
    "list(A).min() -> A": lambda items: min(_not_empty(items, "min")),
    "list(A).max() -> A": lambda items: max(_not_empty(items, "max")),
    "sets.contains(list(A), list(A)) -> bool": lambda whole, part: identities(whole) >= identities(part),
    "sets.equivalent(list(A), list(A)) -> bool": lambda one, other: identities(one) == identities(other),
    "sets.intersects(list(A), list(A)) -> bool": lambda one, other: bool(identities(one) & identities(other)),
    # Optional values
    "optional.of(A) -> optional_type(A)": lambda value: Optional(True, value),
    "optional.ofNonZeroValue(A) -> optional_type(A)": lambda value: Optional(True, value) if value else Optional(),
    "optional.none() -> optional_type(dyn)": Optional,
    "optional.unwrap(list(optional_type(A))) -> list(A)": _unwrapped,
    "list(optional_type(A)).unwrapOpt() -> list(A)": _unwrapped,
    "optional_type(A).hasValue() -> bool": lambda optional: optional.has_value,
    "optional_type(A).value() -> A": _value,
    "optional_type(A).or(optional_type(A)) -> optional_type(A)": lambda one, other: one if one.has_value else other,
    "optional_type(A).orValue(A) -> A": lambda optional, other: optional.value if optional.has_value else other,
    "list(A).first() -> optional_type(A)": lambda items: _optional_item(items, 0),
    "list(A).last() -> optional_type(A)": lambda items: _optional_item(items, len(items) - 1),
    "list(A)[?int] -> optional_type(A)": _optional_item,
    "map(A, B)[?A] -> optional_type(B)": _optional_item,
    **{f"optional_type(list(A))[{mark}int] -> optional_type(A)": _optional_item for mark in ("", "?")},
    **{f"optional_type(map(A, B))[{mark}A] -> optional_type(B)": _optional_item for mark in ("", "?")},
}
