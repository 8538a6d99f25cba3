"""Where a container sees the pod's volumes: as folders or as block devices."""

from collections.abc import Mapping

from minik8s.api.objects import Object, dig

from ....registry.invalid import Errors, forbidden, invalid, not_found, required
from ...field_rules import choices, descending
from ...rules import each, needs

_MODES = {
    "mountPropagation": ("Bidirectional", "HostToContainer", "None"),
    "recursiveReadOnly": ("Disabled", "Enabled", "IfPossible"),
}
_PLAIN_FIELDS = frozenset({"name", "mountPath", "readOnly"})


def validate_mounts(container: Object, path: str, volumes: Mapping[str, Object]) -> Errors:
    devices = {device["name"]: device["devicePath"] for device in container.get("volumeDevices", ())}
    device_paths = set(devices.values())
    taken: set[str] = set()
    for here, mount in each(container, "volumeMounts", path):
        name, place = mount["name"], mount["mountPath"]
        if not name:
            yield required(f"{here}.name")
        if name not in volumes:
            yield not_found(f"{here}.name", name)
        if not place:
            yield required(f"{here}.mountPath")
        if place in taken:
            yield invalid(f"{here}.mountPath", place, "must be unique")
        taken.add(place)
        if name in devices:
            yield invalid(f"{here}.name", name, "must not already exist in volumeDevices")
        if place in device_paths:
            yield invalid(f"{here}.mountPath", place, "must not already exist as a path in volumeDevices")
        if not _PLAIN_FIELDS.issuperset(mount):
            if "subPath" in mount and "subPathExpr" in mount:
                detail = "subPathExpr and subPath are mutually exclusive"
                yield invalid(f"{here}.subPathExpr", mount["subPathExpr"], detail)
            yield from _validate_options(mount, f"{path}.volumeMounts", container)


def _validate_options(mount: Object, path: str, container: Object) -> Errors:
    """Kubernetes names the list in these errors, not the mount."""
    for name in ("subPath", "subPathExpr"):
        yield from descending(f"{path}.{name}", mount.get(name, ""))
    yield from choices(mount, path, _MODES)
    propagation = mount.get("mountPropagation", "None")
    if propagation == "Bidirectional" and not dig(container, "securityContext", "privileged"):
        detail = "Bidirectional mount propagation is available only to privileged containers"
        yield forbidden(f"{path}.mountPropagation", detail)
    if mount.get("recursiveReadOnly") in ("Enabled", "IfPossible"):
        if "readOnly" not in mount:
            yield forbidden(f"{path}.recursiveReadOnly", "may only be specified when readOnly is true")
        if propagation != "None":
            detail = "may only be specified when mountPropagation is None or not specified"
            yield forbidden(f"{path}.recursiveReadOnly", detail)


def validate_devices(container: Object, path: str, volumes: Mapping[str, Object]) -> Errors:
    mounts = {mount["name"]: mount["mountPath"] for mount in container.get("volumeMounts", ())}
    mount_paths = set(mounts.values())
    names: set[str] = set()
    places: set[str] = set()
    for here, device in each(container, "volumeDevices", path):
        name, place = device["name"], device["devicePath"]
        yield from needs(device, here, "name", "devicePath")
        if name in names:
            yield invalid(f"{here}.name", name, "must be unique")
        names.add(name)
        if name not in volumes:
            yield not_found(f"{here}.name", name)
        elif not volumes[name].keys() & {"persistentVolumeClaim", "ephemeral"}:
            detail = "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode"
            yield invalid(f"{here}.name", name, detail)
        if place in places:
            yield invalid(f"{here}.devicePath", place, "must be unique")
        if ".." in place.split("/"):
            yield invalid(f"{here}.devicePath", place, "can not contain backsteps ('..')")
        else:
            places.add(place)
        if name in mounts:
            yield invalid(f"{here}.name", name, "must not already exist in volumeMounts")
        if place in mount_paths:
            yield invalid(f"{here}.devicePath", place, "must not already exist as a path in volumeMounts")
