"""The simulated machines, and how each describes itself in its Node."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network

from minik8s import KUBERNETES_VERSION
from minik8s.api.conditions import conditions_of, find_condition, with_condition
from minik8s.api.nodes import LABEL_HOSTNAME
from minik8s.api.objects import Object
from minik8s.api.times import timestamp

CONTROL_PLANE = "controlplane"
CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane"
HIGHEST_NUMBER = 16_000
OS, ARCHITECTURE, KERNEL = "linux", "amd64", "6.8.0-minik8s"
KUBELET_PORT = 10250

_FIRST_ADDRESS = IPv4Address("172.30.1.2")
_FIRST_SPARE_RANGE = IPv4Address("100.64.0.0")
_HEALTHY = (
    ("MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    ("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    ("PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
    ("Ready", "True", "KubeletReady", "kubelet is posting ready status"),
)


@dataclass(frozen=True)
class Machine:
    """Its name and addresses follow from its number, so kubelet processes agree on them without talking."""

    number: int
    """0 is the control plane's machine; workers count from 1."""
    cpu: str = "4"
    memory: str = "16Gi"
    max_pods: int = 110
    extra_labels: Mapping[str, str] = field(default_factory=dict)
    extra_taints: Sequence[Object] = ()
    kubelet_version: str = KUBERNETES_VERSION

    @property
    def name(self) -> str:
        return f"node{self.number:02}" if self.number else CONTROL_PLANE

    @property
    def address(self) -> str:
        return str(_FIRST_ADDRESS + self.number)

    @property
    def spare_pod_range(self) -> IPv4Network:
        """Where its pods' addresses come from while the Node has no podCIDR."""
        return IPv4Network((_FIRST_SPARE_RANGE + 256 * self.number, 24))

    @property
    def own_labels(self) -> dict[str, str]:
        """The labels that a kubelet puts back each time it starts."""
        platform = {"kubernetes.io/arch": ARCHITECTURE, "kubernetes.io/os": OS}
        return {f"beta.{key}": value for key, value in platform.items()} | platform | {LABEL_HOSTNAME: self.name}

    @property
    def capacity(self) -> dict[str, str]:
        return {
            "cpu": self.cpu,
            "ephemeral-storage": "100Gi",
            "hugepages-1Gi": "0",
            "hugepages-2Mi": "0",
            "memory": self.memory,
            "pods": str(self.max_pods) if self.max_pods % 1000 else f"{self.max_pods // 1000}k",
        }

    def new_node(self, now: float) -> Object:
        labels, taints = self.own_labels | dict(self.extra_labels), list(self.extra_taints)
        if self.name == CONTROL_PLANE:
            labels |= {CONTROL_PLANE_ROLE: "", "node.kubernetes.io/exclude-from-external-load-balancers": ""}
            taints.append({"key": CONTROL_PLANE_ROLE, "effect": "NoSchedule"})
        annotations = {"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": self.name, "labels": labels, "annotations": annotations},
            "spec": {"taints": taints},
            "status": self.status({}, now),
        }

    def status(self, node: Object, now: float) -> Object:
        """The node's status with the kubelet's part of it put right. What others added stays."""
        old: Object = node.get("status", {})
        # An extended resource is advertised by adding it to the capacity.
        capacity = old.get("capacity", {}) | self.capacity
        return old | {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": _healthy(conditions_of(node), now),
            "addresses": [{"type": "InternalIP", "address": self.address}, {"type": "Hostname", "address": self.name}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": KUBELET_PORT}},
            "nodeInfo": self._system(),
        }

    def _system(self) -> Object:
        machine_id, boot_id = (uuid.uuid5(uuid.NAMESPACE_DNS, f"{what}.{self.name}") for what in ("machine", "boot"))
        return {
            "machineID": machine_id.hex,
            "systemUUID": str(machine_id),
            "bootID": str(boot_id),
            "kernelVersion": KERNEL,
            "osImage": "minik8s (simulated)",
            "containerRuntimeVersion": "containerd://2.1.4",
            "kubeletVersion": self.kubelet_version,
            "kubeProxyVersion": "",
            "operatingSystem": OS,
            "architecture": ARCHITECTURE,
        }


def _healthy(conditions: list[Object], now: float) -> list[Object]:
    for type_, status, reason, message in _HEALTHY:
        wanted = {"type": type_, "status": status, "reason": reason, "message": message}
        if not wanted.items() <= (find_condition(conditions, type_) or {}).items():
            conditions = with_condition(conditions, wanted | {"lastHeartbeatTime": timestamp(now)}, now)
    return conditions
