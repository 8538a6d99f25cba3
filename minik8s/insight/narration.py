"""Says in words what one change did. Common kinds have their own words, and any other is told field by field."""

from collections.abc import Callable

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.objects import Object, controller_of, dig, finalizers_of, is_deleting, name_of
from minik8s.api.resources import (
    DAEMON_SETS,
    DEPLOYMENTS,
    ENDPOINT_SLICES,
    ENDPOINTS,
    EVENTS,
    JOBS,
    LEASES,
    NODES,
    PODS,
    REPLICA_SETS,
    REPLICATION_CONTROLLERS,
    STATEFUL_SETS,
)
from minik8s.api.services import is_ready

from .differences import differences, listed
from .history import Change

_SCALED = {str(resource) for resource in (DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS, REPLICATION_CONTROLLERS)}
WORKLOADS = {*_SCALED, str(DAEMON_SETS), str(JOBS)}
_STARTING = ("Pending", "ContainerCreating", "PodInitializing")


def narrate(change: Change) -> str | None:
    """None for bookkeeping, such as a count in a workload's status."""
    old, new, subject = change.old, change.new, f"{change.kind} {name_of(change.new)}"
    if change.resource == str(EVENTS):
        return _warning(new) if change.type == "ADDED" else None
    if change.type == "DELETED":
        return f"removed {subject}"
    if old is None:
        return f"created {subject}{_particulars(change)}"
    if is_deleting(new) and not is_deleting(old):
        held = f", once {listed(finalizers_of(new))} lets go" if finalizers_of(new) else ""
        return f"asked {subject} to {'terminate' if change.resource == str(PODS) else 'go'}{held}"
    own_words = _UPDATES.get(change.resource)
    return (own_words and own_words(subject, old, change)) or _any_update(subject, old, change)


def _warning(event: Object) -> str | None:
    """Other events only repeat what the changes themselves tell, and so does this one."""
    if event.get("type") != "Warning" or event.get("reason") == "FailedScheduling":
        return None
    about = event["involvedObject"]
    return f"warned about {about.get('kind')} {about.get('name')}: {event.get('message') or event.get('reason')}"


def _particulars(change: Change) -> str:
    new = change.new
    if change.resource in _SCALED:
        return f": {counted(new['spec']['replicas'], 'replica')} of {_images(new)}"
    if owner := controller_of(new):
        return f" for its {owner['kind']}"
    return f": {_images(new)}" if change.resource in (*WORKLOADS, str(PODS)) else ""


def _any_update(subject: str, old: Object, change: Change) -> str | None:
    found = list(differences(old, change.new))
    if change.resource in (str(ENDPOINTS), str(ENDPOINT_SLICES)):
        found = [d for d in found if d.path[0] not in ("subsets", "endpoints")]
    if asked := [str(d) for d in found if d.path[0] != "status" and not d.path[-1].startswith("deletion")]:
        return f"updated {subject}: {listed(asked)}"
    if change.resource in (*_SCALED, str(PODS)):
        return None
    reported = _condition_changes(old, change.new)
    if change.resource not in (*WORKLOADS, str(NODES)):
        fields = (d for d in found if d.path[0] == "status" and d.path[1:2] != ("conditions",))
        reported += (str(d._replace(path=d.path[1:] or d.path)) for d in fields)
    return f"reported on {subject}: {listed(reported)}" if reported else None


def _condition_changes(old: Object, new: Object) -> list[str]:
    def states(obj: Object) -> dict[str, str]:
        conditions = dig(obj, "status", "conditions") if isinstance(obj.get("status"), dict) else None
        usual = (c for c in conditions if isinstance(c, dict)) if isinstance(conditions, list) else ()
        return {f"{c.get('type')} is {c.get('status')}": c.get("reason", "") for c in usual}

    before = states(old)
    return [f"{state} ({reason})" if reason else state for state, reason in states(new).items() if state not in before]


