"""Says in words what one change in the API server's history did."""

from minik8s.api.conditions import is_true
from minik8s.api.objects import Object, controller_of, dig, is_deleting, name_of
from minik8s.api.resources import DEPLOYMENTS, PODS, REPLICA_SETS

_TOLD = {str(resource): resource for resource in (DEPLOYMENTS, REPLICA_SETS, PODS)}


def narrate(change: Object) -> str | None:
    """None for bookkeeping, such as a count in a status."""
    if (resource := _TOLD.get(change["resource"])) is None:
        return None
    new, old = change["object"] | {"kind": resource.kind}, change["previous"]
    subject = f"{new['kind']} {name_of(new)}"
    if change["type"] == "DELETED":
        return f"removed {subject}"
    if old is None:
        return _creation(subject, new)
    if is_deleting(new):
        return None if is_deleting(old) else f"asked {subject} to terminate"
    return _pod_update(subject, old, new) if new["kind"] == "Pod" else _workload_update(subject, old, new)


def _creation(subject: str, new: Object) -> str:
    if new["kind"] == "Pod":
        owner = controller_of(new)
        return f"created {subject}" + (f" for its {owner['kind']}" if owner else "")
    replicas = new["spec"]["replicas"]
    return f"created {subject}: {replicas} replica{'s' * (replicas != 1)} of {_images(new)}"


def _pod_update(subject: str, old: Object, new: Object) -> str | None:
    if (node := new["spec"].get("nodeName")) != old["spec"].get("nodeName"):
        return f"bound {subject} to {node}"
    if is_true(new, "Ready") != is_true(old, "Ready"):
        state = f"is Ready at {dig(new, 'status', 'podIP')}" if is_true(new, "Ready") else "is no longer Ready"
        return f"reported that {subject} {state}"
    return None


def _workload_update(subject: str, old: Object, new: Object) -> str | None:
    if _images(old) != _images(new):
        return f"changed the image of {subject} to {_images(new)}"
    if (before := old["spec"]["replicas"]) != (after := new["spec"]["replicas"]):
        return f"scaled {subject} from {before} to {after}"
    if new["kind"] == "Deployment" and is_rolled_out(new) and not is_rolled_out(old):
        return f"reported that {subject} has {after} of {after} replicas up to date and available"
    return None


def is_rolled_out(deployment: Object) -> bool:
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    counts = (status.get(name, 0) for name in ("replicas", "updatedReplicas", "availableReplicas"))
    return status.get("observedGeneration") == deployment["metadata"]["generation"] and set(counts) == {wanted}


def _images(workload: Object) -> str:
    return ", ".join(container["image"] for container in workload["spec"]["template"]["spec"]["containers"])
