"""Makes a claim for each generic ephemeral volume of a pod. The pod owns it, so it goes when the pod does."""

from minik8s.api.objects import (
    Key,
    Object,
    controller_of,
    controller_reference,
    is_deleting,
    key_of,
    namespace_of,
    uid_of,
)
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PODS
from minik8s.api.volumes import claim_name, claims_of
from minik8s.runtime.actions import Action, Create, Event, Plan
from minik8s.runtime.informer import Cache

from ..base import ManagedLoop


def _ephemeral_volumes(pod: Object) -> list[Object]:
    return [volume for volume in pod["spec"].get("volumes", ()) if "ephemeral" in volume]


def _key_if_ephemeral(pod: Object) -> list[Key]:
    return [key_of(pod)] if _ephemeral_volumes(pod) else []


def was_made_for(claim: Object, pod: Object) -> bool:
    owner = controller_of(claim)
    return owner is not None and owner["uid"] == uid_of(pod)


class EphemeralVolumeController(ManagedLoop):
    name = "ephemeral-volume-controller"
    aliases = ("ephemeral-volume",)
    event_source = "ephemeral_volume"

    def set_up(self) -> None:
        self.pods = self.watch(PODS, _key_if_ephemeral, when=lambda old, new: False)  # volumes are immutable
        self.claims = self.watch(PERSISTENT_VOLUME_CLAIMS, self._pods_wanting, when=lambda old, new: False)

    def _pods_wanting(self, claim: Object) -> list[Key]:
        return [key for pod in self.pods.find(claims_of, key_of(claim)) for key in _key_if_ephemeral(pod)]

    async def sync(self, key: Key) -> Plan:
        pod = self.pods.get(key)
        return plan_ephemeral_claims(pod, self.claims) if pod and not is_deleting(pod) else []


def plan_ephemeral_claims(pod: Object, claims: Cache) -> Plan:
    plan: list[Action] = []
    for volume in _ephemeral_volumes(pod):
        key, about = Key(namespace_of(pod), claim_name(pod, volume) or ""), f"ephemeral volume {volume['name']}"
        if (claim := claims.get(key)) is None:
            template = volume["ephemeral"]["volumeClaimTemplate"]
            metadata = template.get("metadata", {}) | key._asdict() | {"ownerReferences": [controller_reference(pod)]}
            failure = Event(pod, "FailedBinding", f"{about}: create PVC {key.name}: {{error}}", warning=True)
            plan.append(Create(PERSISTENT_VOLUME_CLAIMS, template | {"metadata": metadata}, on_failure=failure))
        elif not was_made_for(claim, pod):
            message = f"{about}: PVC {key} was not created for pod {key_of(pod)} (pod is not owner)"
            plan.append(Event(pod, "FailedBinding", message, warning=True))
    return plan
