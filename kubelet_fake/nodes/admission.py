"""The kubelet's own check that a pod fits. It matters for pods that name their node and skip the scheduler."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from minik8s.api.fit import HostPort, allocatable_of, any_clash, host_ports, requests_of
from minik8s.api.nodes import selects_node, untolerated_taints
from minik8s.api.objects import Object, annotations_of, dig
from minik8s.api.pods import MIRROR

from .machine import OS


class Rejection(NamedTuple):
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Tenant:
    requests: dict[str, int]
    """What the node has granted. During a resize, the pod asks for something else."""
    since: float
    """When the pod was admitted, more exactly than its startTime says."""


class Tenants:
    """The pods that one node has admitted, and that have not finished."""

    def __init__(self) -> None:
        self._tenants: dict[str, Tenant] = {}
        self.requested: Counter[str] = Counter()
        self.ports: dict[str, list[HostPort]] = {}

    def get(self, uid: str) -> Tenant | None:
        return self._tenants.get(uid)

    def add(self, uid: str, spec: Object, since: float) -> Tenant:
        """Adds a pod, or counts it anew after a resize."""
        self.remove(uid)
        tenant = self._tenants[uid] = Tenant(requests_of(spec), since)
        self.requested.update(tenant.requests)
        if ports := host_ports(spec):
            self.ports[uid] = ports
        return tenant

    def remove(self, uid: str) -> None:
        if tenant := self._tenants.pop(uid, None):
            self.requested.subtract(tenant.requests)
            self.ports.pop(uid, None)


def rejection_of(pod: Object, node: Object, tenants: Tenants) -> Rejection | None:
    spec = pod["spec"]
    if dig(spec, "os", "name", default=OS) != OS:
        return Rejection("PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS")
    if shortage := shortage_of(requests_of(spec), tenants.requested, allocatable_of(node)):
        return shortage
    if not selects_node(spec, node):
        return _failed("NodeAffinity", "node(s) didn't match Pod's node affinity/selector")
    if tenants.ports and any(any_clash(host_ports(spec), taken) for taken in tenants.ports.values()):
        return _failed("NodePorts", "node(s) didn't have free ports for the requested pod ports")
    if untolerated_taints(node, spec.get("tolerations", ()), ("NoExecute",)) and not is_mirror(pod):
        return _failed("TaintToleration", "node(s) had taints that the pod didn't tolerate")
    return None


def obstacle_to_resize(requests: dict[str, int], tenant: Tenant, node: Object, tenants: Tenants) -> Rejection | None:
    allocatable = allocatable_of(node)
    for name in ("memory", "cpu"):
        if requests.get(name, 0) > allocatable.get(name, 0):
            figures = f"requested: {_shown(name, requests[name])}, capacity: {_shown(name, allocatable.get(name, 0))}"
            return Rejection("Infeasible", f"Node didn't have enough capacity: {name}, {figures}")
    shortage = shortage_of(requests, tenants.requested - Counter(tenant.requests), allocatable)
    return shortage and Rejection("Deferred", shortage.message)


def is_mirror(pod: Object) -> bool:
    return MIRROR in annotations_of(pod)


def shortage_of(requests: dict[str, int], used: Counter[str], allocatable: dict[str, int]) -> Rejection | None:
    """A resource that the node does not list at all may be the cluster's, so it is not the kubelet's to check."""
    for name, amount in requests.items():
        if name in allocatable and amount + used[name] > allocatable[name]:
            amounts = {"requested": amount, "used": used[name], "capacity": allocatable[name]}
            figures = ", ".join(f"{what}: {_shown(name, n)}" for what, n in amounts.items())
            return Rejection(f"OutOf{name}", f"Node didn't have enough resource: {name}, {figures}")
    return None


def _shown(resource: str, amount: int) -> int:
    return amount if resource == "cpu" else amount // 1000


def _failed(predicate: str, why: str) -> Rejection:
    return Rejection(predicate, f"Predicate {predicate} failed: {why}")
