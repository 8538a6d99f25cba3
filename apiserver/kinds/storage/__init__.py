"""Volumes, claims, classes and devices."""

from ...registry.strategy import Strategy

STRATEGIES: tuple[type[Strategy], ...] = ()
