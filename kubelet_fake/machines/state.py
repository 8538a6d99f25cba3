"""What a node knows that is not in its files: its services, its kernel's settings, its journal."""

from dataclasses import dataclass, field
from typing import Self

import orjson

from minik8s import KUBERNETES_VERSION

from ..system.inodes import Directory, File

MANIFESTS = "/etc/kubernetes/manifests"
_NAME = "state.json"


@dataclass
class Service:
    active: bool = True
    """Whether it was last started, or stopped."""
    exit_code: int = 0
    """Not zero while it fails to start."""
    command: list[str] = field(default_factory=list)
    definition: str | None = None
    """The unit and its drop-ins as of the last daemon-reload; None for those that the node came with."""
    since: float = 0

    @property
    def is_up(self) -> bool:
        return self.active and not self.exit_code


@dataclass
class State:
    services: dict[str, Service] = field(default_factory=lambda: {"kubelet": Service(), "containerd": Service()})
    journal: list[tuple[float, str, str]] = field(default_factory=list)
    """The time, the unit and the line."""
    obstacle: str = ""
    """Why a kubelet that runs cannot reach the API server."""
    static_pod_path: str = MANIFESTS
    kubelet_version: str = KUBERNETES_VERSION
    max_pods: int = 0
    held: list[str] = field(default_factory=lambda: ["kubeadm", "kubectl", "kubelet"])
    repository: str = KUBERNETES_VERSION[1:].rpartition(".")[0]
    """The minor version whose packages apt knows of."""
    sysctls: dict[str, str] = field(default_factory=dict)
    modules: list[str] = field(default_factory=list)
    swap: bool = False
    given_flags: dict[str, dict[str, str]] = field(default_factory=dict)
    """The flags from `minik8s up` that the control plane's manifests have been given."""
    etcd_member: str = "first"
    etcd_folder: str = "/var/lib/etcd"
    """The data directory that the cluster's objects are taken to be in."""
    seal: str = ""
    """The key that shows a snapshot to be one that etcdctl saved."""

    @classmethod
    def load(cls, disk: Directory) -> Self:
        if not isinstance(file := disk.get(_NAME), File):
            return cls()
        stored = orjson.loads(file.data)
        return cls(**stored | {"services": {name: Service(**its) for name, its in stored["services"].items()}})

    def save(self, disk: Directory) -> None:
        disk.put(_NAME, File(orjson.dumps(self), disk=disk.disk))
