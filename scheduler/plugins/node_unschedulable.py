"""Keeps pods off a cordoned node."""

from minik8s.api.nodes import TAINT_UNSCHEDULABLE, tolerates

from ..cache import Cluster
from ..framework import Check, Plugin, refusal
from ..pod_info import PodInfo

CORDONED = refusal("node(s) were unschedulable")
_CORDON = {"key": TAINT_UNSCHEDULABLE, "effect": "NoSchedule"}


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    if any(tolerates(toleration, _CORDON) for toleration in pod.spec.get("tolerations", ())):
        return None
    return lambda node: CORDONED if node.unschedulable else None


PLUGIN = Plugin("NodeUnschedulable", filter=check_for)
