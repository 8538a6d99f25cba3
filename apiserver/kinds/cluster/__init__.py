"""Namespaces, nodes, configuration, events, and the kinds that tune the control plane."""

from ...registry.strategy import Strategy
from .configuration import ConfigMapStrategy, SecretStrategy
from .event import EventStrategy, NewEventStrategy
from .lease import LeaseStrategy
from .namespace import NamespaceStrategy
from .node import NodeStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    ConfigMapStrategy,
    SecretStrategy,
    EventStrategy,
    NewEventStrategy,
    LeaseStrategy,
    NamespaceStrategy,
    NodeStrategy,
)
