"""A Deployment's status: its counts, and the conditions Available, Progressing and ReplicaFailure."""

from minik8s.api.conditions import conditions_of, find_condition, without_condition
from minik8s.api.objects import Object, annotations_of, is_deleting, name_of
from minik8s.api.resources import DEPLOYMENTS
from minik8s.api.times import timestamp
from minik8s.runtime.actions import Plan, Requeue
from minik8s.runtime.clock import Clock

from ..replicaset import FAILURE
from ..status import kept, nonzero, patch_status, time_left
from .rollout import REVISION, Rollout, count, size

PROGRESSING = "Progressing"
NO_DEADLINE = 2**31 - 1
COMPLETE, TIMED_OUT, PAUSED = "NewReplicaSetAvailable", "ProgressDeadlineExceeded", "DeploymentPaused"
AVAILABLE = {
    "type": "Available",
    "status": "True",
    "reason": "MinimumReplicasAvailable",
    "message": "Deployment has minimum availability.",
}
UNAVAILABLE = {
    "type": "Available",
    "status": "False",
    "reason": "MinimumReplicasUnavailable",
    "message": "Deployment does not have minimum availability.",
}


def report(rollout: Rollout, clock: Clock, progress: Object | None = None) -> Plan:
    """Writes the status and the revision. `progress` is a Progressing condition that the counts cannot tell."""
    deployment, counts = rollout.deployment, _counts(rollout)
    is_available = counts.get("availableReplicas", 0) >= rollout.fewest_available
    conditions = _with(conditions_of(deployment), AVAILABLE if is_available else UNAVAILABLE, clock)
    if deployment["spec"]["progressDeadlineSeconds"] == NO_DEADLINE:
        conditions = without_condition(conditions, PROGRESSING)
    elif progress := progress or _progress(rollout, counts, clock):
        conditions = _with(conditions, progress, clock, renew=progress["status"] == "True")
    failures = [find_condition(conditions_of(replica_set), FAILURE) for replica_set in reversed(rollout.all)]
    failure = next(filter(None, failures), None)
    conditions = _with(conditions, failure, clock) if failure else without_condition(conditions, FAILURE)

    status = counts | nonzero(conditions=conditions) | kept(deployment, "collisionCount")
    is_numbered = not rollout.new or annotations_of(deployment).get(REVISION) == str(rollout.revision)
    write = patch_status(DEPLOYMENTS, deployment, status, {} if is_numbered else {REVISION: str(rollout.revision)})
    if progress and progress["status"] == "False":
        return write  # a deadline has nothing to add to a failure
    left = _until_deadline(rollout, find_condition(conditions, PROGRESSING), clock)
    return write if left is None else [*write, Requeue(left)]


def is_complete(rollout: Rollout) -> bool:
    """Whether all replicas are of the new version and available, and no others are left."""
    counts = _counts(rollout)
    return all(
        counts.get(field, 0) == rollout.replicas for field in ("replicas", "updatedReplicas", "availableReplicas")
    )


def progressing(status: str, reason: str, message: str) -> Object:
    return {"type": PROGRESSING, "status": status, "reason": reason, "message": message}


def _counts(rollout: Rollout) -> Object:
    available = count(rollout.all, "availableReplicas")
    return nonzero(
        observedGeneration=rollout.deployment["metadata"]["generation"],
        replicas=count(rollout.all, "replicas"),
        updatedReplicas=count([rollout.new], "replicas") if rollout.new else 0,
        readyReplicas=count(rollout.all, "readyReplicas"),
        availableReplicas=available,
        unavailableReplicas=max(sum(map(size, rollout.all)) - available, 0),
    )


def _progress(rollout: Rollout, counts: Object, clock: Clock) -> Object | None:
    """The new Progressing condition, or None if the old one stands."""
    deployment, new = rollout.deployment, rollout.new
    condition = find_condition(conditions_of(deployment), PROGRESSING)
    reason = condition.get("reason") if condition else None
    subject = f'ReplicaSet "{name_of(new)}"' if new else f'Deployment "{name_of(deployment)}"'
    if is_deleting(deployment):
        return None
    if rollout.is_paused:
        return None if reason == TIMED_OUT else progressing("Unknown", PAUSED, "Deployment is paused")
    if is_complete(rollout):
        complete = progressing("True", COMPLETE, f"{subject} has successfully progressed.")
        return None if condition and complete.items() <= condition.items() else complete
    if reason == COMPLETE and not _outdated(counts):
        return None  # scaling, or the loss of a pod, is not a rollout
    if _has_advanced(deployment["status"], counts):
        return progressing("True", "ReplicaSetUpdated", f"{subject} is progressing.")
    if reason == PAUSED:
        return progressing("Unknown", "DeploymentResumed", "Deployment is resumed")
    if new and not condition:
        return progressing("True", "FoundNewReplicaSet", f'Found new replica set "{name_of(new)}"')
    if (left := _until_deadline(rollout, condition, clock)) is not None and left <= 0:
        return progressing("False", TIMED_OUT, f"{subject} has timed out progressing.")
    return None


def _outdated(counts: Object) -> int:
    return int(counts.get("replicas", 0) - counts.get("updatedReplicas", 0))


def _has_advanced(before: Object, now: Object) -> bool:
    gains = (now.get(f, 0) > before.get(f, 0) for f in ("updatedReplicas", "readyReplicas", "availableReplicas"))
    return any(gains) or _outdated(now) < _outdated(before)


def _until_deadline(rollout: Rollout, condition: Object | None, clock: Clock) -> float | None:
    """Real seconds until the rollout counts as stuck, or None if that clock is not running."""
    if not condition or condition.get("reason") in (COMPLETE, TIMED_OUT, PAUSED) or is_deleting(rollout.deployment):
        return None
    since = condition.get("lastUpdateTime") or rollout.deployment["metadata"]["creationTimestamp"]
    return time_left(clock, since, rollout.deployment["spec"]["progressDeadlineSeconds"])


def _with(conditions: list[Object], condition: Object, clock: Clock, *, renew: bool = False) -> list[Object]:
    """A condition that changes moves to the end. `renew` counts a repeat as a change, which restarts the deadline."""
    old, now = find_condition(conditions, condition["type"]), timestamp(clock.now())
    since = now
    if old and old["status"] == condition["status"]:
        if old.get("reason") == condition.get("reason") and not renew:
            return conditions
        since = old.get("lastTransitionTime") or now
    stamped = condition | {"lastUpdateTime": now, "lastTransitionTime": since}
    return [*without_condition(conditions, condition["type"]), stamped]
