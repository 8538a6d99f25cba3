"""Controllers that keep pods running: Deployments, ReplicaSets, StatefulSets, DaemonSets."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
