"""Controllers that look after nodes, and after the pods of nodes that fail."""

from ..base import ManagedLoop
from .ipam import NodeIpamController
from .lifecycle import NodeLifecycleController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (NodeLifecycleController, NodeIpamController)
