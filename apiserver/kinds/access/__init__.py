"""Accounts, roles, certificates and reviews."""

from ...registry.strategy import Strategy

STRATEGIES: tuple[type[Strategy], ...] = ()
