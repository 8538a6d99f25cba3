"""What the binder does for a claim. Each plan is the next step, and its write brings on the one after."""

from collections.abc import Sequence
from dataclasses import dataclass

from minik8s.api.objects import Object, annotations_of, name_of
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES
from minik8s.api.volumes import (
    BIND_COMPLETED,
    BOUND_BY_CONTROLLER,
    SELECTED_NODE,
    best_volume,
    class_of,
    is_reserved_for,
    mismatch,
    reserved_for,
    reserved_volume,
    waits_for_consumer,
    wants_default_class,
)
from minik8s.runtime.actions import Event, Plan, Update, update_status

from .reclaim import set_phase

STORAGE_PROVISIONER = "volume.kubernetes.io/storage-provisioner"
"""The binder hands a claim to a provisioner by putting its name here."""
_BETA_STORAGE_PROVISIONER = "volume.beta.kubernetes.io/storage-provisioner"

# Provisioners that were once built in, and the CSI drivers that now answer for them.
_MIGRATED = {
    "kubernetes.io/aws-ebs": "ebs.csi.aws.com",
    "kubernetes.io/azure-disk": "disk.csi.azure.com",
    "kubernetes.io/azure-file": "file.csi.azure.com",
    "kubernetes.io/cinder": "cinder.csi.openstack.org",
    "kubernetes.io/gce-pd": "pd.csi.storage.gke.io",
    "kubernetes.io/portworx-volume": "pxd.portworx.com",
    "kubernetes.io/vsphere-volume": "csi.vsphere.vmware.com",
}


@dataclass(frozen=True)
class Offer:
    """What the cluster has for a claim that names no volume."""

    volumes: list[Object]
    storage_class: Object | None = None
    default_class: Object | None = None
    unscheduled_pods: Sequence[str] = ()


def plan_open_claim(claim: Object, offer: Offer) -> Plan:
    # When binding waits for a consumer the scheduler chooses, since only it knows the pod's node.
    delayed = waits_for_consumer(offer.storage_class)
    if volume := (reserved_volume if delayed else best_volume)(claim, offer.volumes):
        return bind(claim, volume)
    if wants_default_class(claim) and offer.default_class:
        return [_update(claim, {}, storageClassName=name_of(offer.default_class))]
    if delayed and SELECTED_NODE not in annotations_of(claim):
        return [_awaiting_consumer(claim, offer.unscheduled_pods)]
    if class_of(claim):
        return _ask_provisioner(claim, offer.storage_class)
    return [Event(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")]


def plan_named_volume(claim: Object, volume: Object | None) -> Plan:
    """For a claim whose `volumeName` the user set."""
    if volume is None:
        return []
    if is_reserved_for(volume, claim):
        return bind(claim, volume)
    if "claimRef" in volume["spec"]:
        message = f'volume "{name_of(volume)}" already bound to a different claim.'
        return [Event(claim, "FailedBinding", message, warning=True)]
    if reason := mismatch(volume, claim):
        message = f'Cannot bind to requested volume "{name_of(volume)}": {reason}'
        return [Event(claim, "VolumeMismatch", message, warning=True)]
    return bind(claim, volume)


def plan_bound_claim(claim: Object, volume: Object | None) -> Plan:
    if volume is None:
        lost = "its" if "volumeName" in claim["spec"] else "reference to"
        return _lose(claim, "ClaimLost", f"Bound claim has lost {lost} PersistentVolume. Data on the volume is lost!")
    if "claimRef" in volume["spec"] and not is_reserved_for(volume, claim):
        return _lose(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
    return bind(claim, volume)


def bind(claim: Object, volume: Object) -> Plan:
    """The first of the four writes of a binding that is still to do."""
    if (reserved := reserved_for(volume, claim)) != volume:
        return [Update(PERSISTENT_VOLUMES, reserved)]
    if volume["status"]["phase"] != "Bound":
        return set_phase(volume, "Bound")
    if BIND_COMPLETED not in annotations_of(claim):
        chosen = {} if "volumeName" in claim["spec"] else {BOUND_BY_CONTROLLER: "yes"}
        return [_update(claim, chosen | {BIND_COMPLETED: "yes"}, volumeName=name_of(volume))]
    status = claim["status"] | {"phase": "Bound", "accessModes": volume["spec"]["accessModes"]}
    if claim["status"].get("phase") != "Bound":  # from here on the size is the expander's to report
        status["capacity"] = volume["spec"]["capacity"]
        if attributes := volume["spec"].get("volumeAttributesClassName"):
            status["currentVolumeAttributesClassName"] = attributes
    return update_status(PERSISTENT_VOLUME_CLAIMS, claim, status)


def _lose(claim: Object, reason: str, message: str) -> Plan:
    of_volume = ("accessModes", "capacity", "currentVolumeAttributesClassName")
    status = {field: value for field, value in claim["status"].items() if field not in of_volume} | {"phase": "Lost"}
    plan = update_status(PERSISTENT_VOLUME_CLAIMS, claim, status)
    return [*plan, Event(claim, reason, message, warning=True)] if plan else []


def _awaiting_consumer(claim: Object, pods: Sequence[str]) -> Event:
    if not pods:
        return Event(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")
    noun = "pods" if len(pods) > 1 else "pod"
    return Event(claim, "WaitForPodScheduled", f"waiting for {noun} {','.join(pods)} to be scheduled")


def _ask_provisioner(claim: Object, storage_class: Object | None) -> Plan:
    if storage_class is None:
        message = f'storageclass.storage.k8s.io "{class_of(claim)}" not found'
        return [Event(claim, "ProvisioningFailed", message, warning=True)]
    provisioner: str = storage_class["provisioner"]
    provisioner = _MIGRATED.get(provisioner, provisioner)
    if provisioner.startswith("kubernetes.io/"):
        return [Event(claim, "ProvisioningFailed", f"no volume plugin matched name: {provisioner}", warning=True)]
    if annotations_of(claim).get(STORAGE_PROVISIONER) != provisioner:
        return [_update(claim, {STORAGE_PROVISIONER: provisioner, _BETA_STORAGE_PROVISIONER: provisioner})]
    message = (
        f"Waiting for a volume to be created either by the external provisioner '{provisioner}' "
        "or manually by the system administrator. If volume creation is delayed, "
        "please verify that the provisioner is running and correctly registered."
    )
    return [Event(claim, "ExternalProvisioning", message)]


def _update(claim: Object, annotations: dict[str, str], **spec: str) -> Update:
    metadata = claim["metadata"] | {"annotations": {**annotations_of(claim), **annotations}}
    return Update(PERSISTENT_VOLUME_CLAIMS, claim | {"metadata": metadata, "spec": claim["spec"] | spec})
