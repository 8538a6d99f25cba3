"""What all controllers of pods share: making one from a template, telling when it is available, choosing one to go."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import EMPTY, Object, annotations_of, controller_reference, is_deleting, name_of, namespace_of
from minik8s.api.pods import DELETION_COST, is_finished, node_of, phase_of
from minik8s.api.resources import PODS
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Create, Delete, Event, Plan, Requeue
from minik8s.runtime.clock import Clock

BURST = 500
"""The most pods that one pass creates or deletes."""
_PHASE_ORDER = {"Pending": 0, "Unknown": 1, "Running": 2}


def pod_from(
    template: Object, owner: Object, labels: Mapping[str, str] = EMPTY, spec: Mapping[str, object] = EMPTY
) -> Object:
    """A new pod of `owner`: the template, with more labels and other fields in its spec."""
    given = template.get("metadata", {})
    metadata = {field: given[field] for field in ("annotations", "finalizers") if field in given} | {
        "namespace": namespace_of(owner),
        "generateName": f"{name_of(owner)}-",
        "labels": {**given.get("labels", {}), **labels},
        "ownerReferences": [controller_reference(owner)],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {**template["spec"], **spec}}


def create_pod(owner: Object, pod: Object) -> Create:
    created = Event(owner, "SuccessfulCreate", "Created pod: {name}")
    refused = Event(owner, "FailedCreate", "Error creating: {error}", warning=True)
    return Create(PODS, pod, on_success=created, on_failure=refused)


def delete_pod(owner: Object, pod: Object) -> Delete:
    deleted = Event(owner, "SuccessfulDelete", "Deleted pod: {name}")
    refused = Event(owner, "FailedDelete", "Error deleting: {error}", warning=True)
    return Delete(PODS, pod, on_success=deleted, on_failure=refused)


def ready_since(pod: Object) -> float | None:
    """When the pod became ready: None if it is not, and infinity if its condition does not say."""
    ready = find_condition(conditions_of(pod), "Ready")
    if ready is None or ready["status"] != "True":
        return None
    return parse_timestamp(since) if (since := ready.get("lastTransitionTime")) else math.inf


def is_stillborn(pod: Object, now: float) -> bool:
    """Whether it has finished in the second in which it was made, as a pod does that its node rejects."""
    return is_finished(pod) and 0 <= now - parse_timestamp(pod["metadata"]["creationTimestamp"]) < 1


def replica_state(pod: Object) -> Hashable:
    """All that matters of a pod to a controller that counts replicas."""
    return is_deleting(pod), is_finished(pod), ready_since(pod)


class Availability(NamedTuple):
    """A pod is available once it has been ready for its owner's minReadySeconds."""

    wait: float
    now: float

    @classmethod
    def under(cls, owner: Object, clock: Clock) -> "Availability":
        return cls(clock.wall(owner["spec"].get("minReadySeconds", 0)), clock.now())

    def holds_for(self, pod: Object) -> bool:
        since = ready_since(pod)
        return since is not None and (not self.wait or since + self.wait <= self.now)

    def recheck(self, pods: Iterable[Object]) -> Plan:
        """No event marks the moment at which a pod becomes available, so its owner must look again then."""
        if not self.wait:
            return []
        waits = [since + self.wait - self.now for since in map(ready_since, pods) if since is not None]
        return [Requeue(min(waits))] if (waits := [wait for wait in waits if 0 < wait < math.inf]) else []


def least_valuable(pods: Iterable[Object], count: int, relatives: Iterable[Object] = ()) -> list[Object]:
    """The pods to delete first. Those that share a node with many `relatives` go early, which keeps the rest spread."""
    crowding = Counter(map(node_of, relatives))

    def value(pod: Object) -> tuple[float, ...]:
        since = ready_since(pod)
        return (
            bool(node_of(pod)),
            _PHASE_ORDER.get(phase_of(pod), 0),
            since is not None,
            _deletion_cost(pod),
            -crowding[node_of(pod)],
            -(since or 0),
            -max((status["restartCount"] for status in pod["status"].get("containerStatuses", ())), default=0),
            -parse_timestamp(pod["metadata"]["creationTimestamp"]),
        )

    return sorted(pods, key=value)[:count]


def _deletion_cost(pod: Object) -> int:
    try:
        return int(annotations_of(pod).get(DELETION_COST, 0))
    except ValueError:
        return 0
