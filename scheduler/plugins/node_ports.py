"""Gives each host port of a node to one pod."""

from minik8s.api.fit import any_clash

from ..cache import Cluster
from ..framework import Change, Check, Plugin, refusal
from ..pod_info import PodInfo

TAKEN = refusal("node(s) didn't have free ports for the requested pod ports", resolvable=True)


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    if not pod.ports:
        return None
    return lambda node: TAKEN if any_clash(pod.ports, node.ports) else None


PLUGIN = Plugin("NodePorts", filter=check_for, retry_on=(Change.POD_LEFT,))
