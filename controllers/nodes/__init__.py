"""Controllers that look after nodes, and after the pods of nodes that fail."""

from ..base import ManagedLoop
from .ipam import NodeIpamController
from .lifecycle import NodeLifecycleController
from .pod_gc import PodGarbageCollector
from .taint_eviction import TaintEvictionController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    NodeLifecycleController,
    TaintEvictionController,
    PodGarbageCollector,
    NodeIpamController,
)
