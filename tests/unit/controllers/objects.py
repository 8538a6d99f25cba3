"""Objects as a cache would hold them, and ways to read a plan."""

from minik8s.api.objects import controller_reference, name_of
from minik8s.api.times import timestamp
from minik8s.controllers.workloads.history import History
from minik8s.runtime.actions import Event, Patch, Requeue, Write
from minik8s.runtime.clock import Clock

NOW = 1_800_000_000
CLOCK = Clock(now=lambda: NOW)
LABELS = {"app": "web"}


def ago(seconds):
    return timestamp(NOW - seconds)


def template(image="v1", **spec):
    return {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "web", "image": image}], **spec}}


def stored(kind, name, spec=None, status=None, *, age=1000, owner=None, deleting=False, **metadata):
    metadata = {
        "namespace": "default",
        "name": name,
        "uid": f"uid-{name}",
        "resourceVersion": "1",
        "generation": 1,
        "creationTimestamp": ago(age),
        **({"ownerReferences": [controller_reference(owner)]} if owner else {}),
        **({"deletionTimestamp": ago(0)} if deleting else {}),
        **metadata,
    }
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec or {}, "status": status or {}}


def workload(kind, status=None, metadata=None, **spec):
    spec = {"selector": {"matchLabels": LABELS}, "template": template(), "revisionHistoryLimit": 10} | spec
    return stored(kind, "web", spec, status, **metadata or {})


def pod(name, ready=100, *, phase="Running", node="node01", labels=LABELS, status=None, **metadata):
    """`ready` is for how many seconds it has been, or None."""
    conditions = [] if ready is None else [{"type": "Ready", "status": "True", "lastTransitionTime": ago(ready)}]
    status = {"phase": phase, "conditions": conditions} | (status or {})
    return stored("Pod", name, {"nodeName": node} if node else {}, status, labels=labels, **metadata)


def flat(plan):
    for action in plan:
        yield from flat(action.actions) if hasattr(action, "actions") else [action]


def writes(plan):
    """The writes other than those of a status."""
    return [action for action in flat(plan) if isinstance(action, Write) and not _is_status(action)]


def steps(plan):
    """Those writes in short, such as `Delete web-1`. An object that has no name yet shows the start of it."""
    names = [(w, w.obj["metadata"].get("name") or w.obj["metadata"]["generateName"]) for w in writes(plan)]
    return [f"{type(write).__name__} {name}" for write, name in names]


def after(plan, obj):
    """What the plan's patches and status updates make of an object."""
    for action in flat(plan):
        if isinstance(action, Write) and action.obj["kind"] == obj["kind"] and name_of(action.obj) == name_of(obj):
            obj = merged(obj, action.patch) if isinstance(action, Patch) else action.obj
    return obj


def merged(target, patch):
    if not isinstance(patch, dict):
        return patch
    changed = {key: merged((target or {}).get(key), value) for key, value in patch.items()}
    return {key: value for key, value in ((target or {}) | changed).items() if value is not None}


def reasons(obj):
    return {c["type"]: (c["status"], c["reason"]) for c in obj["status"].get("conditions", ())}


def events(plan):
    return [action.reason for action in flat(plan) if isinstance(action, Event)]


def requeue(plan):
    return min((action.after for action in flat(plan) if isinstance(action, Requeue)), default=None)


def _is_status(write):
    return getattr(write, "subresource", "") == "status"


def history_of(owner, *images):
    """Revisions named after their images, earliest first."""
    revisions = [
        stored("ControllerRevision", image, labels={"controller-revision-hash": image})
        | {"revision": number, "data": {"spec": {"template": template(image) | {"$patch": "replace"}}}}
        for number, image in enumerate(images, 1)
    ]
    return History.of(owner, revisions)
