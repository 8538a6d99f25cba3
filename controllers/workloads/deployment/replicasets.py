"""The writes that a Deployment makes to its ReplicaSets."""

from minik8s.api.objects import Object, annotations_of, controller_reference, is_deleting, labels_of, namespace_of
from minik8s.api.resources import REPLICA_SETS
from minik8s.runtime.actions import Create, Delete, Event, Patch, Plan

from ..status import nonzero
from ..templates import hashed_name, template_hash
from .rollout import (
    DESIRED_REPLICAS,
    HASH_LABEL,
    MAX_REPLICAS,
    REVISION,
    REVISION_HISTORY,
    Rollout,
    is_empty,
    revision_of,
    size,
)

LONGEST_REVISION_HISTORY = 2000
_NOT_INHERITED = {
    REVISION,
    REVISION_HISTORY,
    DESIRED_REPLICAS,
    MAX_REPLICAS,
    "kubectl.kubernetes.io/last-applied-configuration",
}


def create(rollout: Rollout, replicas: int) -> Create:
    """The hash label keeps its pods apart from those of the other versions."""
    deployment = rollout.deployment
    spec, name, hashed = deployment["spec"], hashed_name(deployment), {HASH_LABEL: template_hash(deployment)}
    template, selector = spec["template"], spec["selector"]
    labels = {**labels_of(template), **hashed}
    replica_set = {
        "apiVersion": REPLICA_SETS.api_version,
        "kind": REPLICA_SETS.kind,
        "metadata": {
            "namespace": namespace_of(deployment),
            "name": name,
            "labels": labels,
            "annotations": _version_notes(rollout) | _size_notes(rollout),
            "ownerReferences": [controller_reference(deployment)],
        },
        "spec": {
            "replicas": replicas,
            "selector": selector | {"matchLabels": selector.get("matchLabels", {}) | hashed},
            "template": template | {"metadata": template["metadata"] | {"labels": labels}},
        }
        | nonzero(minReadySeconds=spec.get("minReadySeconds")),
    }
    return Create(REPLICA_SETS, replica_set, on_success=_scaled(rollout, 0, replicas))


def update(rollout: Rollout, replica_set: Object, replicas: int | None = None) -> Plan:
    """Resizes a ReplicaSet. The new one also gets the Deployment's annotations, minReadySeconds and revision."""
    notes, spec, event = {}, {}, None
    if replicas is not None:
        notes, spec = _size_notes(rollout), {"replicas": replicas}
        event = _scaled(rollout, size(replica_set), replicas)
    if replica_set is rollout.new:
        notes |= _version_notes(rollout)
        spec["minReadySeconds"] = rollout.deployment["spec"].get("minReadySeconds", 0)
    notes = {key: value for key, value in notes.items() if annotations_of(replica_set).get(key) != value}
    spec = {field: value for field, value in spec.items() if replica_set["spec"].get(field, 0) != value}
    patch = nonzero(metadata=nonzero(annotations=notes), spec=spec)
    return [Patch(REPLICA_SETS, replica_set, patch, on_success=event)] if patch else []


def prune(rollout: Rollout) -> Plan:
    """Deletes the earliest revisions beyond revisionHistoryLimit, once they have no pods."""
    history = sorted((replica_set for replica_set in rollout.old if not is_deleting(replica_set)), key=revision_of)
    excess = max(len(history) - rollout.deployment["spec"]["revisionHistoryLimit"], 0)
    return [Delete(REPLICA_SETS, replica_set) for replica_set in history[:excess] if is_empty(replica_set)]


def _size_notes(rollout: Rollout) -> dict[str, str]:
    """What the Deployment's size was when the ReplicaSet got its own. Proportional scaling starts from these."""
    return {DESIRED_REPLICAS: str(rollout.replicas), MAX_REPLICAS: str(rollout.most_pods)}


def _version_notes(rollout: Rollout) -> dict[str, str]:
    """What `kubectl rollout history` and `undo` read. A ReplicaSet that comes back lists its earlier numbers."""
    notes = {key: value for key, value in annotations_of(rollout.deployment).items() if key not in _NOT_INHERITED}
    if rollout.new and 0 < revision_of(rollout.new) < rollout.revision:
        history = f"{annotations_of(rollout.new).get(REVISION_HISTORY, '')},{revision_of(rollout.new)}"
        if len(history) > LONGEST_REVISION_HISTORY:
            history = history[-LONGEST_REVISION_HISTORY:].partition(",")[2]
        notes[REVISION_HISTORY] = history.lstrip(",")
    return notes | {REVISION: str(rollout.revision)}


def _scaled(rollout: Rollout, before: int, after: int) -> Event | None:
    message = f"Scaled {'up' if after > before else 'down'} replica set {{name}} from {before} to {after}"
    return Event(rollout.deployment, "ScalingReplicaSet", message) if before != after else None
