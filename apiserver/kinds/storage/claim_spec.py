"""The spec of a PersistentVolumeClaim, which also appears in StatefulSets and in ephemeral volumes."""

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object
from minik8s.api.quantity import milli

from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.metadata import follows
from ...schema.defaults import default_values
from ..rules import if_set, needs, one_of, validate_label_selector

ACCESS_MODES = {"ReadWriteOnce": "RWO", "ReadOnlyMany": "ROX", "ReadWriteMany": "RWX", "ReadWriteOncePod": "RWOP"}
"""Each with its abbreviation."""
VOLUME_MODES = ("Block", "Filesystem")

default_values("core.v1.PersistentVolumeClaimSpec", volumeMode="Filesystem")
default_values("core.v1.PersistentVolumeClaimStatus", phase="Pending")


def validate_claim_spec(spec: Object, path: str) -> Errors:
    if "accessModes" not in spec:
        yield required(f"{path}.accessModes", "at least 1 access mode is required")
    yield from validate_label_selector(spec.get("selector"), f"{path}.selector")
    yield from validate_access_modes(spec.get("accessModes", []), f"{path}.accessModes")
    if (size := spec["resources"].get("requests", {}).get("storage")) is None:
        yield required(f"{path}.resources[storage]")
    elif milli(size) <= 0:
        yield invalid(f"{path}.resources[storage]", size, "must be greater than zero")
    for name in ("storageClassName", "volumeAttributesClassName"):
        yield from if_set(dns_subdomain, f"{path}.{name}", spec.get(name) or None)
    yield from one_of(f"{path}.volumeMode", spec["volumeMode"], VOLUME_MODES)
    yield from _data_source_errors(spec, path)


def validate_access_modes(modes: list[str], path: str) -> Errors:
    for mode in modes:
        yield from one_of(path, mode, sorted(ACCESS_MODES))
    if "ReadWriteOncePod" in modes and len(ACCESS_MODES.keys() & modes) > 1:
        yield forbidden(path, "may not use ReadWriteOncePod with other access modes")


def _data_source_errors(spec: Object, path: str) -> Errors:
    for name in ("dataSource", "dataSourceRef"):
        if (source := spec.get(name)) is not None:
            yield from needs(source, f"{path}.{name}", "name", "kind")
            if not source["apiGroup"] and source["kind"] != "PersistentVolumeClaim":
                detail = "must be 'PersistentVolumeClaim' when referencing the default apiGroup"
                yield invalid(f"{path}.{name}", source["kind"], detail)
            yield from if_set(dns_subdomain, f"{path}.{name}.apiGroup", source["apiGroup"] or None)
    if "dataSource" in spec and "dataSourceRef" in spec:
        if namespace := spec["dataSourceRef"].get("namespace"):
            yield from follows(dns_label, f"{path}.dataSourceRef.namespace", namespace)
            yield invalid(path, {}, "may not be specified when dataSourceRef.namespace is specified")
        elif not spec["dataSource"].items() <= spec["dataSourceRef"].items():
            yield invalid(path, {}, "must match dataSourceRef")


def abbreviated(modes: list[str]) -> str:
    return ",".join(short for mode, short in ACCESS_MODES.items() if mode in modes)
