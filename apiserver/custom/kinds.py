"""The kinds that the stored definitions describe."""

from ..registry.catalog import Kinds
from ..registry.registry import Registry
from ..registry.strategy import Strategy

STRATEGIES: tuple[type[Strategy], ...] = ()
_NONE: Kinds = {}


def custom_kinds(registry: Registry) -> Kinds:
    return _NONE
