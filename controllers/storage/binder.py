"""The PersistentVolume binder: pairs each claim with a volume, and reclaims the volume afterwards.

A binding is two references, the volume's `claimRef` and the claim's `volumeName`, and no write sets both.
The volume's comes first and decides. Of two claims that choose one volume, the second meets a conflict.
"""

from minik8s.api.objects import Key, Object, annotations_of, is_deleting, key_of, name_of, uid_of
from minik8s.api.pods import is_finished, node_of
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PODS, STORAGE_CLASSES
from minik8s.api.volumes import (
    BIND_COMPLETED,
    claimant_of,
    claims_of,
    class_of,
    default_class,
    is_free,
    waits_for_consumer,
)
from minik8s.runtime.actions import Plan

from ..base import ManagedLoop
from .claims import Offer, plan_bound_claim, plan_named_volume, plan_open_claim
from .reclaim import is_released, plan_volume


def by_claimant(volume: Object) -> list[Key]:
    return [claimant] if (claimant := claimant_of(volume)) else []


def by_volume(claim: Object) -> list[Key]:
    return [Key("", name)] if (name := claim["spec"].get("volumeName")) else []


def _free_by_class(volume: Object) -> list[str]:
    return [class_of(volume)] if is_free(volume) else []


def _open_by_class(claim: Object) -> list[str]:
    return [] if "volumeName" in claim["spec"] else [class_of(claim)]


class Binder(ManagedLoop):
    """Its keys are those of claims, which have a namespace, and of volumes, which have none."""

    name = "persistentvolume-binder-controller"
    aliases = ("persistentvolume-binder",)
    event_source = "persistentvolume-controller"
    workers = 1  # claims are served in the order in which they came

    def set_up(self) -> None:
        self.claims, self.volumes = self.cache(PERSISTENT_VOLUME_CLAIMS), self.cache(PERSISTENT_VOLUMES)
        self.watch(PERSISTENT_VOLUME_CLAIMS, self._touched_by_claim)
        self.watch(PERSISTENT_VOLUMES, self._touched_by_volume)
        self.volumes.subscribe(self._offer)
        self.classes = self.watch(STORAGE_CLASSES, lambda c: self._open_claims(name_of(c)) + self._open_claims(""))
        self.pods = self.watch(PODS, self._awaited_by, when=lambda old, new: False)

    def _touched_by_claim(self, claim: Object) -> list[Key]:
        return [key_of(claim), *by_volume(claim), *map(key_of, self.volumes.find(by_claimant, key_of(claim)))]

    def _touched_by_volume(self, volume: Object) -> list[Key]:
        return [key_of(volume), *by_claimant(volume), *map(key_of, self.claims.find(by_volume, key_of(volume)))]

    def _offer(self, old: Object | None, new: Object | None) -> None:
        for class_name in _free_by_class(new) if new else ():
            for key in self._open_claims(class_name):
                self.queue.add(key)

    def _open_claims(self, class_name: str) -> list[Key]:
        return [key_of(claim) for claim in self.claims.find(_open_by_class, class_name)]

    def _awaited_by(self, pod: Object) -> list[Key]:
        claims = filter(None, map(self.claims.get, claims_of(pod)))
        return [key_of(claim) for claim in claims if _open_by_class(claim) and waits_for_consumer(self._class(claim))]

    def _class(self, claim: Object) -> Object | None:
        return self.classes.get(Key("", class_of(claim)))

    async def sync(self, key: Key) -> Plan:
        if claim := self.claims.get(key):
            return self._sync_claim(claim)
        if volume := self.volumes.get(key):
            return plan_volume(volume, await self._claim_on(volume))
        return []

    def _sync_claim(self, claim: Object) -> Plan:
        named = self.volumes.get(Key("", claim["spec"].get("volumeName", "")))
        if BIND_COMPLETED in annotations_of(claim):
            return plan_bound_claim(claim, named)
        if is_deleting(claim):  # it would take a volume only to leave it Released
            return []
        if "volumeName" in claim["spec"]:
            return plan_named_volume(claim, named)
        volumes = self.volumes.find(by_claimant, key_of(claim)) + self.volumes.find(_free_by_class, class_of(claim))
        storage_class = self._class(claim)
        pods = self.pods.find(claims_of, key_of(claim)) if waits_for_consumer(storage_class) else []
        unscheduled = sorted(name_of(pod) for pod in pods if not node_of(pod) and not is_finished(pod))
        return plan_open_claim(claim, Offer(volumes, storage_class, default_class(self.classes.all()), unscheduled))

    async def _claim_on(self, volume: Object) -> Object | None:
        """The very claim that the volume is bound to. A cache that lags must not cost anyone their data."""
        key, uid = claimant_of(volume), volume["spec"].get("claimRef", {}).get("uid")
        if key is None or uid is None or not all(key):
            return None
        claim = self.claims.get(key)
        if (claim is None or uid_of(claim) != uid) and not is_released(volume):
            claim = await self.client.find(PERSISTENT_VOLUME_CLAIMS, key)
        return claim if claim and uid_of(claim) == uid else None
