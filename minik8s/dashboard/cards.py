"""What the page knows of an object, and of a change: little enough that thousands cost nothing."""

from minik8s.api import resources
from minik8s.api.conditions import is_true
from minik8s.api.objects import Object, controller_of, dig, is_deleting, name_of, namespace_of, owners_of, uid_of
from minik8s.api.pods import is_ready, node_of, phase_of
from minik8s.insight.history import Change
from minik8s.insight.narration import counted, narrate

_SCALED = (resources.DEPLOYMENTS, resources.REPLICA_SETS, resources.STATEFUL_SETS, resources.REPLICATION_CONTROLLERS)
_SHOWN = {
    str(resource)
    for resource in (
        *(*_SCALED, resources.DAEMON_SETS, resources.JOBS, resources.CRON_JOBS, resources.PODS),
        *(resources.NODES, resources.NAMESPACES, resources.CONFIG_MAPS, resources.SECRETS),
        *(resources.SERVICES, resources.ENDPOINT_SLICES, resources.INGRESSES, resources.NETWORK_POLICIES),
        *(resources.PERSISTENT_VOLUME_CLAIMS, resources.PERSISTENT_VOLUMES),
        *(resources.HORIZONTAL_POD_AUTOSCALERS, resources.POD_DISRUPTION_BUDGETS),
    )
}
_ON_ITS_WAY = ("Pending", "ContainerCreating", "PodInitializing", "Running", "SchedulingGated", "NotReady")
GOOD, BUSY, BAD, DONE, LEAVING, PLAIN = "good", "busy", "bad", "done", "leaving", "plain"


def is_shown(resource: str) -> bool:
    """The kinds that people watch, and all custom ones."""
    group = resource.partition(".")[2]
    is_custom = "." in group and (not group.endswith(".k8s.io") or group.startswith(("gateway.", "snapshot.")))
    return resource in _SHOWN or is_custom


def card(resource: str, kind: str, obj: Object, columns: Object) -> Object:
    owner = controller_of(obj) or next(iter(owners_of(obj)), {})
    status, tone = _state(kind if resource in _SHOWN else "", obj, columns)
    names = {
        "id": uid_of(obj),
        "resource": resource,
        "kind": kind,
        "namespace": namespace_of(obj),
        "name": name_of(obj),
    }
    if is_deleting(obj):
        status, tone = "Terminating", LEAVING
    node = {"node": node_of(obj)} if resource == str(resources.PODS) else {}
    return names | node | {"owner": owner.get("uid"), "status": status, "tone": tone}


def step(change: Change) -> Object | None:
    """A change, with the cards before and after it, so that the page can play it either way."""
    old, new, before, after = change.old, change.new, None, None
    if is_shown(change.resource):
        about = uid_of(new)
        before = card(change.resource, change.kind, old, change.old_columns) if old else None
        after = None if change.type == "DELETED" else card(change.resource, change.kind, new, change.columns)
    elif change.resource == str(resources.EVENTS):
        about = new["involvedObject"].get("uid", "")
    else:
        return None
    if not (words := narrate(change)) and before == after:
        return None
    when = {"revision": change.revision, "time": change.time, "words": words, **change.actor._asdict()}
    return when | {"id": about, "namespace": namespace_of(new), "before": before, "after": after}


def _state(kind: str, obj: Object, columns: Object) -> tuple[str, str]:
    status = str(columns.get("Status") or "")
    match kind:
        case "Pod":
            return _pod_state(obj, status)
        case "Node":
            return status, BAD if not is_true(obj, "Ready") else BUSY if obj["spec"].get("unschedulable") else GOOD
        case "Deployment" | "ReplicaSet" | "StatefulSet" | "ReplicationController":
            return _progress(dig(obj, "status", "readyReplicas", default=0), obj["spec"]["replicas"])
        case "DaemonSet":
            return _progress(obj["status"]["numberReady"], obj["status"]["desiredNumberScheduled"])
        case "Job":
            return status, DONE if is_true(obj, "Complete") else BAD if is_true(obj, "Failed") else BUSY
        case "PersistentVolumeClaim" | "PersistentVolume":
            return status, GOOD if status in ("Bound", "Available") else BAD if status in ("Lost", "Failed") else BUSY
        case "EndpointSlice":
            return counted(len(obj.get("endpoints") or ()), "endpoint"), PLAIN
    return status or str(columns.get("Type") or columns.get("Schedule") or ""), PLAIN


def _pod_state(pod: Object, status: str) -> tuple[str, str]:
    if is_ready(pod):
        return status, GOOD
    if phase_of(pod) == "Succeeded":
        return status, DONE
    is_on_its_way = status in _ON_ITS_WAY or status.removeprefix("Init:")[:1].isdecimal()
    return "Not ready" if status == "Running" else status, BUSY if is_on_its_way else BAD


def _progress(ready: int, wanted: int) -> tuple[str, str]:
    return f"{ready}/{wanted}", BUSY if ready != wanted else GOOD if wanted else DONE
