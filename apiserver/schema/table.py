"""Reads the generated tables. `scripts/generate_schema.py` writes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import orjson

from minik8s.api.objects import Object


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: str
    """As in Go, shortened: `*int32` is a pointer, `[]core.v1.Container` a list, `{}string` a map."""
    numbers: Sequence[int] = ()
    """Its protobuf number, after those of the structs that it is inlined through."""
    omit_empty: bool = False
    omit_zero: bool = False
    required: bool = False
    default: Any = None
    enum: Sequence[str] = ()
    list_type: str = ""
    list_keys: Sequence[str] = ()
    map_type: str = ""
    patch_strategy: str = ""
    merge_key: str = ""


@dataclass(frozen=True, slots=True)
class Type:
    name: str
    definition: str
    """Its name in OpenAPI."""
    fields: Sequence[Field] = ()
    atomic: bool = False
    kinds: Sequence[Sequence[str]] = ()
    opaque: Object | None = field(default=None, compare=False)
    """The OpenAPI schema of a type with a JSON form of its own, such as Quantity or Time."""


def read_table(name: str) -> list[Object]:
    entries: list[Object] = orjson.loads(files(__package__).joinpath(f"{name}.json").read_bytes())
    return entries


@cache
def _entries() -> dict[str, Object]:
    return {entry["name"]: entry for entry in read_table("types")}


@cache
def type_named(name: str) -> Type:
    entry = _entries()[name]
    parsed: Object = entry | {"fields": [Field(**facts) for facts in entry.get("fields", ())]}
    return Type(**parsed)


def is_struct(name: str) -> bool:
    return "fields" in _entries().get(name, ())


@cache
def _kinds() -> dict[tuple[str, ...], str]:
    return {tuple(kind): name for name, entry in _entries().items() for kind in entry.get("kinds", ())}


def type_of_kind(group: str, version: str, kind: str) -> str | None:
    return _kinds().get((group, version, kind))
