"""The StatefulSet controller."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from minik8s.api.objects import Key, Object, is_deleting, key_of, labels_of, name_of, namespace_of, owners_of
from minik8s.api.pods import is_ready, phase_of
from minik8s.api.resources import CONTROLLER_REVISIONS, PERSISTENT_VOLUME_CLAIMS, PODS, STATEFUL_SETS
from minik8s.runtime.actions import Plan
from minik8s.runtime.clock import Clock
from minik8s.runtime.informer import Cache

from ...base import ManagedController
from ..history import REVISION_LABEL, History
from ..ownership import Dependents
from ..pods import Availability, replica_state
from ..status import nonzero, patch_status, rest_after
from ..templates import collisions_of
from .identity import claim_name, claim_templates, count_at, is_named_for, ordinal_of
from .members import Members
from .volumes import Volumes

HASH_LABEL = "controller.kubernetes.io/hash"


class StatefulSetController(ManagedController):
    name = "statefulset-controller"
    aliases = ("statefulset",)
    resource = STATEFUL_SETS

    def set_up(self) -> None:
        self.pods = Dependents(self, PODS, _pod_state)
        self.revisions = Dependents(self, CONTROLLER_REVISIONS)
        self.claims = self.watch(
            PERSISTENT_VOLUME_CLAIMS, self._users_of, lambda old, new: owners_of(old) != owners_of(new)
        )

    async def reconcile(self, stateful_set: Object) -> Plan:
        pods = self.pods.claim(stateful_set, partial(is_named_for, stateful_set))
        revisions = self.revisions.claim(stateful_set)
        history = History.of(stateful_set, revisions.owned)
        return (
            [*pods.changes, *revisions.changes]
            or history.record(STATEFUL_SETS, HASH_LABEL, self.revisions.cache)
            or plan(history, pods.owned, self.claims, self.clock)
        )

    def _users_of(self, claim: Object) -> Iterator[Key]:
        prefix, _, _ = name_of(claim).rpartition("-")
        return map(key_of, self.objects.find(_by_claim_prefix, (namespace_of(claim), prefix)))


def _by_claim_prefix(stateful_set: Object) -> list[tuple[str, str]]:
    """Finds a set under the names of its claims, less their ordinals."""
    return [(namespace_of(stateful_set), claim_name(t, name_of(stateful_set))) for t in claim_templates(stateful_set)]


def _pod_state(pod: Object) -> Hashable:
    return phase_of(pod), replica_state(pod)


def plan(history: History, pods: Sequence[Object], claims: Cache, clock: Clock) -> Plan:
    """The status comes first, so that it is written even while a pod or a claim is refused."""
    stateful_set = history.owner
    availability = Availability.under(stateful_set, clock)
    if not history.revisions:
        return []
    current = history.named(stateful_set["status"].get("currentRevision")) or history.latest
    report = patch_status(
        STATEFUL_SETS, stateful_set, _status(stateful_set, pods, current, history.latest, availability)
    )
    if is_deleting(stateful_set):
        return report

    by_ordinal, volumes = {ordinal_of(pod): pod for pod in pods}, Volumes(stateful_set, claims)
    members = Members(stateful_set, by_ordinal, current, history.latest, volumes, availability)
    in_use = {name_of(current), *(labels_of(pod).get(REVISION_LABEL, "") for pod in pods)}
    return [
        *report,
        *members.repairs(),
        *members.next_step(),
        *history.prune(in_use, stateful_set["spec"]["revisionHistoryLimit"]),
        *availability.recheck(pods),
        *rest_after(report, len(pods)),
    ]


def _status(
    stateful_set: Object, pods: Sequence[Object], current: Object, update: Object, availability: Availability
) -> Object:
    spec, ready = stateful_set["spec"], [pod for pod in pods if phase_of(pod) == "Running" and is_ready(pod)]
    updated = count_at(update, pods)
    if spec["updateStrategy"]["type"] == "RollingUpdate" and min(updated, len(ready)) >= spec["replicas"]:
        current = update
    return {
        "observedGeneration": stateful_set["metadata"]["generation"],
        "replicas": len(pods),
        "availableReplicas": sum(map(availability.holds_for, ready)),
        "currentRevision": name_of(current),
        "updateRevision": name_of(update),
        "collisionCount": collisions_of(stateful_set),
    } | nonzero(
        readyReplicas=len(ready),
        currentReplicas=count_at(current, pods),
        updatedReplicas=updated,
        conditions=stateful_set["status"].get("conditions"),
    )
