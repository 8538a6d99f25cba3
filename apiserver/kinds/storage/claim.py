"""PersistentVolumeClaim."""

from collections.abc import Iterator

from minik8s.api.names import is_native_resource, qualified_name
from minik8s.api.objects import Object, annotations_of, dig, is_deleting
from minik8s.api.quantity import milli
from minik8s.api.volumes import BETA_CLASS, class_of, requested_size

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ..cells import UNSET
from ..difference import difference
from ..rules import immutable, one_of
from .claim_spec import abbreviated, validate_claim_spec

_IMMUTABLE = "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"
_OLDEST_SOURCES = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))
_RESIZE_STATES = (
    "ControllerResizeInProgress",
    "ControllerResizeInfeasible",
    "NodeResizeInProgress",
    "NodeResizeInfeasible",
    "NodeResizePending",
)


def phase_shown(obj: Object) -> str:
    return "Terminating" if is_deleting(obj) else str(obj["status"]["phase"])


def fractional_bytes(path: str, size: str | None) -> Iterator[str]:
    if size and milli(size) % 1000:
        yield f'{path}: fractional byte value "{size}" is invalid, must be an integer'


def beta_class_warning(obj: Object) -> Iterator[str]:
    if BETA_CLASS in annotations_of(obj):
        yield f'metadata.annotations[{BETA_CLASS}]: deprecated since v1.8; use "storageClassName" attribute instead'


def _capacity(claim: Object) -> str:
    return str(dig(claim, "status", "capacity", "storage", default="0")) if "volumeName" in claim["spec"] else ""


def _access_modes(claim: Object) -> str:
    return abbreviated(claim["status"].get("accessModes", [])) if "volumeName" in claim["spec"] else ""


class ClaimStrategy(Strategy):
    serves = ("", "v1", "persistentvolumeclaims")
    finalizers_need_domain = returns_deleted_object = True
    columns = (
        NAME,
        Column("Status", phase_shown),
        Column("Volume", field_at("spec", "volumeName")),
        Column("Capacity", _capacity),
        Column("Access Modes", _access_modes),
        Column("StorageClass", class_of),
        Column("VolumeAttributesClass", field_at("spec", "volumeAttributesClassName", default=UNSET)),
        AGE,
        Column("VolumeMode", field_at("spec", "volumeMode"), priority=1),
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        obj["status"] = {"phase": "Pending"}
        _drop_unknown_sources(obj["spec"])
        _align_data_sources(obj["spec"])

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        if "dataSourceRef" not in old["spec"]:
            _drop_unknown_sources(obj["spec"])
        _align_data_sources(obj["spec"])

    def validate(self, obj: Object) -> Errors:
        return validate_claim_spec(obj["spec"], "spec")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from _change_errors(obj, old)

    def validate_status(self, obj: Object, old: Object) -> Errors:
        status = obj["status"]
        for key, amount in status.get("capacity", {}).items():
            if milli(amount) < 0:
                yield invalid(f"status.capacity[{key}]", milli(amount) // 1000, "must be a valid resource quantity")
        for key, state in status.get("allocatedResourceStatuses", {}).items():
            yield from _resource_key_errors("status.allocatedResourceStatuses", key)
            yield from one_of("status.allocatedResourceStatuses", state, _RESIZE_STATES)
        for key, amount in status.get("allocatedResources", {}).items():
            if errors := list(_resource_key_errors("status.allocatedResources", key)):
                yield from errors
            elif milli(amount) < 0:
                yield invalid(f"status.allocatedResources[{key}]", amount, "must be a valid resource quantity")

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        yield from beta_class_warning(obj)
        for name in ("requests", "limits"):
            yield from fractional_bytes(
                f"spec.resources.{name}[storage]", dig(obj["spec"]["resources"], name, "storage")
            )


def _resource_key_errors(path: str, key: str) -> Errors:
    if qualified_name(key):
        yield from follows(qualified_name, path, key)
    elif is_native_resource(key):
        yield from one_of(path, key, ["storage"])


def _drop_unknown_sources(spec: Object) -> None:
    """`dataSource` alone knows only claims and snapshots, and sources in other namespaces are behind a feature gate."""
    if dig(spec, "dataSourceRef", "namespace"):
        del spec["dataSourceRef"]
    source = spec.get("dataSource")
    if source and "dataSourceRef" not in spec and (source["apiGroup"] or "", source["kind"]) not in _OLDEST_SOURCES:
        del spec["dataSource"]


def _align_data_sources(spec: Object) -> None:
    """`dataSourceRef` replaces `dataSource`, and each mirrors the other."""
    if "dataSource" in spec:
        spec.setdefault("dataSourceRef", dict(spec["dataSource"]))
    elif (source := spec.get("dataSourceRef")) and not source.get("namespace"):
        spec["dataSource"] = {name: source[name] for name in ("apiGroup", "kind", "name")}


def _change_errors(claim: Object, old: Object) -> Errors:
    """The volume and the class can be set once. The size and the attributes can change once the claim is bound."""
    spec, before = claim["spec"], old["spec"]
    free = {"volumeName"} - before.keys()
    annotation, old_annotation = (annotations_of(obj).get(BETA_CLASS) for obj in (claim, old))
    gains_class = "storageClassName" not in before and "storageClassName" in spec
    if gains_class and old_annotation in (None, spec["storageClassName"]):
        free.add("storageClassName")
    if "storageClassName" not in free or old_annotation is None or annotation is not None:
        yield from immutable(f"metadata.annotations.{BETA_CLASS}", annotation or "", old_annotation or "")
    if claim["status"]["phase"] == "Bound":
        free |= {"volumeAttributesClassName", "size"} if "requests" in spec["resources"] else set()
    if _without(spec, free) != _without(before, free):
        yield forbidden("spec", f"{_IMMUTABLE}\n{difference(before, spec)}")
    if requested_size(old) > requested_size(claim) <= milli(dig(old, "status", "capacity", "storage", default="0")):
        yield forbidden("spec.resources.requests.storage", "field can not be less than status.capacity")
    yield from immutable("volumeMode", spec["volumeMode"], before["volumeMode"])
    was, name = before.get("volumeAttributesClassName"), spec.get("volumeAttributesClassName")
    if was and not name and "currentVolumeAttributesClassName" in old["status"]:
        what = "nil" if name is None else "an empty string"
        detail = f"update to {what} is forbidden when status.currentVolumeAttributesClassName is not nil"
        yield forbidden("spec.volumeAttributesClassName", detail)


def _without(spec: Object, free: set[str]) -> Object:
    """The spec for comparing, in which `1Gi` equals `1024Mi`."""
    amounts = {(part, key): milli(v) for part, values in spec["resources"].items() for key, v in values.items()}
    if "size" in free:
        amounts.pop(("requests", "storage"), None)
    return {name: value for name, value in spec.items() if name not in free} | {"resources": amounts}
