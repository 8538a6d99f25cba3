"""A node, with the sums over the pods on it."""

import copy

from minik8s.api.fit import HostPort, allocatable_of
from minik8s.api.nodes import taints_of
from minik8s.api.objects import Object, labels_of

from .census import tally
from .pod_info import PodInfo


class NodeInfo:
    def __init__(self, name: str) -> None:
        self.name = name
        self.pods: dict[str, PodInfo] = {}
        self.requested: dict[str, int] = {}
        self.nominal_cpu = self.nominal_memory = 0
        self.ports: list[HostPort] = []
        self.priorities: dict[int, int] = {}
        self.supposed: dict[PodInfo, int] = {}
        """In a copy made by `suppose`: 1 for each pod that is not really there, -1 for each that is left out."""
        self._is_copy = False
        self.describe({"metadata": {"name": name}, "spec": {}})

    def describe(self, node: Object) -> None:
        self.node, self.labels, self.taints = node, labels_of(node), taints_of(node)
        self.unschedulable: bool = node["spec"].get("unschedulable", False)
        self.allocatable = allocatable_of(node)
        self.cpu, self.memory = self.allocatable.get("cpu", 0), self.allocatable.get("memory", 0)

    def suppose(self) -> "NodeInfo":
        """A copy on which to try what would be if pods came or went."""
        other = copy.copy(self)
        other.pods, other.requested, other.ports = self.pods.copy(), self.requested.copy(), self.ports.copy()
        other.priorities, other.supposed, other._is_copy = self.priorities.copy(), self.supposed.copy(), True
        return other

    def add(self, pod: PodInfo) -> None:
        self.pods[pod.uid] = pod
        self.ports += pod.ports
        self._count(pod, 1)

    def remove(self, pod: PodInfo) -> None:
        del self.pods[pod.uid]
        for port in pod.ports:
            self.ports.remove(port)
        self._count(pod, -1)

    def _count(self, pod: PodInfo, sign: int) -> None:
        for resource, amount in pod.requests.items():
            self.requested[resource] = self.requested.get(resource, 0) + sign * amount
        self.nominal_cpu += sign * pod.nominal_cpu
        self.nominal_memory += sign * pod.nominal_memory
        tally(self.priorities, pod.priority, sign)
        if self._is_copy:
            tally(self.supposed, pod, sign)
