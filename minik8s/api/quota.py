"""What an object uses of a ResourceQuota. Admission charges it, and the quota controller recounts it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Literal

from .conditions import conditions_of, find_condition
from .names import is_native_resource
from .objects import Object, dig
from .pods import is_finished, qos_class, total_resources
from .quantity import Quantity, parse_quantity
from .resources import PERSISTENT_VOLUME_CLAIMS, PODS, SERVICES, Resource
from .selectors import Requirement
from .times import parse_timestamp
from .volumes import class_of

Usage = dict[str, Quantity]
"""Amounts, under the names that a quota's `hard` gives them."""

ZERO, ONE = Quantity(Fraction(0)), Quantity(Fraction(1))

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_BY_STORAGE_CLASS, _BY_DEVICE_CLASS = ".storageclass.storage.k8s.io/", ".deviceclass.resource.k8s.io/devices"
_RESOURCE_CLAIMS = "resourceclaims.resource.k8s.io"
_MOST_DEVICES = 32
_COUNTED_BY_PLURAL = (
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
)
_USED_BY = {
    **{plural: plural for plural in _COUNTED_BY_PLURAL},
    **{prefix + name: "pods" for prefix in ("", "requests.", "limits.") for name in _COMPUTE},
    "requests.storage": "persistentvolumeclaims",
    "services.loadbalancers": "services",
    "services.nodeports": "services",
    "count/events": None,
}


def used_by(name: str) -> str | None:
    """The resource whose objects use up `name`, spelled as `str(Resource)` is. None if nothing does."""
    if name in _USED_BY:
        return _USED_BY[name]
    if name.startswith("count/"):
        return name.removeprefix("count/")
    if name.endswith((f"{_BY_STORAGE_CLASS}persistentvolumeclaims", f"{_BY_STORAGE_CLASS}requests.storage")):
        return "persistentvolumeclaims"
    if name.endswith(_BY_DEVICE_CLASS):
        return _RESOURCE_CLAIMS
    is_extended = name.startswith("requests.") and not is_native_resource(name)
    return "pods" if is_extended or name.startswith(("hugepages-", "requests.hugepages-")) else None


def usage_of(resource: Resource, obj: Object, now: float) -> Usage:
    """All that one object uses, whatever a quota limits."""
    usage = {f"count/{resource}": ONE}
    if resource == PODS and (is_finished(obj) or now > charged_until(obj)):
        return usage
    if str(resource) in _COUNTED_BY_PLURAL:
        usage[resource.plural] = ONE
    particular = _PARTICULAR_USAGE.get(str(resource))
    return usage | particular(obj) if particular else usage


def charged_until(pod: Object) -> float:
    """A pod that is stuck terminating, as on a lost node, stops counting so that its replacement fits."""
    metadata = pod["metadata"]
    if "deletionTimestamp" not in metadata:
        return math.inf
    return parse_timestamp(metadata["deletionTimestamp"]) + int(metadata.get("deletionGracePeriodSeconds", 0))


def total(usages: Iterable[Mapping[str, Quantity]], names: Iterable[str]) -> Usage:
    """The sum for each of `names`, in the notation of its first amount."""
    sums = dict.fromkeys(names, ZERO)
    for usage in usages:
        for name, so_far in sums.items():
            if amount := usage.get(name):
                sums[name] = Quantity(so_far.value + amount.value, so_far.notation) if so_far.value else amount
    return sums


def in_scope(quota: Object, resource: Resource, obj: Object) -> bool:
    """Whether the object meets all the quota's scopes. Only pods and claims can meet any."""
    spec = quota.get("spec") or {}
    scopes = [Requirement(scope, "Exists") for scope in spec.get("scopes") or ()]
    for term in dig(spec, "scopeSelector", "matchExpressions", default=()):
        scopes.append(Requirement(term["scopeName"], term["operator"], tuple(term.get("values") or ())))
    meets = {PODS: _pod_meets, PERSISTENT_VOLUME_CLAIMS: _claim_meets}.get(resource)
    return all(meets is not None and meets(obj, scope) for scope in scopes)


