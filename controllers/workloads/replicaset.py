"""A ReplicaSet keeps a number of like pods running. A ReplicationController is its older twin."""

from collections.abc import Iterable, Iterator, Sequence

from minik8s.api.conditions import conditions_of, find_condition, is_true, with_condition, without_condition
from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, controller_of, is_deleting, key_of, labels_of, namespace_of
from minik8s.api.pods import is_active, is_ready
from minik8s.api.resources import PODS, REPLICA_SETS, REPLICATION_CONTROLLERS, RESOURCE_QUOTAS, Resource
from minik8s.runtime.actions import Action, Plan, Requeue, Together
from minik8s.runtime.clock import Clock

from ..base import ManagedController
from .ownership import Dependents, by_controller
from .pods import BURST, Availability, create_pod, delete_pod, is_stillborn, least_valuable, pod_from, replica_state
from .status import nonzero, patch_status, rest_after

FEW = 3
"""So many pods are created at once, without a slow start, unless the last attempt was refused."""
FAILURE = "ReplicaFailure"


class ReplicaSetController(ManagedController):
    name = "replicaset-controller"
    aliases = ("replicaset",)
    resource = REPLICA_SETS

    def set_up(self) -> None:
        self.workers = self.options.concurrent_replicaset_syncs
        self.pods = Dependents(self, PODS, replica_state)
        self.watch(RESOURCE_QUOTAS, self._refused)

    async def reconcile(self, replica_set: Object) -> Plan:
        claim = self.pods.claim(replica_set)
        return claim.changes or plan(self.resource, replica_set, claim.owned, self.clock, self._relatives(replica_set))

    def on_refusal(self, key: Key, error: ApiError) -> Plan:
        if not (replica_set := self.objects.get(key)):
            return []
        pods = list(filter(is_active, self.pods.of(replica_set)))
        return report_refusal(self.resource, replica_set, pods, self.clock, error.message)

    def _refused(self, quota: Object) -> Iterable[Key]:
        """Those that a quota may now have room for. They need not wait out their back-off."""
        return map(key_of, self.objects.find(_by_failing_namespace, namespace_of(quota)))

    def _relatives(self, replica_set: Object) -> Iterator[Object]:
        """The active pods of the whole Deployment. They are looked up only if some pod must go."""
        if owner := controller_of(replica_set):
            for sibling in self.objects.find(by_controller, (namespace_of(replica_set), owner["uid"])):
                yield from filter(is_active, self.pods.of(sibling))


class ReplicationControllerController(ReplicaSetController):
    name = "replicationcontroller-controller"
    aliases = ("replicationcontroller",)
    event_source = "replication-controller"
    resource = REPLICATION_CONTROLLERS


def _by_failing_namespace(replica_set: Object) -> list[str]:
    return [namespace_of(replica_set)] if is_true(replica_set, FAILURE) else []


def plan(
    resource: Resource, replica_set: Object, owned: Sequence[Object], clock: Clock, relatives: Iterable[Object] = ()
) -> Plan:
    """Creates the pods that are missing or deletes those that are surplus, and reports what there is."""
    pods, availability = list(filter(is_active, owned)), Availability.under(replica_set, clock)
    status, conditions = _counts(replica_set, pods, availability), conditions_of(replica_set)
    missing = 0 if is_deleting(replica_set) else replica_set["spec"]["replicas"] - len(pods)
    if not missing:
        status |= nonzero(conditions=without_condition(conditions, FAILURE))
        report = patch_status(resource, replica_set, status)
        return [*report, *rest_after(report, len(pods)), *availability.recheck(pods)]

    if missing > 0:
        change = _create(replica_set, min(missing, BURST), owned, clock)
    else:
        surplus = least_valuable(pods, min(-missing, BURST), relatives)
        change = Together([delete_pod(replica_set, pod) for pod in surplus])
    # The change brings on another pass, and a new generation alone can wait for that.
    status |= nonzero(conditions=conditions)
    is_news = status != replica_set["status"] | {"observedGeneration": status["observedGeneration"]}
    return [change, *(patch_status(resource, replica_set, status) if is_news else ())]


def _create(replica_set: Object, count: int, owned: Sequence[Object], clock: Clock) -> Action:
    now = clock.now()
    if sum(is_stillborn(pod, now) for pod in owned) > FEW:
        return Requeue(1)  # or a node that rejects every pod would fill the cluster with them in no time
    create = create_pod(replica_set, pod_from(replica_set["spec"]["template"], replica_set))
    return Together([create] * count, slow_start=count > FEW or is_true(replica_set, FAILURE))


def report_refusal(resource: Resource, replica_set: Object, pods: Sequence[Object], clock: Clock, why: str) -> Plan:
    """Notes why pods cannot be created or deleted. The first message stays, as each would name another pod."""
    conditions, missing = conditions_of(replica_set), replica_set["spec"]["replicas"] - len(pods)
    if missing and not find_condition(conditions, FAILURE):
        reason = "FailedCreate" if missing > 0 else "FailedDelete"
        failure = {"type": FAILURE, "status": "True", "reason": reason, "message": why}
        conditions = with_condition(conditions, failure, clock.now())
    status = _counts(replica_set, pods, Availability.under(replica_set, clock)) | nonzero(conditions=conditions)
    return patch_status(resource, replica_set, status)


def _counts(replica_set: Object, pods: Sequence[Object], availability: Availability) -> Object:
    labels = labels_of(replica_set["spec"]["template"]).items()
    ready = list(filter(is_ready, pods))
    return {"replicas": len(pods), "observedGeneration": replica_set["metadata"]["generation"]} | nonzero(
        fullyLabeledReplicas=sum(labels <= labels_of(pod).items() for pod in pods),
        readyReplicas=len(ready),
        availableReplicas=sum(map(availability.holds_for, ready)) if availability.wait else len(ready),
    )
