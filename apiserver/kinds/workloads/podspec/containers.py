"""Containers of all three sorts: init, ordinary and ephemeral."""

from collections.abc import Iterable, Mapping

from minik8s.api.names import dns_label
from minik8s.api.objects import Object
from minik8s.api.pods import is_sidecar

from ....registry.invalid import Errors, duplicate, forbidden, invalid, not_found, required
from ....registry.metadata import follows
from ...field_rules import choices
from ...rules import PROTOCOLS, each, must_be_one_of, must_follow, one_of, port_name, port_number
from .env import validate_env, validate_env_from
from .mounts import validate_devices, validate_mounts
from .parts import LASTING, containers_of
from .probes import PROBES, validate_lifecycle, validate_probe
from .resources import claim_names, validate_amounts, validate_claim_uses
from .security import validate_container_security

Volumes = Mapping[str, Object]

_POLICIES = {
    "terminationMessagePolicy": ("File", "FallbackToLogsOnError"),
    "imagePullPolicy": ("Always", "IfNotPresent", "Never"),
}
_SUPERVISION = ("lifecycle", *PROBES)
_NOT_EPHEMERAL = ("ports", "resources", "resizePolicy", *PROBES, "lifecycle")


def validate_containers(spec: Object, path: str, volumes: Volumes) -> Errors:
    if not spec["containers"]:
        yield required(f"{path}.containers")
    names: set[str] = set()
    claims = claim_names(spec)
    for sort, validate_sort in _SORTS.items():
        for here, container in each(spec, sort, path) if sort in spec else ():
            yield from _validate_common(container, here, spec, volumes, claims)
            if container["name"] in names:
                yield duplicate(f"{here}.name", container["name"])
            names.add(container["name"])
            yield from validate_sort(container, here, spec)
        if sort == "containers":
            yield from _validate_host_ports(each(spec, sort, path))
    if "ephemeralContainers" in spec:
        yield from _validate_targets(spec, path)


def _validate_common(container: Object, path: str, spec: Object, volumes: Volumes, claims: set[str]) -> Errors:
    yield from must_follow(dns_label, f"{path}.name", container["name"])
    if "image" not in container:
        yield required(f"{path}.image")
    if "ports" in container:
        yield from _validate_ports(container, path)
    if "env" in container:
        yield from validate_env(container, path)
    if "envFrom" in container:
        yield from validate_env_from(container, path)
    if "volumeMounts" in container:
        yield from validate_mounts(container, path, volumes)
    if "volumeDevices" in container:
        yield from validate_devices(container, path, volumes)
    yield from choices(container, path, _POLICIES)
    if resources := container["resources"]:
        yield from validate_amounts(resources, f"{path}.resources")
    if "claims" in resources:
        yield from validate_claim_uses(resources, f"{path}.resources", claims)
    if "resizePolicy" in container:
        yield from _validate_resize_policy(container["resizePolicy"], f"{path}.resizePolicy", spec)
    if "securityContext" in container:
        yield from validate_container_security(container["securityContext"], f"{path}.securityContext", spec)


def _validate_ports(container: Object, path: str) -> Errors:
    names: set[str] = set()
    for here, port in each(container, "ports", path):
        if name := port.get("name"):
            if port_name(name):
                yield from follows(port_name, f"{here}.name", name)
            elif name in names:
                yield duplicate(f"{here}.name", name)
            names.add(name)
        if port["containerPort"]:
            yield from port_number(f"{here}.containerPort", port["containerPort"])
        else:
            yield required(f"{here}.containerPort")
        if "hostPort" in port:
            yield from port_number(f"{here}.hostPort", port["hostPort"])
        yield from one_of(f"{here}.protocol", port["protocol"], PROTOCOLS)


def _validate_host_ports(together: Iterable[tuple[str, Object]]) -> Errors:
    """Containers that run at the same time cannot hold the same port of the node."""
    taken: set[str] = set()
    for path, container in together:
        for index, port in enumerate(container.get("ports", ())):
            if "hostPort" in port:
                if (address := f"{port['protocol']}/{port.get('hostIP', '')}/{port['hostPort']}") in taken:
                    yield duplicate(f"{path}.ports[{index}].hostPort", address)
                taken.add(address)


def _validate_resize_policy(policies: list[Object], path: str, spec: Object) -> Errors:
    seen: set[str] = set()
    for index, policy in enumerate(policies):
        resource, restart = policy["resourceName"], policy["restartPolicy"]
        if resource in seen:
            yield duplicate(f"{path}[{index}]", resource)
        seen.add(resource)
        yield from must_be_one_of(path, resource, ("cpu", "memory"))
        yield from must_be_one_of(path, restart, ("NotRequired", "RestartContainer"))
        if spec["restartPolicy"] == "Never" and restart != "NotRequired":
            yield invalid(path, restart, "must be 'NotRequired' when `restartPolicy` is 'Never'")


def _validate_supervision(container: Object, path: str, spec: Object) -> Errors:
    if "lifecycle" in container:
        yield from validate_lifecycle(
            container["lifecycle"], f"{path}.lifecycle", spec["terminationGracePeriodSeconds"]
        )
    for name in PROBES:
        if name in container:
            yield from validate_probe(container[name], f"{path}.{name}", name)


def _validate_init(container: Object, path: str, spec: Object) -> Errors:
    # Each runs alone, and Kubernetes reports it as the first of a list of its own.
    yield from _validate_host_ports([(f"{path.rpartition('[')[0]}[0]", container)])
    if is_sidecar(container):
        yield from _validate_supervision(container, path, spec)
        return
    for name in _SUPERVISION:
        if name in container:
            yield forbidden(f"{path}.{name}", "may not be set for init containers without restartPolicy=Always")


def _validate_targets(spec: Object, path: str) -> Errors:
    names = {container["name"] for container in containers_of(spec, LASTING)}
    for here, container in each(spec, "ephemeralContainers", path):
        if (target := container.get("targetContainerName")) and target not in names:
            yield not_found(f"{here}.targetContainerName", target)


def _validate_ephemeral(container: Object, path: str, spec: Object) -> Errors:
    refused = [
        f"{path}.{name}" for name in _NOT_EPHEMERAL if name in container and (name != "resources" or container[name])
    ]
    for here, mount in each(container, "volumeMounts", path):
        refused += [f"{here}.{name}" for name in ("subPath", "subPathExpr") if name in mount]
    for field in refused:
        yield forbidden(field, "cannot be set for an Ephemeral Container")


_SORTS = {
    "containers": _validate_supervision,
    "initContainers": _validate_init,
    "ephemeralContainers": _validate_ephemeral,
}