def _pod_meets(pod: Object, scope: Requirement) -> bool:
    spec = pod["spec"]
    match scope.key:
        case "Terminating" | "NotTerminating":
            return ("activeDeadlineSeconds" in spec) == (scope.key == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return (qos_class(spec) == "BestEffort") == (scope.key == "BestEffort")
        case "PriorityClass":
            return scope.matches({scope.key: spec["priorityClassName"]} if "priorityClassName" in spec else {})
        case "CrossNamespacePodAffinity":
            return any(term.get("namespaces") or "namespaceSelector" in term for term in _affinity_terms(spec))
    return False


def _claim_meets(claim: Object, scope: Requirement) -> bool:
    classes = (
        dig(claim, "spec", "volumeAttributesClassName"),
        dig(claim, "status", "currentVolumeAttributesClassName"),
        dig(claim, "status", "modifyVolumeStatus", "targetVolumeAttributesClassName"),
    )
    candidates = [{scope.key: name} for name in classes if name] or [{}]
    return scope.key == "VolumeAttributesClass" and any(map(scope.matches, candidates))


def _stated(spec: Object, which: str) -> list[Object]:
    """The requests or the limits of the pod as a whole, and then of each container."""
    holders = (spec, *spec["containers"], *spec.get("initContainers", ()))
    return [dig(holder, "resources", which, default={}) for holder in holders]


def _affinity_terms(spec: Object) -> Iterable[Object]:
    for kind in ("podAffinity", "podAntiAffinity"):
        rules = dig(spec, "affinity", kind, default={})
        yield from rules.get("requiredDuringSchedulingIgnoredDuringExecution") or ()
        for weighted in rules.get("preferredDuringSchedulingIgnoredDuringExecution") or ():
            yield weighted["podAffinityTerm"]


def _pod_usage(pod: Object) -> Usage:
    usage = {f"limits.{name}": amount for name, amount in _pod_amounts(pod, "limits").items() if name in _COMPUTE}
    for name, amount in _pod_amounts(pod, "requests").items():
        usage[f"requests.{name}"] = amount
        if name in _COMPUTE or name.startswith("hugepages-"):
            usage[name] = amount
    return usage


def _pod_amounts(pod: Object, which: Literal["requests", "limits"]) -> Usage:
    """While a pod is being resized it is charged the larger of what it has and what it asks for."""
    spec = pod["spec"]
    amounts = total_resources(spec, which)
    granted = {s["name"]: s for s in dig(pod, "status", "containerStatuses", default=()) if "resources" in s}
    if any(granted.get(c["name"], c).get("resources") != c.get("resources") for c in spec["containers"]):
        actual = total_resources(spec | {"containers": [granted.get(c["name"], c) for c in spec["containers"]]}, which)
        pending = find_condition(conditions_of(pod), "PodResizePending")
        amounts = actual if pending and pending.get("reason") == "Infeasible" else amounts | actual
    written = {name: text for stated in reversed(_stated(spec, which)) for name, text in stated.items()}
    return {
        name: Quantity(Fraction(amount, 1000), parse_quantity(written.get(name, "0")).notation)
        for name, amount in amounts.items()
    }


def _service_usage(service: Object) -> Usage:
    spec = service["spec"]
    ports = spec.get("ports", ()) if spec.get("type") in ("NodePort", "LoadBalancer") else ()
    if spec.get("allocateLoadBalancerNodePorts") is False:
        ports = [port for port in ports if port.get("nodePort")]
    balancers = ONE if spec.get("type") == "LoadBalancer" else ZERO
    return {"services.nodeports": Quantity(Fraction(len(ports))), "services.loadbalancers": balancers}


def _claim_usage(claim: Object) -> Usage:
    sizes = (
        dig(claim, "spec", "resources", "requests", "storage"),
        dig(claim, "status", "allocatedResources", "storage"),
    )
    size = max((parse_quantity(text) for text in sizes if text), default=ZERO)
    usage = {"persistentvolumeclaims": ONE, "requests.storage": size._replace(value=Fraction(math.ceil(size.value)))}
    name = class_of(claim)
    return usage | {name + _BY_STORAGE_CLASS + what: amount for what, amount in usage.items() if name}


def _device_usage(claim: Object) -> Usage:
    """Of a request with alternatives, each class is charged the most that it could be asked for."""
    devices: Counter[str] = Counter()
    for request in dig(claim, "spec", "devices", "requests", default=()):
        most: Counter[str] = Counter()
        for option in [request["exactly"]] if "exactly" in request else request.get("firstAvailable", ()):
            count = _MOST_DEVICES if option.get("allocationMode") == "All" else option.get("count", 1)
            most |= Counter({option["deviceClassName"]: count})
        devices += most
    return {name + _BY_DEVICE_CLASS: Quantity(Fraction(count)) for name, count in devices.items()}


_PARTICULAR_USAGE = {
    str(PODS): _pod_usage,
    str(SERVICES): _service_usage,
    str(PERSISTENT_VOLUME_CLAIMS): _claim_usage,
    _RESOURCE_CLAIMS: _device_usage,
}
