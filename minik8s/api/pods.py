"""Questions about a pod that more than one component asks."""

from collections import Counter
from typing import Literal

from .conditions import is_true
from .objects import Object, dig, is_deleting
from .quantity import milli

MIRROR = "kubernetes.io/config.mirror"
DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


def phase_of(pod: Object) -> str:
    phase: str = pod["status"].get("phase", "Pending")
    return phase


def node_of(pod: Object) -> str:
    """The name of the pod's node; empty until it is bound."""
    node: str = pod["spec"].get("nodeName", "")
    return node


def by_node(pod: Object) -> tuple[str]:
    """An index for a cache of pods."""
    return (node_of(pod),)


def is_finished(pod: Object) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def is_active(pod: Object) -> bool:
    """Whether the pod counts as a replica: it has neither finished nor been told to."""
    return not is_finished(pod) and not is_deleting(pod)


def is_ready(pod: Object) -> bool:
    return is_true(pod, "Ready")


def is_sidecar(init_container: Object) -> bool:
    return init_container.get("restartPolicy") == "Always"


def total_resources(spec: Object, which: Literal["requests", "limits"] = "requests") -> Counter[str]:
    """The most that a pod needs of each resource at any one time, in thousandths.

    Containers and sidecars run together. Each init container runs alone, beside the sidecars before it.
    """

    def amounts(values: Object) -> Counter[str]:
        return Counter({name: milli(quantity) for name, quantity in values.items()})

    def of(holder: Object) -> Counter[str]:
        return amounts(dig(holder, "resources", which, default={}))

    total: Counter[str] = Counter()
    init_peak: Counter[str] = Counter()
    for container in spec.get("initContainers", ()):
        if is_sidecar(container):
            total.update(of(container))
        else:
            init_peak |= total + of(container)
    for container in spec["containers"]:
        total.update(of(container))
    if init_peak:
        total |= init_peak
    if "resources" in spec:
        total = Counter({**total, **of(spec)})
    if "overhead" in spec:
        total.update({name: n for name, n in amounts(spec["overhead"]).items() if which == "requests" or name in total})
    return total


def qos_class(spec: Object) -> str:
    """Guaranteed if all CPU and memory is limited to what is requested; BestEffort if none is asked for."""
    holders = [spec] if "resources" in spec else [*spec.get("initContainers", ()), *(spec["containers"] or ())]
    if not any(holder.get("resources") for holder in holders):
        return "BestEffort"
    pairs = [
        [max(milli(dig(holder, "resources", which, name, default="0")), 0) for which in ("requests", "limits")]
        for holder in holders
        for name in ("cpu", "memory")
    ]
    if not any(request or limit for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(request == limit > 0 for request, limit in pairs) else "Burstable"
