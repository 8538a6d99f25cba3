"""The types of expressions and of values."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from fractions import Fraction
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface
from typing import Any, NamedTuple
from urllib.parse import SplitResult

from .values import Format, Optional, Semver, Uint, Unordered


class Type(NamedTuple):
    name: str
    parameters: tuple["Type", ...] = ()
    """As in `list(int)` and `map(string, bool)`."""
    fields: Mapping[str, "Type"] | None = None
    """Of an object."""

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})" if self.parameters else self.name


DYN = Type("dyn")
"""Known only once there is a value."""
BOOL, INT = Type("bool"), Type("int")
VARIABLES = ("A", "B")
"""In a signature, each stands for any one type."""

TYPE_NAMES: Mapping[type, str] = {
    bool: "bool",
    int: "int",
    Uint: "uint",
    float: "double",
    str: "string",
    bytes: "bytes",
    type(None): "null",
    list: "list",
    Unordered: "list",
    dict: "map",
    Optional: "optional_type",
    Type: "type",
    datetime: "timestamp",
    timedelta: "duration",
    Fraction: "Quantity",
    SplitResult: "URL",
    Semver: "Semver",
    IPv4Address: "IP",
    IPv6Address: "IP",
    IPv4Interface: "CIDR",
    IPv6Interface: "CIDR",
    Format: "Format",
}
CONSTANTS: Mapping[str, Any] = {
    **{name: Type(name) for name in ("bool", "int", "uint", "double", "string", "bytes", "list", "map", "type")},
    "null_type": Type("null"),
    "optional_type": Type("optional_type"),
    "google": {"protobuf": {"Timestamp": Type("timestamp"), "Duration": Type("duration")}},
    "net": {"IP": Type("IP"), "CIDR": Type("CIDR")},
}
"""The names of types, for comparing with `type(x)`."""
_NEVER_NULL = ("bool", "int", "uint", "double", "string", "bytes", "list", "map")


def type_of(value: Any) -> Type:
    return Type(TYPE_NAMES[type(value)])


def agree(one: Type, other: Type) -> bool:
    """Whether a value could be of both types."""
    if "dyn" in (one.name, other.name):
        return True
    if "null" in (one.name, other.name):
        return one.name not in _NEVER_NULL and other.name not in _NEVER_NULL
    return one.name == other.name and all(map(agree, one.parameters, other.parameters))


def common(types: list[Type]) -> Type:
    return types[0] if types and all(type_ == types[0] for type_ in types) else DYN


def fits(wanted: Type, actual: Type, bound: dict[str, Type]) -> bool:
    """Whether an argument fits a signature's type. Notes in `bound` what the variables then stand for."""
    if wanted.name in VARIABLES:
        earlier = bound.setdefault(wanted.name, actual)
        bound[wanted.name] = common([earlier, actual])
        return agree(earlier, actual)
    if wanted.name != actual.name:
        return "dyn" in (wanted.name, actual.name)
    return all(fits(*pair, bound) for pair in zip(wanted.parameters, actual.parameters, strict=False))


def substituted(type_: Type, bound: Mapping[str, Type]) -> Type:
    if type_.name in VARIABLES:
        return bound.get(type_.name, DYN)
    return Type(type_.name, tuple(substituted(parameter, bound) for parameter in type_.parameters))