def _pod_update(subject: str, old: Object, change: Change) -> str | None:
    new = change.new
    if (node := new["spec"].get("nodeName")) != old["spec"].get("nodeName"):
        return f"bound {subject} to {node}"
    if (refusal := _news(old, new, "PodScheduled", "False")) is not None:
        return f"found no node for {subject}: {refusal.partition('. ')[0]}"
    if (disruption := _news(old, new, "DisruptionTarget", "True")) is not None:
        return f"marked {subject} for disruption: {disruption}"
    if is_deleting(new):
        return None
    if is_true(new, "Ready") and not is_true(old, "Ready"):
        return f"reported that {subject} is Ready at {dig(new, 'status', 'podIP')}"
    if (status := change.columns.get("Status")) != change.old_columns.get("Status") and status not in _STARTING:
        state = "is Running, but not Ready" if status == "Running" else f"is now {status}"
        return f"reported that {subject} {state}"
    if is_true(old, "Ready") and not is_true(new, "Ready"):
        return f"reported that {subject} is no longer Ready"
    return None


def _news(old: Object, new: Object, type_: str, status: str) -> str | None:
    """The message of a condition that has just come to have this status, or this message."""
    before, after = (find_condition(conditions_of(obj), type_) or {} for obj in (old, new))
    is_same = all(before.get(field) == after.get(field) for field in ("status", "message"))
    return after.get("message", after.get("reason", "")) if after.get("status") == status and not is_same else None


def _workload_update(subject: str, old: Object, change: Change) -> str | None:
    new = change.new
    wanted, edits = new["spec"].get("replicas"), list(differences(old["spec"], new["spec"]))
    if edits and all(edit.path[-1] == "image" for edit in edits):
        return f"changed the image of {subject} to {_images(new)}"
    if [edit.path for edit in edits] == [("replicas",)]:
        return f"scaled {subject} from {old['spec']['replicas']} to {wanted}"
    if change.resource == str(DEPLOYMENTS) and is_rolled_out(new) and not is_rolled_out(old):
        return f"reported that {subject} has {wanted} of {wanted} replicas up to date and available"
    trouble = _news(old, new, "Progressing", "False") or _news(old, new, "ReplicaFailure", "True")
    return f"reported that {subject} is stuck: {trouble}" if trouble else None


def _node_update(subject: str, old: Object, change: Change) -> str | None:
    if (cordoned := change.new["spec"].get("unschedulable")) != old["spec"].get("unschedulable"):
        return f"{'cordoned' if cordoned else 'uncordoned'} {subject}"
    if is_true(change.new, "Ready") == is_true(old, "Ready"):
        return None
    message = (find_condition(conditions_of(change.new), "Ready") or {}).get("message", "")
    return f"reported that {subject} is {'Ready' if is_true(change.new, 'Ready') else f'NotReady: {message}'}"


def _endpoints_update(subject: str, old: Object, change: Change) -> str | None:
    """Only the addresses that get traffic count."""

    def ready(obj: Object) -> set[str]:
        sliced = filter(is_ready, obj.get("endpoints") or ())
        plain = (entry["ip"] for subset in obj.get("subsets") or () for entry in subset.get("addresses") or ())
        return {*(endpoint["addresses"][0] for endpoint in sliced), *plain}

    before, after = ready(old), ready(change.new)
    parts = (("added {} to", after - before), ("dropped {} from", before - after))
    told = [phrase.format(listed(sorted(addresses))) for phrase, addresses in parts if addresses]
    return f"{' and '.join(told)} {subject}" if told else None


def _lease_update(subject: str, old: Object, change: Change) -> str | None:
    if (holder := dig(change.new, "spec", "holderIdentity")) == dig(old, "spec", "holderIdentity"):
        return None
    return f"took {subject} as {holder}" if holder else f"gave up {subject}"


_UPDATES: dict[str, Callable[[str, Object, Change], str | None]] = {
    str(PODS): _pod_update,
    str(NODES): _node_update,
    str(LEASES): _lease_update,
    **dict.fromkeys((str(ENDPOINTS), str(ENDPOINT_SLICES)), _endpoints_update),
    **dict.fromkeys(WORKLOADS, _workload_update),
}


def is_rolled_out(deployment: Object) -> bool:
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    counts = (status.get(name, 0) for name in ("replicas", "updatedReplicas", "availableReplicas"))
    return status.get("observedGeneration") == deployment["metadata"]["generation"] and set(counts) == {wanted}


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def _images(obj: Object) -> str:
    spec = dig(obj, "spec", "template", "spec") or obj["spec"]
    return ", ".join(container.get("image", "no image") for container in spec.get("containers") or ())
