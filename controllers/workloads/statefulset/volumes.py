"""A StatefulSet's claims. It never deletes one, but gives it an owner with which the garbage collector will."""

from collections.abc import Iterator
from dataclasses import dataclass

from minik8s.api.objects import (
    Key,
    Object,
    controller_of,
    controller_reference,
    dig,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
    owners_of,
    uid_of,
)
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS
from minik8s.runtime.actions import Action, Create, Event, Plan
from minik8s.runtime.informer import Cache

from ..ownership import patch_metadata
from .identity import claim_name, claim_templates, ordinal_of, ordinals_of


@dataclass(frozen=True)
class Volumes:
    stateful_set: Object
    claims: Cache

    def create_missing(self, pod: str) -> Plan:
        return [self._create(template, pod) for template, claim in self._claims_for(pod) if claim is None]

    def obstacles(self, pod: str) -> Plan:
        """Says why a new pod must wait: a claim of its name is on its way out, and would take the volume along."""
        waits = []
        for _, claim in self._claims_for(pod):
            if claim and (is_deleting(claim) or self._goes_with_predecessor(claim, pod)):
                message = self._failure(name_of(claim), pod, f"pvc {name_of(claim)} is being deleted")
                waits.append(Event(self.stateful_set, "FailedCreate", message, warning=True))
        return waits

    def apply_retention(self, pod: Object) -> Plan:
        """A claim belongs to its pod if it is to go with a scale-down, or to the set if it is to go with that."""
        wanted = []
        if self._deletes("whenScaled") and ordinal_of(pod) not in ordinals_of(self.stateful_set):
            wanted = [controller_reference(pod)]
        elif self._deletes("whenDeleted"):
            wanted = [controller_reference(self.stateful_set)]
        ours = {uid_of(pod), uid_of(self.stateful_set)}
        changes: list[Action] = []
        for _, claim in self._claims_for(name_of(pod)):
            if claim is None:
                continue
            is_foreign = (controller := controller_of(claim)) is not None and controller["uid"] not in ours
            owners = [owner for owner in owners_of(claim) if owner["uid"] not in ours] + ([] if is_foreign else wanted)
            if _by_uid(owners) != _by_uid(owners_of(claim)):
                changes.append(patch_metadata(PERSISTENT_VOLUME_CLAIMS, claim, {"ownerReferences": owners}))
        return changes

    def _claims_for(self, pod: str) -> Iterator[tuple[Object, Object | None]]:
        for template in claim_templates(self.stateful_set):
            yield template, self.claims.get(Key(namespace_of(self.stateful_set), claim_name(template, pod)))

    def _deletes(self, when: str) -> bool:
        return bool(dig(self.stateful_set, "spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete")

    def _goes_with_predecessor(self, claim: Object, pod: str) -> bool:
        return self._deletes("whenScaled") and any((o["kind"], o["name"]) == ("Pod", pod) for o in owners_of(claim))

    def _create(self, template: Object, pod: str) -> Action:
        owner, name = self.stateful_set, claim_name(template, pod)
        labels = {**labels_of(template), **owner["spec"]["selector"].get("matchLabels", {})}
        metadata = template["metadata"] | {"namespace": namespace_of(owner), "name": name, "labels": labels}
        if self._deletes("whenDeleted"):
            metadata["ownerReferences"] = [*owners_of(template), controller_reference(owner)]
        claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": template["spec"]}
        created = f"create Claim {name} Pod {pod} in StatefulSet {name_of(owner)} success"
        return Create(
            PERSISTENT_VOLUME_CLAIMS,
            claim,
            on_success=Event(owner, "SuccessfulCreate", created),
            on_failure=Event(owner, "FailedCreate", self._failure(name, pod, "{error}"), warning=True),
        )

    def _failure(self, claim: str, pod: str, error: str) -> str:
        return f"create Claim {claim} for Pod {pod} in StatefulSet {name_of(self.stateful_set)} failed error: {error}"


def _by_uid(owners: list[Object]) -> dict[str, Object]:
    return {owner["uid"]: owner for owner in owners}
