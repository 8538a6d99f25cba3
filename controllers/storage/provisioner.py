"""The provisioner of the default StorageClass. Its paths are on simulated nodes, never on the host.

It works as any external provisioner does: it makes a volume that is kept for the claim, and the binder does the rest.
"""

from minik8s.api.nodes import LABEL_HOSTNAME
from minik8s.api.objects import (
    Key,
    Object,
    annotations_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    reference_to,
    uid_of,
)
from minik8s.api.resources import NODES, PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, STORAGE_CLASSES
from minik8s.api.volumes import (
    HOSTPATH_PROVISIONER,
    PROVISIONED_BY,
    SELECTED_NODE,
    claimant_of,
    class_of,
    volume_mode,
    waits_for_consumer,
)
from minik8s.runtime.actions import Create, Delete, Event, Patch, Plan

from ..base import ManagedLoop
from .claims import STORAGE_PROVISIONER
from .reclaim import reclaim_policy

VOLUMES_FOLDER = "/var/lib/minik8s/volumes"


def is_ours(volume: Object) -> bool:
    return annotations_of(volume).get(PROVISIONED_BY) == HOSTPATH_PROVISIONER


def _orders_by_class(claim: Object) -> list[str]:
    asked = annotations_of(claim).get(STORAGE_PROVISIONER) == HOSTPATH_PROVISIONER
    return [class_of(claim)] if asked and "volumeName" not in claim["spec"] and not is_deleting(claim) else []


class HostPathProvisioner(ManagedLoop):
    """Its keys are those of claims, which have a namespace, and of volumes, which have none."""

    name = "hostpath-provisioner"
    event_source = HOSTPATH_PROVISIONER

    def set_up(self) -> None:
        self.claims = self.watch(PERSISTENT_VOLUME_CLAIMS, lambda claim: [key_of(claim)])
        self.volumes = self.watch(PERSISTENT_VOLUMES, lambda v: filter(None, (key_of(v), claimant_of(v))))
        self.classes = self.watch(
            STORAGE_CLASSES, lambda c: map(key_of, self.claims.find(_orders_by_class, name_of(c)))
        )
        self.nodes = self.cache(NODES)

    async def sync(self, key: Key) -> Plan:
        if volume := self.volumes.get(key):
            return plan_deletion(volume)
        claim = self.claims.get(key)
        if claim is None or not _orders_by_class(claim) or self.volumes.get(Key("", _volume_name(claim))):
            return []
        node = None
        if node_name := annotations_of(claim).get(SELECTED_NODE):
            node = self.nodes.get(Key("", node_name)) or await self.client.find(NODES, Key("", node_name))
        return plan_provision(claim, self.classes.get(Key("", class_of(claim))), node)


def plan_provision(claim: Object, storage_class: Object | None, node: Object | None) -> Plan:
    if storage_class is None or storage_class["provisioner"] != HOSTPATH_PROVISIONER:
        return []
    failure = f'failed to provision volume with StorageClass "{name_of(storage_class)}"'
    for field in ("selector", "dataSource", "dataSourceRef", "volumeAttributesClassName"):
        if claim["spec"].get(field):
            return [Event(claim, "ProvisioningFailed", f"{failure}: spec.{field} is not supported", warning=True)]
    if node is None and SELECTED_NODE in annotations_of(claim):  # the node is gone, so the scheduler must choose again
        return [Patch(PERSISTENT_VOLUME_CLAIMS, claim, {"metadata": {"annotations": {SELECTED_NODE: None}}})]
    if node is None and waits_for_consumer(storage_class):
        return []
    return [
        Event(claim, "Provisioning", f'External provisioner is provisioning volume for claim "{key_of(claim)}"'),
        Create(
            PERSISTENT_VOLUMES,
            _new_volume(claim, storage_class, node),
            on_success=Event(claim, "ProvisioningSucceeded", "Successfully provisioned volume {name}"),
            on_failure=Event(claim, "ProvisioningFailed", f"{failure}: {{error}}", warning=True),
        ),
    ]


def plan_deletion(volume: Object) -> Plan:
    unwanted = volume["status"]["phase"] == "Released" and reclaim_policy(volume) == "Delete"
    if is_ours(volume) and unwanted and "claimRef" in volume["spec"] and not is_deleting(volume):
        return [Delete(PERSISTENT_VOLUMES, volume, if_unchanged=True)]
    return []


def _volume_name(claim: Object) -> str:
    """The same on every try, so a claim never gets two."""
    return f"pvc-{uid_of(claim)}"


def _new_volume(claim: Object, storage_class: Object, node: Object | None) -> Object:
    name = _volume_name(claim)
    spec = {
        "capacity": {"storage": claim["spec"]["resources"]["requests"]["storage"]},
        "accessModes": claim["spec"]["accessModes"],
        "volumeMode": volume_mode(claim),
        "claimRef": reference_to(claim),
        "storageClassName": name_of(storage_class),
        "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        "hostPath": {"path": f"{VOLUMES_FOLDER}/{name}", "type": "DirectoryOrCreate"},
    }
    if terms := _topology(storage_class, node):
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
    return {"metadata": {"name": name, "annotations": {PROVISIONED_BY: HOSTPATH_PROVISIONER}}, "spec": spec}


def _topology(storage_class: Object, node: Object | None) -> list[Object]:
    """A volume that was made for a node stays on it. Any other is reachable wherever its class allows."""
    if node:
        allowed = [[{"key": LABEL_HOSTNAME, "values": [labels_of(node).get(LABEL_HOSTNAME, name_of(node))]}]]
    else:
        allowed = [term.get("matchLabelExpressions", []) for term in storage_class.get("allowedTopologies", ())]
    return [{"matchExpressions": [each | {"operator": "In"} for each in term]} for term in allowed if term]
