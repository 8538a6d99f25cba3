"""Where the kinds declare their defaults. They belong to types, so a Container gets its own wherever it appears."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from minik8s.api.objects import Object

Defaulter = Callable[[Object], None]

VALUES: defaultdict[str, dict[str, Any]] = defaultdict(dict)
DEFAULTERS: dict[str, Defaulter] = {}


def default_values(type_name: str, **values: Any) -> None:
    """Values for fields that are missing, null or, unless they are pointers, empty."""
    VALUES[type_name].update(values)


def defaults_for(*type_names: str) -> Callable[[Defaulter], Defaulter]:
    """Marks a function that fills in, in place, the defaults that depend on other fields.

    It runs after the value's parts have theirs. What it adds must be complete, since it is not decoded again.
    """

    def declare(defaulter: Defaulter) -> Defaulter:
        DEFAULTERS.update(dict.fromkeys(type_names, defaulter))
        return defaulter

    return declare
