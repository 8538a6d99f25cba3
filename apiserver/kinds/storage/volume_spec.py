"""The spec of a PersistentVolume, which a VolumeAttachment can also hold inline."""

import posixpath

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object
from minik8s.api.quantity import milli

from ...registry.invalid import Errors, forbidden, invalid, required, unsupported
from ...schema.defaults import default_values
from ..field_rules import no_backsteps
from ..rules import if_set, must_follow, needs, one_of, validate_driver_name
from ..scheduling_rules import validate_node_selector
from .claim_spec import VOLUME_MODES, validate_access_modes
from .disks import DISK_SOURCES, SPELLED_IN_ERRORS

_CSI_SECRETS = (
    "controllerPublishSecretRef",
    "controllerExpandSecretRef",
    "nodePublishSecretRef",
    "nodeExpandSecretRef",
)

default_values("core.v1.PersistentVolumeSpec", persistentVolumeReclaimPolicy="Retain", volumeMode="Filesystem")


def sources_of(spec: Object) -> Object:
    """The fields that say where the data is. A valid volume has one."""
    return {name: spec[name] for name in (*DISK_SOURCES, "local", "csi") if name in spec}


def validate_volume_spec(spec: Object, path: str, *, inline: bool = False) -> Errors:
    yield from needs(spec, path, "accessModes")
    yield from validate_access_modes(spec.get("accessModes", []), f"{path}.accessModes")
    policy = spec["persistentVolumeReclaimPolicy"]
    yield from one_of(f"{path}.persistentVolumeReclaimPolicy", policy, ("Delete", "Recycle", "Retain"))
    yield from one_of(f"{path}.volumeMode", spec["volumeMode"], VOLUME_MODES)
    yield from _inline_errors(spec, path) if inline else _own_errors(spec, path)
    sources = list(sources_of(spec).items())
    if not sources:
        yield required(path, "must specify a volume type")
    for name, source in sources[:1]:
        yield from _source_errors(name, source, f"{path}.{SPELLED_IN_ERRORS.get(name, name)}")
    for name, _ in sources[1:]:
        yield forbidden(f"{path}.{name}", "may not specify more than 1 volume type")
    if policy == "Recycle" and "hostPath" in spec and posixpath.normpath(spec["hostPath"]["path"]) == "/":
        detail = "may not be 'recycle' for a hostPath mount of '/'"
        yield forbidden(f"{path}.persistentVolumeReclaimPolicy", detail)
    if (attributes := spec.get("volumeAttributesClassName")) is not None:
        yield from must_follow(dns_subdomain, f"{path}.volumeAttributesClassName", attributes)
        if "csi" not in spec:
            yield required(f"{path}.csi", "has to be specified when using volumeAttributesClassName")


def _own_errors(spec: Object, path: str) -> Errors:
    capacity = spec.get("capacity", {})
    yield from needs(spec, path, "capacity")
    if list(capacity) != ["storage"]:
        yield unsupported(f"{path}.capacity", capacity or None, ["storage"])
    for name, amount in capacity.items():
        if milli(amount) <= 0:
            yield invalid(f"{path}.capacity[{name}]", amount, "must be greater than zero")
    yield from if_set(dns_subdomain, f"{path}.storageClassName", spec.get("storageClassName"))
    if "nodeAffinity" not in spec:
        if next(iter(sources_of(spec)), None) == "local":
            yield required(f"{path}.nodeAffinity", "Local volume requires node affinity")
    elif "required" not in spec["nodeAffinity"]:
        yield required(f"{path}.nodeAffinity.required", "must specify required node constraints")
    else:
        yield from validate_node_selector(spec["nodeAffinity"]["required"], f"{path}.nodeAffinity.required")


def _inline_errors(spec: Object, path: str) -> Errors:
    context = "in the context of inline volumes"
    for name in ("claimRef", "capacity", "nodeAffinity", "storageClassName"):
        if name in spec:
            yield forbidden(f"{path}.{name}", f"may not be specified {context}")
    if "csi" not in spec:
        yield required(f"{path}.csi", f"has to be specified {context}")
    for name, only in (("persistentVolumeReclaimPolicy", "Retain"), ("volumeMode", "Filesystem")):
        if spec[name] != only:
            yield forbidden(f"{path}.{name}", f"may only be {only} {context}")


def _source_errors(name: str, source: Object, path: str) -> Errors:
    if name == "local":
        yield from needs(source, path, "path")
        yield from no_backsteps(f"{path}.path", source["path"])
    elif name != "csi":
        yield from DISK_SOURCES[name](source, path)
        yield from _namespace_errors(name, source, path)
    else:
        yield from validate_driver_name(f"{path}.driver", source["driver"])
        yield from needs(source, path, "volumeHandle")
        for field in _CSI_SECRETS:
            if field in source:
                yield from must_follow(dns_subdomain, f"{path}.{field}.name", source[field].get("name"))
                yield from must_follow(dns_label, f"{path}.{field}.namespace", source[field].get("namespace"))


def _namespace_errors(name: str, source: Object, path: str) -> Errors:
    """Unlike a pod, a volume has no namespace of its own in which to look for what it names."""
    if name in ("cinder", "storageos") and "secretRef" in source:
        yield from needs(source["secretRef"], f"{path}.secretRef", "namespace")
    if name == "iscsi" and "secretRef" in source:
        yield from needs(source["secretRef"], f"{path}.secretRef", "name")
    if source.get("secretNamespace") == "":
        yield required(f"{path}.secretNamespace")
    yield from if_set(dns_label, f"{path}.endpointsNamespace", source.get("endpointsNamespace"))
