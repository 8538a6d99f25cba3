"""What is allowed in a pod's spec, but deprecated or probably a mistake."""

from collections.abc import Iterator, Mapping
from itertools import islice

from minik8s.api.names import label_value
from minik8s.api.objects import Object, dig

from ....admission.service_account import TOKEN_VOLUME
from ...address_rules import ip_warnings
from ...rules import each
from ...storage.claim import fractional_bytes
from ...storage.disks import DEAD_VOLUMES
from .annotations import APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP
from .parts import PREFERRED, REQUIRED, each_container, each_pod_affinity_term

Warnings = Iterator[str]

_RENAMED_LABELS = {
    "beta.kubernetes.io/arch": ("1.14", "kubernetes.io/arch"),
    "beta.kubernetes.io/os": ("1.14", "kubernetes.io/os"),
    "failure-domain.beta.kubernetes.io/region": ("1.17", "topology.kubernetes.io/region"),
    "failure-domain.beta.kubernetes.io/zone": ("1.17", "topology.kubernetes.io/zone"),
    "beta.kubernetes.io/instance-type": ("1.17", "node.kubernetes.io/instance-type"),
}
_DEPRECATED_LABELS = {
    **{old: f'deprecated since v{since}; use "{new}" instead' for old, (since, new) in _RENAMED_LABELS.items()},
    "node-role.kubernetes.io/master": 'use "node-role.kubernetes.io/control-plane" instead',
}
_DEAD_ANNOTATIONS = {
    "scheduler.alpha.kubernetes.io/critical-pod": 'non-functional in v1.16+; use the "priorityClassName" field instead',
    "security.alpha.kubernetes.io/sysctls": 'non-functional in v1.11+; use the "sysctls" field instead',
    "security.alpha.kubernetes.io/unsafe-sysctls": 'non-functional in v1.11+; use the "sysctls" field instead',
}
_MOST_OVERLAPS = 20
_MAY_BE_DROPPED = "which may be dropped when using apply"
_NO_SELECTOR = "labelSelector: a null labelSelector results in matching no pod"


def pod_warnings(pod: Object, prefix: str = "") -> Warnings:
    """`prefix` is the path of a template, with a dot after it."""
    spec, path = pod["spec"], f"{prefix}spec"
    for key in spec.get("nodeSelector", ()):
        if key in _DEPRECATED_LABELS:
            yield f"{path}.nodeSelector[{key}]: {_DEPRECATED_LABELS[key]}"
    if "affinity" in spec or "topologySpreadConstraints" in spec:
        yield from _placement_warnings(spec, path)
    if annotations := pod["metadata"].get("annotations"):
        yield from _annotation_warnings(annotations, f"{prefix}metadata.annotations", spec, in_template=bool(prefix))
    for index, volume in enumerate(spec.get("volumes", ())):
        yield from _volume_warnings(volume, f"{path}.volumes[{index}]")
    if "hostAliases" in spec or "imagePullSecrets" in spec or "dnsConfig" in spec:
        yield from _list_warnings(spec, path)
    yield from _container_warnings(spec, path)
    if spec["terminationGracePeriodSeconds"] < 0:
        advice = "must be >= 0; negative values are invalid and will be treated as 1"
        yield f"{path}.terminationGracePeriodSeconds: {advice}"


def _container_warnings(spec: Object, path: str) -> Warnings:
    ports: list[tuple[str, Object]] = []
    for here, container in each_container(spec, path):
        for which, amounts in container["resources"].items():
            for name in ("memory", "ephemeral-storage") if which != "claims" else ():
                if name in amounts:
                    yield from fractional_bytes(f"{here}.resources.{which}[{name}]", amounts[name])
        if len(container.get("env", ())) > 1:
            yield from _env_warnings(container, here)
        if "ports" in container:
            ports += each(container, "ports", here)
    if ports:
        yield from _port_warnings(ports)


def claim_warnings(spec: Object, path: str) -> Warnings:
    for which, amounts in spec["resources"].items():
        yield from fractional_bytes(f"{path}.resources.{which}[storage]", amounts.get("storage"))


def _label_warnings(path: str, key: str) -> Warnings:
    if key in _DEPRECATED_LABELS:
        yield f"{path}: {key} is {_DEPRECATED_LABELS[key]}"


def node_selector_term_warnings(term: Object, path: str) -> Warnings:
    for here, expression in each(term, "matchExpressions", path):
        yield from _label_warnings(f"{here}.key", expression["key"])
        for there, value in each(expression, "values", here):
            yield from (f"{there}: {value} is invalid, {complaint}" for complaint in label_value(value))


def _placement_warnings(spec: Object, path: str) -> Warnings:
    rules, here = dig(spec, "affinity", "nodeAffinity", default={}), f"{path}.affinity.nodeAffinity"
    terms = list(each(rules.get(REQUIRED, {}), "nodeSelectorTerms", f"{here}.{REQUIRED}"))
    terms += [(f"{there}.preference", term["preference"]) for there, term in each(rules, PREFERRED, here)]
    for there, term in terms:
        yield from node_selector_term_warnings(term, there)
    constraints = list(each(spec, "topologySpreadConstraints", path))
    for there, constraint in constraints:
        yield from _label_warnings(f"{there}.topologyKey", constraint["topologyKey"])
    for there, term in (*constraints, *each_pod_affinity_term(spec, path)):
        if "labelSelector" not in term:
            yield f"{there}.{_NO_SELECTOR}"


