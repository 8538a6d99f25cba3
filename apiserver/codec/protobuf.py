"""Reads the protobuf bodies that Go clients send. Replies are always JSON, which all of them accept."""

import base64
import struct
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from minik8s.api.objects import Object
from minik8s.api.times import micro_timestamp, timestamp

from ..schema.table import Field, is_struct, type_named
from .json_body import parse_json
from .limits import DEEPEST_NESTING, check_nesting, too_deep

MAGIC = b"k8s\0"
_NOTHING = memoryview(b"")
_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5
_SCHEMA = "apiextensions.v1.JSONSchemaProps"

Wire = int | memoryview
Layout = dict[int, "Field | Layout"]


def parse_protobuf(body: bytes, type_name: str) -> Object:
    """The value as JSON would have it, zero values included. Raises ValueError."""
    if not body.startswith(MAGIC):
        raise ValueError("provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]")
    try:
        envelope = dict(_fields(memoryview(body)[len(MAGIC) :]))
        header = dict(_fields(envelope.get(1, _NOTHING)))
        value = {"apiVersion": _text(header.get(1, _NOTHING)), "kind": _text(header.get(2, _NOTHING))}
        if value["kind"] in ("", type_name.rpartition(".")[2]):  # any other kind is for the caller to refuse
            value |= _value(type_name, envelope.get(2, _NOTHING), 0)
    except (IndexError, TypeError, OverflowError, OSError, struct.error, ValueError) as error:
        raise ValueError(f"proto: the message is broken: {error}") from None
    check_nesting(value)
    return value


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        number, position = number | (byte & 127) << shift, position + 1
        if byte < 128:
            return number & (2**64 - 1), position
    raise ValueError("integer overflow")


def _fields(data: Wire) -> Iterator[tuple[int, Wire]]:
    """The number and the content of each field of a message."""
    data, position = _bytes(data), 0
    while position < len(data):
        tag, position = _varint(data, position)
        number, wire_type = tag >> 3, tag & 7
        if not number or wire_type not in (_SIZED, _VARINT, _FIXED64, _FIXED32):
            raise ValueError(f"illegal tag {number} (wire type {wire_type})")
        if wire_type == _VARINT:
            value, position = _varint(data, position)
            yield number, value
            continue
        if wire_type == _SIZED:
            size, position = _varint(data, position)
        else:
            size = 8 if wire_type == _FIXED64 else 4
        if (end := position + size) > len(data):
            raise ValueError("unexpected EOF")
        yield number, data[position:end]
        position = end


def _bytes(wire: Wire) -> memoryview:
    if isinstance(wire, int):
        raise TypeError("wrong wire type: a number where bytes belong")
    return wire


def _integer(wire: Wire) -> int:
    if not isinstance(wire, int):
        raise TypeError("wrong wire type: bytes where a number belongs")
    return wire - 2**64 if wire >= 2**63 else wire


def _text(wire: Wire) -> str:
    return str(_bytes(wire), "utf-8", "replace")


def _time(parts: dict[int, Wire], spell: Callable[[float], str]) -> str | None:
    seconds, nanoseconds = _integer(parts.get(1, 0)), _integer(parts.get(2, 0))
    return spell(seconds + nanoseconds // 1000 / 1e6) if parts else None


def _embedded_json(parts: dict[int, Wire]) -> Any:
    return parse_json(bytes(_bytes(parts[1])))[0] if parts.get(1) else None


_SCALARS: dict[str, Callable[[Wire], Any]] = {
    "string": _text,
    "bool": lambda wire: bool(_integer(wire)),
    "int32": _integer,
    "int64": _integer,
    "float64": lambda wire: struct.unpack("<d", _bytes(wire))[0],
    "bytes": lambda wire: base64.b64encode(_bytes(wire)).decode(),
}
_OPAQUE: dict[str, Callable[[dict[int, Wire]], Any]] = {
    "Time": lambda parts: _time(parts, timestamp),
    "MicroTime": lambda parts: _time(parts, micro_timestamp),
    "Quantity": lambda parts: _text(parts[1]) if 1 in parts else "0",
    "IntOrString": lambda parts: _text(parts.get(3, _NOTHING)) if parts.get(1) else _integer(parts.get(2, 0)),
    "FieldsV1": _embedded_json,
    "RawExtension": _embedded_json,
    "JSON": _embedded_json,
}
# A schema, or one other thing: the numbers of the two, and the other's type.
_SCHEMA_OR = {
    "JSONSchemaPropsOrArray": (1, 2, f"[]{_SCHEMA}"),
    "JSONSchemaPropsOrStringArray": (1, 2, "[]string"),
    "JSONSchemaPropsOrBool": (2, 1, "bool"),
}


def _value(spelling: str, wire: Wire, depth: int) -> Any:
    if spelling in _SCALARS:
        return _SCALARS[spelling](wire)
    if spelling in _OPAQUE:
        return _OPAQUE[spelling](dict(_fields(wire)))
    if depth > DEEPEST_NESTING:
        raise too_deep()
    if is_struct(spelling):
        return _read(_layout(spelling), wire, {}, depth)
    if spelling in _SCHEMA_OR:
        schema, other, other_type = _SCHEMA_OR[spelling]
        choice = _read({schema: Field("schema", _SCHEMA), other: Field("other", other_type)}, wire, {}, depth)
        return choice.get("schema", choice.get("other"))
    return [_value(spelling[2:], item, depth + 1) for _, item in _fields(wire)]  # a list inside a map is wrapped


def _read(layout: Layout, wire: Wire, into: Object, depth: int) -> Object:
    for number, item in _fields(wire):
        if (field := layout.get(number)) is None:
            continue  # from a newer client
        if isinstance(field, dict):
            _read(field, item, into, depth)
        elif field.type in ("[]int32", "[]int64") and not isinstance(item, int):
            into.setdefault(field.name, []).extend(_packed(item))
        elif field.type.startswith("[]"):
            into.setdefault(field.name, []).append(_value(field.type[2:], item, depth + 1))
        elif field.type.startswith("{}"):
            entry = dict(_fields(item))
            value = _value(field.type[2:], entry.get(2, _NOTHING), depth + 1)
            into.setdefault(field.name, {})[_text(entry.get(1, _NOTHING))] = value
        else:
            into[field.name] = _value(field.type.removeprefix("*"), item, depth + 1)
    return into


def _packed(data: memoryview) -> Iterator[int]:
    position = 0
    while position < len(data):
        number, position = _varint(data, position)
        yield _integer(number)


@cache
def _layout(type_name: str) -> Layout:
    """Fields by number. A struct that JSON inlines is a message of its own on the wire."""
    layout: Layout = {}
    for field in type_named(type_name).fields:
        level: Any = layout
        for number in field.numbers[:-1]:
            level = level.setdefault(number, {})
        level[field.numbers[-1]] = field
    return layout
