"""Clusters for testing Kubernetes tools. See docs/testing.md."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minik8s.api.errors import ApiError
    from minik8s.cluster.home import ClusterError

    from .cluster import Cluster
    from .faults import Fault

__all__ = ["ApiError", "Cluster", "ClusterError", "Fault"]


def __getattr__(name: str) -> Any:
    """Pytest imports this package for the plugin in every run, and most runs need no cluster."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(".cluster", __name__), name)
