"""What a pod takes from its node. The scheduler and the kubelet must count alike."""

from collections.abc import Iterable
from typing import NamedTuple

from .objects import Object, dig
from .pods import is_sidecar, total_resources
from .quantity import milli

ANY_ADDRESS = "0.0.0.0"
ONE_POD = 1000
"""A pod's share of the resource `pods`, in thousandths like all amounts."""


class HostPort(NamedTuple):
    address: str
    protocol: str
    number: int

    def clashes_with(self, other: "HostPort") -> bool:
        return self[1:] == other[1:] and (self.address == other.address or ANY_ADDRESS in (self.address, other.address))


def host_ports(spec: Object) -> list[HostPort]:
    lasting = [*filter(is_sidecar, spec.get("initContainers", ())), *spec["containers"]]
    return [
        HostPort(port.get("hostIP", ANY_ADDRESS), port.get("protocol", "TCP"), port["hostPort"])
        for container in lasting
        for port in container.get("ports", ())
        if port.get("hostPort")
    ]


def any_clash(wanted: Iterable[HostPort], taken: Iterable[HostPort]) -> bool:
    return any(port.clashes_with(other) for other in taken for port in wanted)


def requests_of(spec: Object) -> dict[str, int]:
    """What a pod reserves, its own place among the node's pods included."""
    return {"pods": ONE_POD} | {name: amount for name, amount in total_resources(spec).items() if amount}


def granted_spec(pod: Object) -> Object:
    """The pod's spec with the resources that its containers have now, which differ while a resize is pending."""
    statuses = [*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ())]
    granted = {status["name"]: {"resources": status["resources"]} for status in statuses if "resources" in status}
    spec: Object = pod["spec"]
    kinds = (kind for kind in ("initContainers", "containers") if kind in spec)
    return spec | {kind: [c | granted.get(c["name"], {}) for c in spec[kind]] for kind in kinds}


def allocatable_of(node: Object) -> dict[str, int]:
    return {name: milli(quantity) for name, quantity in dig(node, "status", "allocatable", default={}).items()}
