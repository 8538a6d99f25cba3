"""Controllers that keep pods running: Deployments, ReplicaSets, StatefulSets, DaemonSets."""

from ..base import ManagedLoop
from .deployment.controller import DeploymentController
from .replicaset import ReplicaSetController, ReplicationControllerController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    DeploymentController,
    ReplicaSetController,
    ReplicationControllerController,
)
