"""The downward API: what a pod may learn of itself, in a variable or in a file."""

import json

from minik8s.api.objects import Object, dig
from minik8s.api.quantity import milli

from ..nodes.machine import Machine


def field_value(pod: Object, path: str, host_ip: str = "", pod_ip: str = "") -> str:
    """For a fieldRef, such as `metadata.labels['app']`."""
    path, subscripted, key = path.removesuffix("']").partition("['")
    if path.startswith("status."):
        return host_ip if path.startswith("status.hostIP") else pod_ip
    value = dig(pod, *path.split("."), default={})
    if subscripted:
        return str(value.get(key, ""))
    if isinstance(value, dict):
        return "\n".join(f"{name}={json.dumps(text, ensure_ascii=False)}" for name, text in sorted(value.items()))
    return str(value)


def resource_value(pod: Object, selector: Object, machine: Machine, container_name: str = "") -> str:
    """For a resourceFieldRef. A container without a limit may use all that its pod or its node has."""
    name, spec = selector.get("containerName") or container_name, pod["spec"]
    container: Object = next(
        (c for c in (*spec["containers"], *spec.get("initContainers", ())) if c["name"] == name), {}
    )
    part, _, resource = selector["resource"].partition(".")
    amount = dig(container, "resources", part, resource)
    if amount is None and part == "limits":
        amount = dig(spec, "resources", part, resource) or machine.capacity.get(resource)
    return str(-(-milli(amount or "0") // (milli(selector.get("divisor") or "0") or 1000)))
