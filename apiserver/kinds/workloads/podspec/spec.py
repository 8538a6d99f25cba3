"""A pod's spec as a whole, and a template for one."""

from minik8s.api.names import Rule, dns_label, dns_subdomain, qualified_name
from minik8s.api.objects import Object

from ....registry.invalid import Errors, forbidden, invalid, required
from ....registry.metadata import follows, validate_annotations, validate_labels
from ...field_rules import LARGEST_INT32, Check, between, choices
from ...rules import each, must_be_one_of
from ...scheduling_rules import validate_tolerations
from .annotations import validate_pod_annotations
from .containers import validate_containers
from .dns import validate_dns_config, validate_host_aliases
from .parts import containers_of
from .placement import validate_affinity, validate_scheduling_gates, validate_spread
from .resources import validate_amounts, validate_pod_claims, validate_pod_resources
from .security import validate_pod_security, validate_shared_processes, validate_user_namespace
from .volumes import sort_volumes
from .windows import validate_host_processes, validate_os

_POLICIES = {
    "restartPolicy": ("Always", "OnFailure", "Never"),
    "dnsPolicy": ("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
}
_NAMES: dict[str, Rule] = {
    "serviceAccountName": dns_subdomain,
    "nodeName": dns_subdomain,
    "hostname": dns_label,
    "subdomain": dns_label,
    "priorityClassName": dns_subdomain,
    "runtimeClassName": dns_subdomain,
}


def _validate_readiness_gates(spec: Object, path: str) -> Errors:
    for here, gate in each(spec, "readinessGates", path):
        yield from follows(qualified_name, f"{here}.conditionType", gate["conditionType"])


_PARTS: dict[str, Check] = {
    "resourceClaims": validate_pod_claims,
    "resources": validate_pod_resources,
    "nodeSelector": lambda spec, path: validate_labels(spec["nodeSelector"], f"{path}.nodeSelector"),
    "affinity": validate_affinity,
    "dnsConfig": validate_dns_config,
    "readinessGates": _validate_readiness_gates,
    "schedulingGates": validate_scheduling_gates,
    "topologySpreadConstraints": validate_spread,
    "hostUsers": validate_user_namespace,
    "shareProcessNamespace": validate_shared_processes,
    "activeDeadlineSeconds": lambda spec, path: between(
        f"{path}.activeDeadlineSeconds", spec["activeDeadlineSeconds"], 1, LARGEST_INT32
    ),
    "tolerations": lambda spec, path: validate_tolerations(spec["tolerations"], f"{path}.tolerations"),
    "hostAliases": validate_host_aliases,
    "preemptionPolicy": lambda spec, path: must_be_one_of(
        f"{path}.preemptionPolicy", spec["preemptionPolicy"], ("PreemptLowerPriority", "Never")
    ),
    "overhead": lambda spec, path: validate_amounts({"limits": spec["overhead"]}, f"{path}.overhead"),
    "os": validate_os,
}
"""The checks of optional fields. Each runs only if its field is there, and gets the whole spec."""


def validate_pod_spec(spec: Object, path: str, pod_name: str = "") -> Errors:
    """A template has no `pod_name`."""
    volumes, errors = sort_volumes(spec, path, pod_name) if "volumes" in spec else ({}, [])
    yield from errors
    yield from validate_containers(spec, path, volumes)
    if "hostNetwork" in spec:
        yield from _validate_host_network(spec, path)
    yield from choices(spec, path, _POLICIES)
    if spec["securityContext"]:
        yield from validate_pod_security(spec, path)
    if spec["dnsPolicy"] == "None" and "dnsConfig" not in spec:
        yield required(f"{path}.dnsConfig", "must provide `dnsConfig` when `dnsPolicy` is None")
    for name in spec:
        if name in _PARTS:
            yield from _PARTS[name](spec, path)
        elif name in _NAMES:
            yield from follows(_NAMES[name], f"{path}.{name}", spec[name])
    if any("windowsOptions" in holder.get("securityContext", ()) for holder in (spec, *containers_of(spec))):
        yield from validate_host_processes(spec, path)


def _validate_host_network(spec: Object, path: str) -> Errors:
    for here, container in each(spec, "containers", path):
        for there, port in each(container, "ports", here):
            if port.get("hostPort", port["containerPort"]) != port["containerPort"]:
                detail = "must match `containerPort` when `hostNetwork` is true"
                yield invalid(f"{there}.hostPort", port["hostPort"], detail)


def validate_template(template: Object, path: str) -> Errors:
    metadata, spec = template["metadata"], template["spec"]
    yield from validate_labels(metadata.get("labels", {}), f"{path}.labels")
    if annotations := metadata.get("annotations"):
        yield from validate_annotations(annotations, f"{path}.annotations")
        yield from validate_pod_annotations(annotations, f"{path}.annotations", spec, f"{path}.spec")
    yield from validate_pod_spec(spec, f"{path}.spec")
    if "ephemeralContainers" in spec:
        yield forbidden(f"{path}.spec.ephemeralContainers", "ephemeral containers not allowed in pod template")
