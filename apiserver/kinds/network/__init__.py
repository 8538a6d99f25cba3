"""Services and the kinds around them."""

from ...registry.strategy import Strategy

STRATEGIES: tuple[type[Strategy], ...] = ()
