"""One strategy per built-in kind: its defaults, validation, columns and subresources."""

from ..registry.strategy import Strategy
from . import access, cluster, network, storage, workloads

STRATEGIES: tuple[type[Strategy], ...] = (
    *workloads.STRATEGIES,
    *cluster.STRATEGIES,
    *network.STRATEGIES,
    *storage.STRATEGIES,
    *access.STRATEGIES,
)
