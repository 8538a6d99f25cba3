"""The values that Python has no type for, and how values compare."""

from collections.abc import Hashable
from typing import Any, NamedTuple


class Uint(int):
    """An unsigned integer, such as `1u`."""


class Unordered(list[Any]):
    """A list of type `set` or `map`: it equals any list with the same items."""


class Optional(NamedTuple):
    has_value: bool = False
    value: Any = None


class Semver(NamedTuple):
    """Its fields are in the order of their precedence."""

    major: int
    minor: int
    patch: int
    is_release: bool
    prerelease: tuple[tuple[bool, int | str], ...]


class Format(NamedTuple):
    name: str


def identity(value: Any) -> Hashable:
    """What equal values share. Unlike in Python, `true` is not `1`."""
    if isinstance(value, dict):
        return dict, frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return list, (frozenset if isinstance(value, Unordered) else tuple)(map(identity, value))
    if isinstance(value, Optional):
        return Optional, value.has_value, identity(value.value)
    return (bool, value) if isinstance(value, bool) else value


def identities(items: list[Any]) -> set[Hashable]:
    return set(map(identity, items))


def equal(left: Any, right: Any) -> bool:
    if isinstance(left, Unordered) and isinstance(right, list):
        return len(left) == len(right) and identities(left) == identities(right)
    if isinstance(left, list) and isinstance(right, Unordered):
        right = list(right)
    return identity(left) == identity(right)
