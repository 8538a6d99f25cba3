"""The types that have a JSON form of their own. Each function gives the form that the real server returns."""

import base64
import binascii
import math
import re
from datetime import UTC, datetime
from fractions import Fraction
from functools import lru_cache
from typing import Any

import orjson

from minik8s.api.quantity import parse_quantity

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)
_PLAIN_QUANTITY = re.compile(r"[-+]?0*([1-9]\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[numkMGTPE]?|[eE]([-+]?\d+))", re.ASCII)


class MismatchError(ValueError):
    """A JSON value of the wrong type. The decoder adds where it was."""

    def __init__(self, value: Any, wanted: str) -> None:
        names = {bool: "bool", str: "string", list: "array", dict: "object"}
        found = names.get(type(value)) or (f"number {value}" if wanted.startswith("int") else "number")
        super().__init__(f"json: cannot unmarshal {found} into Go struct field \0 of type {wanted}")


def quantity(value: Any) -> str:
    return _canonical_quantity(value.strip() if isinstance(value, str) else orjson.dumps(value).decode())


@lru_cache(maxsize=4096)
def _canonical_quantity(text: str) -> str:
    canonical = str(parse_quantity(text))
    return text if text != canonical and _is_kept_as_written(text) else canonical


def _is_kept_as_written(text: str) -> bool:
    """The real server takes some spellings, such as `1.500` and `+1`, to be canonical already."""
    if not (match := _PLAIN_QUANTITY.fullmatch(text)):
        return False
    whole, decimals, binary, exponent = match.groups("")
    if binary:
        return not decimals and int(whole) % 8 != 0 and len(whole) + 3 * ("KMGTPE".index(binary[0]) + 1) <= 14
    digits = whole + decimals
    scale = int(exponent or 0) - len(decimals)
    exact = scale >= -9 and abs(parse_quantity(text).value) * 10**9 >= int(digits)
    return exact and scale % 3 == 0 and len(digits) <= 18 and digits[-3:] != "000"


def resource_amount(value: Any) -> str:
    """A quantity in a list of resources, where nothing is finer than a thousandth."""
    return _in_thousandths(quantity(value))


@lru_cache(maxsize=4096)
def _in_thousandths(text: str) -> str:
    amount = parse_quantity(text)
    rounded = Fraction(math.ceil(abs(amount.value) * 1000), -1000 if amount.value < 0 else 1000)
    return text if rounded == amount.value else str(amount._replace(value=rounded))


def time(value: Any) -> str:
    if not isinstance(value, str):
        raise MismatchError(value, "string")
    return _in_utc(value, "seconds")


def micro_time(value: Any) -> str:
    if not isinstance(value, str):
        raise MismatchError(value, "string")
    return _in_utc(value, "microseconds")


@lru_cache(maxsize=1024)
def _in_utc(text: str, precision: str) -> str:
    layout = "2006-01-02T15:04:05Z07:00" if precision == "seconds" else "2006-01-02T15:04:05.000000Z07:00"
    try:
        if not (match := _TIME.fullmatch(text)) or (precision != "seconds" and len(match[1] or "") != 7):
            raise ValueError("it does not have that layout")
        return datetime.fromisoformat(text).astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")
    except (ValueError, OverflowError) as error:
        raise ValueError(f'parsing time "{text[:100]}" as "{layout}": {error}') from None


def int_or_string(value: Any) -> int | str:
    if isinstance(value, str) or (type(value) is int and -(2**31) <= value < 2**31):
        return value
    raise MismatchError(value, "int32")


def binary(value: Any) -> str:
    if not isinstance(value, str):
        raise MismatchError(value, "[]uint8")
    text = value.replace("\r", "").replace("\n", "")
    try:
        return base64.b64encode(binascii.a2b_base64(text, strict_mode=True)).decode()
    except ValueError:
        illegal = re.search("[^A-Za-z0-9+/]", text)
        raise ValueError(
            f"illegal base64 data at input byte {illegal.start() if illegal else len(text) & ~3}"
        ) from None
