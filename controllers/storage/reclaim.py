"""What the binder does for a volume: it keeps the phase, and follows the reclaim policy once the claim is gone."""

import re

from minik8s.api.objects import Object, annotations_of, dig, is_deleting, name_of
from minik8s.api.resources import PERSISTENT_VOLUMES
from minik8s.api.volumes import BOUND_BY_CONTROLLER, PROVISIONED_BY, volume_mode
from minik8s.runtime.actions import Delete, Event, Plan, Update

_DELETABLE_PATH = "/tmp/.+"


def is_released(volume: Object) -> bool:
    return volume["status"]["phase"] in ("Released", "Failed")


def reclaim_policy(volume: Object) -> str:
    policy: str = volume["spec"]["persistentVolumeReclaimPolicy"]
    return policy


def plan_volume(volume: Object, claim: Object | None) -> Plan:
    """`claim` is the one whose UID is in the volume's claimRef, if it still exists."""
    if not dig(volume, "spec", "claimRef", "uid"):
        return set_phase(volume, "Available")
    if claim is None:
        return _reclaim(volume)
    if "volumeName" not in claim["spec"]:
        return [] if volume_mode(volume) == volume_mode(claim) else _report_modes(volume, claim)
    if claim["spec"]["volumeName"] == name_of(volume):
        return set_phase(volume, "Bound")
    # The claim took another volume. One that was made for it is of no use to anyone else.
    if PROVISIONED_BY in annotations_of(volume) and reclaim_policy(volume) == "Delete":
        return _reclaim(volume)
    return [Update(PERSISTENT_VOLUMES, _unbound(volume))]


def set_phase(volume: Object, phase: str, message: str = "") -> Plan:
    if volume["status"]["phase"] == phase:
        return []
    status = {"phase": phase, "message": message} if message else {"phase": phase}
    return [Update(PERSISTENT_VOLUMES, volume | {"status": status}, "status")]


def _reclaim(volume: Object) -> Plan:
    if not is_released(volume):
        return set_phase(volume, "Released")
    if is_deleting(volume) or reclaim_policy(volume) == "Retain":
        return []
    return _delete(volume) if reclaim_policy(volume) == "Delete" else _recycle(volume)


def _delete(volume: Object) -> Plan:
    provisioner = annotations_of(volume).get(PROVISIONED_BY)
    if "csi" in volume["spec"] or (provisioner and not provisioner.startswith("kubernetes.io/")):
        return []  # whoever made it deletes it
    if (path := dig(volume, "spec", "hostPath", "path")) is None:
        lacking = "deletable volume plugin" if "nfs" in volume["spec"] else "volume plugin"
        message = f'error getting deleter volume plugin for volume "{name_of(volume)}": no {lacking} matched'
        return _fail(volume, "VolumeFailedDelete", message)
    if not re.search(_DELETABLE_PATH, path):
        message = f"host_path deleter only supports {_DELETABLE_PATH} but received provided {path}"
        return _fail(volume, "VolumeFailedDelete", message)
    return [Delete(PERSISTENT_VOLUMES, volume, if_unchanged=True)]


def _recycle(volume: Object) -> Plan:
    if not volume["spec"].keys() & {"hostPath", "nfs"}:
        return _fail(volume, "VolumeFailedRecycle", "No recycler plugin found for the volume!")
    return [Update(PERSISTENT_VOLUMES, _unbound(volume)), Event(volume, "VolumeRecycled", "Volume recycled")]


def _fail(volume: Object, reason: str, message: str) -> Plan:
    plan = set_phase(volume, "Failed", message)
    return [*plan, Event(volume, reason, message, warning=True)] if plan else []


def _unbound(volume: Object) -> Object:
    """Undoes what the cluster wrote. A reservation by name that the user made stays."""
    annotations, spec = dict(annotations_of(volume)), dict(volume["spec"])
    reference = spec.pop("claimRef")
    if annotations.pop(BOUND_BY_CONTROLLER, None) is None:
        spec["claimRef"] = {field: value for field, value in reference.items() if field != "uid"}
    return volume | {"metadata": volume["metadata"] | {"annotations": annotations}, "spec": spec}


def _report_modes(volume: Object, claim: Object) -> Plan:
    why = "due to incompatible volumeMode."
    to_volume = f'Cannot bind PersistentVolume to requested PersistentVolumeClaim "{name_of(claim)}" {why}'
    to_claim = f'Cannot bind PersistentVolume "{name_of(volume)}" to requested PersistentVolumeClaim {why}'
    return [
        Event(volume, "VolumeMismatch", to_volume, warning=True),
        Event(claim, "VolumeMismatch", to_claim, warning=True),
    ]
