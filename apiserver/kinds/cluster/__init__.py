"""Namespaces, nodes, configuration, events, and the kinds that tune the control plane."""

from ...registry.strategy import Strategy
from .namespace import NamespaceStrategy

STRATEGIES: tuple[type[Strategy], ...] = (NamespaceStrategy,)
