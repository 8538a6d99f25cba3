"""Compares parts of objects by what they mean, for the fields that may not change."""

from typing import Any

from minik8s.api.objects import Object
from minik8s.api.quantity import parse_quantity

_AMOUNTS = ("requests", "limits", "overhead", "sizeLimit", "divisor")


def without(obj: Object, *names: str) -> Object:
    return {name: value for name, value in obj.items() if name not in names}


def same(one: Any, other: Any) -> bool:
    """Equality, in which `1Gi` is `1073741824`."""
    return bool(one == other or _by_value(one) == _by_value(other))


def _by_value(value: Any, is_amount: bool = False) -> Any:
    if isinstance(value, dict):
        return {name: _by_value(item, is_amount or name in _AMOUNTS) for name, item in value.items()}
    if isinstance(value, list):
        return [_by_value(item) for item in value] or None
    try:
        return parse_quantity(value).value if is_amount and isinstance(value, str) else value
    except ValueError:  # a label that happens to be called `limits`
        return value