def _annotation_warnings(annotations: Mapping[str, str], path: str, spec: Object, *, in_template: bool) -> Warnings:
    for key, message in _DEAD_ANNOTATIONS.items():
        if key in annotations:
            yield f"{path}[{key}]: {message}"
    containers = {container["name"]: container for _, container in each_container(spec, "")}
    for key, holder in ((POD_SECCOMP, spec), *((CONTAINER_SECCOMP + name, c) for name, c in containers.items())):
        if key in annotations and not dig(holder, "securityContext", "seccompProfile"):
            yield f'{path}[{key}]: non-functional in v1.27+; use the "seccompProfile" field instead'
    if in_template and "appArmorProfile" not in spec["securityContext"]:
        for name, container in containers.items():
            if APP_ARMOR + name in annotations and not dig(container, "securityContext", "appArmorProfile"):
                yield app_armor_warning(path, name)


def app_armor_warning(path: str, container_name: str) -> str:
    return f'{path}[{APP_ARMOR}{container_name}]: deprecated since v1.30; use the "appArmorProfile" field instead'


def _volume_warnings(volume: Object, path: str) -> Warnings:
    for name, source in volume.items():
        if name in DEAD_VOLUMES:
            yield f"{path}.{name}: {DEAD_VOLUMES[name]}"
        elif name == "ephemeral":
            yield from claim_warnings(
                source["volumeClaimTemplate"]["spec"], f"{path}.ephemeral.volumeClaimTemplate.spec"
            )
        elif name in ("configMap", "secret", "downwardAPI", "projected") and source != TOKEN_VOLUME:
            yield from islice(_overlap_warnings(volume["name"], name, source), _MOST_OVERLAPS)


def _files(kind: str, source: Object) -> list[tuple[str, str]]:
    """The paths that a source writes, each with how a warning names the source."""
    if kind == "projected":
        return [file for part in source["sources"] or () for entry in part.items() for file in _files(*entry)]
    if kind == "serviceAccountToken":
        return [(source["path"], "ServiceAccountToken")]
    name = source.get("name") or source.get("secretName")
    label = kind[0].upper() + kind[1:] + (f' "{name}"' if name else "")
    return [(item["path"], label) for item in source.get("items", ())]


def _overlap_warnings(volume: str, kind: str, source: Object) -> Warnings:
    files = _files(kind, source)[:200]  # every pair is compared
    projected = kind == "projected"
    if projected and any(not part for part in source["sources"] or ()):
        yield f'volume "{volume}" (Projected) has no sources provided'
    folders = [file.rstrip("/") + "/" for file, _ in files]
    for index, folder in enumerate(folders):
        for earlier in range(index):
            if folder.startswith(folders[earlier]) or folders[earlier].startswith(folder):
                one, other = (
                    f'"{files[i][0].rstrip("/")}"' + (f" ({files[i][1]})" if projected else "")
                    for i in (index, earlier)
                )
                owner = "Projected" if projected else files[index][1]
                yield f'volume "{volume}" ({owner}): overlapping paths: {one} with {other}'


def _list_warnings(spec: Object, path: str) -> Warnings:
    for field, key in (("hostAliases", "ip"), ("imagePullSecrets", "name")):
        seen: set[str] = set()
        for here, item in each(spec, field, path):
            if (value := item.get(key, "")) in seen:
                yield f'{here}.{key}: duplicate {key} "{value}"'
            seen.add(value)
            if key == "ip":
                yield from ip_warnings(f"{here}.ip", value)
            elif not value:
                yield f'{here}.name: invalid empty name ""'
    for here, address in each(spec.get("dnsConfig", {}), "nameservers", f"{path}.dnsConfig"):
        yield from ip_warnings(here, address)


def _env_warnings(container: Object, path: str) -> Warnings:
    """A second definition is fine if it builds on the first."""
    if len({variable["name"] for variable in container["env"]}) == len(container["env"]):
        return
    defined: set[str] = set()
    for here, variable in each(container, "env", path):
        name, value = variable["name"], variable.get("value", "")
        if name in defined and (f"$({name})" not in value or value == f"$({name})"):
            yield f'{here}: hides previous definition of "{name}", {_MAY_BE_DROPPED}'
        defined.add(name)


def _port_warnings(ports: list[tuple[str, Object]]) -> Warnings:
    by_number: dict[tuple[int, str], list[tuple[str, Object]]] = {}
    by_name: dict[str, str] = {}
    for here, port in ports:
        if "hostIP" in port and "hostPort" not in port:
            yield f"{here}: hostIP set without hostPort: {_go_port(port)}"
        same_number = by_number.setdefault((port["containerPort"], port["protocol"]), [])
        for there, other in same_number[:20]:
            if all(port.get(name) == other.get(name) for name in ("hostIP", "hostPort")):
                yield f"{here}: duplicate port definition with {there}"
            elif "hostPort" not in port or "hostPort" not in other:
                yield f"{here}: overlapping port definition with {there}"
            elif port["hostPort"] == other["hostPort"] and ("hostIP" in port) != ("hostIP" in other):
                yield f"{here}: dangerously ambiguous port definition with {there}"
        same_number.append((here, port))
        if "name" in port and (first := by_name.setdefault(port["name"], here)) != here:
            effect = f"services and probes that select ports by name will use {first}"
            yield f'{here}: duplicate port name "{port["name"]}" with {first}, {effect}'


def _go_port(port: Object) -> str:
    numbers = f"HostPort:0 ContainerPort:{port['containerPort']}"
    return f"{{Name:{port.get('name', '')} {numbers} Protocol:{port['protocol']} HostIP:{port['hostIP']}}}"
