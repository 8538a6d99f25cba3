"""The Deployment controller. It never touches a pod: it only creates and resizes ReplicaSets."""

from collections.abc import Iterator
from dataclasses import replace

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, controller_of, is_deleting, key_of, labels_of, name_of, namespace_of
from minik8s.api.pods import is_finished
from minik8s.api.resources import DEPLOYMENTS, PODS, REPLICA_SETS
from minik8s.runtime.actions import Event, Plan
from minik8s.runtime.clock import Clock
from minik8s.runtime.informer import Cache

from ...base import ManagedController
from ..ownership import Dependents, controlled_by, would_release
from ..templates import hashed_name, note_collision
from . import progress, replicasets, sizes
from .rollout import HASH_LABEL, Rollout, size


class DeploymentController(ManagedController):
    name = "deployment-controller"
    aliases = ("deployment",)
    resource = DEPLOYMENTS

    def set_up(self) -> None:
        self.workers = self.options.concurrent_deployment_syncs
        self.replica_sets = Dependents(self, REPLICA_SETS)
        self.pods = self.watch(PODS, self._waiting_for, lambda old, new: is_finished(old) != is_finished(new))

    async def reconcile(self, deployment: Object) -> Plan:
        claim = self.replica_sets.claim(deployment)
        rollout = Rollout.of(deployment, claim.owned)
        old_pods_remain = not rollout.is_rolling and any(self._has_pods(replica_set) for replica_set in rollout.old)
        return claim.changes or plan(rollout, self.replica_sets.cache, self.clock, old_pods_remain)

    def on_refusal(self, key: Key, error: ApiError) -> Plan:
        if not (deployment := self.objects.get(key)):
            return []
        return report_refusal(Rollout.of(deployment, self.replica_sets.of(deployment)), self.clock, error.message)

    def _has_pods(self, replica_set: Object) -> bool:
        """Terminating pods count here, though they are in no ReplicaSet's status."""
        return not all(map(is_finished, controlled_by(replica_set, self.pods)))

    def _waiting_for(self, pod: Object) -> Iterator[Key]:
        """The Deployment that may be waiting for this pod to end, under the Recreate strategy."""
        namespace, owner = namespace_of(pod), controller_of(pod)
        replica_set = self.replica_sets.cache.get(Key(namespace, owner["name"])) if owner else None
        if replica_set and not size(replica_set) and (owner := controller_of(replica_set)):
            deployment = self.objects.get(key := Key(namespace, owner["name"]))
            if deployment and deployment["spec"]["strategy"]["type"] == "Recreate":
                yield key


def plan(rollout: Rollout, existing: Cache, clock: Clock, old_pods_remain: bool = False) -> Plan:
    """Takes the next step if there is one, and otherwise reports. `existing` holds everyone's ReplicaSets.

    A write to a ReplicaSet brings on another pass, so the report is never far behind.
    """
    if is_deleting(rollout.deployment):
        return progress.report(rollout, clock)

    if (rollout.is_paused or sizes.was_scaled(rollout)) and (writes := _resize(rollout, sizes.rescale(rollout))):
        return writes
    if rollout.is_paused:
        step = sizes.Step(None, [])
    else:
        step = sizes.roll(rollout) if rollout.is_rolling else sizes.recreate(rollout, old_pods_remain)

    shrink = _resize(rollout, step.old)
    if not rollout.new and step.new is not None:
        return _begin(rollout, step.new, shrink, existing, clock)
    grow = replicasets.update(rollout, rollout.new, step.new) if rollout.new else []
    if grow or shrink:
        return [*grow, *shrink]
    is_at_rest = rollout.is_paused or progress.is_complete(rollout)
    return [*progress.report(rollout, clock), *(replicasets.prune(rollout) if is_at_rest else ())]


def _resize(rollout: Rollout, resizes: list[sizes.Resize]) -> Plan:
    return [write for resize in resizes for write in replicasets.update(rollout, *resize)]


def _begin(rollout: Rollout, replicas: int, shrink: Plan, existing: Cache, clock: Clock) -> Plan:
    """Creates the new ReplicaSet, unless another has its name."""
    deployment, create = rollout.deployment, replicasets.create(rollout, replicas)
    if why := would_release(deployment, labels_of(create.obj), HASH_LABEL):
        return report_refusal(rollout, clock, why)
    if existing.get(key_of(create.obj)):
        return note_collision(DEPLOYMENTS, deployment)
    created = progress.progressing("True", "NewReplicaSetCreated", f'Created new replica set "{name_of(create.obj)}"')
    return [create, *shrink, *progress.report(replace(rollout, new=create.obj | {"status": {}}), clock, created)]


def report_refusal(rollout: Rollout, clock: Clock, why: str) -> Plan:
    if rollout.new or rollout.is_paused:
        return []
    reason = "ReplicaSetCreateError"
    message = f'Failed to create new replica set "{hashed_name(rollout.deployment)}": {why}'
    event = Event(rollout.deployment, reason, message, warning=True)
    return [event, *progress.report(rollout, clock, progress.progressing("False", reason, message))]
