"""Finalizers that keep a claim while a pod uses it, a volume while a claim does, and their attributes class."""

from minik8s.api.objects import Key, Object, dig, finalizers_of, is_deleting, key_of, name_of, namespace_of, uid_of
from minik8s.api.pods import node_of
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PODS, Resource
from minik8s.api.volumes import ATTRIBUTES_CLASS_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION, claim_name, claims_of
from minik8s.runtime.actions import Plan, Update
from minik8s.runtime.informer import Cache, by_namespace

from ..base import ManagedController
from .ephemeral import was_made_for

ATTRIBUTES_CLASSES = Resource(
    "storage.k8s.io", "v1", "volumeattributesclasses", "VolumeAttributesClass", namespaced=False
)


class ClaimProtection(ManagedController):
    name = "persistentvolumeclaim-protection-controller"
    aliases = ("pvc-protection",)
    resource = PERSISTENT_VOLUME_CLAIMS

    def set_up(self) -> None:
        self._found_unused: dict[Key, str] = {}  # UIDs of deleted claims that a live list has cleared
        self.pods = self.watch(PODS, self._held_back_by, when=lambda old, new: is_deleting(new))

    def _held_back_by(self, pod: Object) -> list[Key]:
        return [key for key in claims_of(pod) if (claim := self.objects.get(key)) and is_deleting(claim)]

    async def reconcile(self, claim: Object) -> Plan:
        leaving = is_deleting(claim) and CLAIM_PROTECTION in finalizers_of(claim)
        return plan_protection(self.resource, claim, CLAIM_PROTECTION, in_use=leaving and await self._is_used(claim))

    async def _is_used(self, claim: Object) -> bool:
        if _has_user(claim, self.pods):
            return True
        if self._found_unused.get(key_of(claim)) != uid_of(claim):
            await self._look_for_users(namespace_of(claim))
        return self._found_unused.get(key_of(claim)) != uid_of(claim)

    async def _look_for_users(self, namespace: str) -> None:
        """The cache may lack a pod that has just been scheduled, so the server is asked: once for all claims."""
        leaving = [claim for claim in self.objects.find(by_namespace, namespace) if is_deleting(claim)]
        pods = Cache((await self.client.list_all(PODS, namespace))[0])
        for claim in leaving:
            if self.objects.get(key_of(claim)) and not _has_user(claim, pods):
                self._found_unused[key_of(claim)] = uid_of(claim)

    async def deleted(self, key: Key) -> Plan:
        self._found_unused.pop(key, None)
        return []


class VolumeProtection(ManagedController):
    name = "persistentvolume-protection-controller"
    aliases = ("pv-protection",)
    resource = PERSISTENT_VOLUMES

    async def reconcile(self, volume: Object) -> Plan:
        return plan_protection(self.resource, volume, VOLUME_PROTECTION, in_use=volume["status"]["phase"] == "Bound")


class AttributesClassProtection(ManagedController):
    name = "volumeattributesclass-protection-controller"
    resource = ATTRIBUTES_CLASSES

    def set_up(self) -> None:
        self.users = [
            self.watch(kind, attributes_classes_of) for kind in (PERSISTENT_VOLUMES, PERSISTENT_VOLUME_CLAIMS)
        ]

    async def reconcile(self, attributes: Object) -> Plan:
        in_use = any(users.find(attributes_classes_of, key_of(attributes)) for users in self.users)
        return plan_protection(self.resource, attributes, ATTRIBUTES_CLASS_PROTECTION, in_use=in_use)


def attributes_classes_of(claim_or_volume: Object) -> set[Key]:
    """The one that it asks for, the one that it has, and the one that it is changing to."""
    names = (
        dig(claim_or_volume, "spec", "volumeAttributesClassName"),
        dig(claim_or_volume, "status", "currentVolumeAttributesClassName"),
        dig(claim_or_volume, "status", "modifyVolumeStatus", "targetVolumeAttributesClassName"),
    )
    return {Key("", name) for name in names if name}


def plan_protection(resource: Resource, obj: Object, finalizer: str, *, in_use: bool) -> Plan:
    finalizers = finalizers_of(obj)
    if not is_deleting(obj) and finalizer not in finalizers:
        finalizers = [*finalizers, finalizer]
    elif is_deleting(obj) and finalizer in finalizers and not in_use:
        finalizers = [name for name in finalizers if name != finalizer]
    else:
        return []
    return [Update(resource, obj | {"metadata": obj["metadata"] | {"finalizers": finalizers}})]


def _has_user(claim: Object, pods: Cache) -> bool:
    return any(uses(pod, claim) for pod in pods.find(claims_of, key_of(claim)))


def uses(pod: Object, claim: Object) -> bool:
    """A scheduled pod holds its claims even after it has finished.

    It lets go of its ephemeral ones once it has shut down, since it may itself be waiting for them to be collected.
    """
    shut_down = pod["metadata"].get("deletionGracePeriodSeconds") == 0
    return bool(node_of(pod)) and any(
        "ephemeral" not in volume or (was_made_for(claim, pod) and not shut_down)
        for volume in pod["spec"].get("volumes", ())
        if claim_name(pod, volume) == name_of(claim)
    )
