"""Controllers that keep pods running: Deployments, ReplicaSets, StatefulSets, DaemonSets."""

from ..base import ManagedLoop
from .daemonset.controller import DaemonSetController
from .deployment.controller import DeploymentController
from .replicaset import ReplicaSetController, ReplicationControllerController
from .statefulset.controller import StatefulSetController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    DeploymentController,
    ReplicaSetController,
    ReplicationControllerController,
    StatefulSetController,
    DaemonSetController,
)
