"""ReplicaSet, and ReplicationController, which came before it."""

from minik8s.api.objects import Object

from ....registry.call import Call
from ....registry.columns import AGE, NAME, Column
from ....registry.invalid import Errors, invalid
from ....registry.strategy import field_at
from ....registry.subresources import Scale
from ....schema.defaults import default_values, defaults_for
from ...cells import pairs
from ...rules import immutable, needs
from ..workload import (
    SELECTOR,
    Workload,
    container_columns,
    count_at,
    counts,
    is_malformed,
    validate_lasting_template,
    validate_replica_status,
    validate_selected_labels,
    validate_selector,
)

default_values("apps.v1.ReplicaSetSpec", replicas=1)


@defaults_for("core.v1.ReplicationController")
def _take_labels_from_template(controller: Object) -> None:
    if labels := controller["spec"].get("template", {}).get("metadata", {}).get("labels"):
        controller["spec"].setdefault("selector", dict(labels))
        controller["metadata"].setdefault("labels", dict(labels))


def validate_replica_spec(spec: Object) -> Errors:
    """What a Deployment has in common with the ReplicaSets that it makes."""
    yield from counts(spec, "spec", "replicas", "minReadySeconds")
    yield from validate_selector(spec, "deployment")
    if is_malformed(spec["selector"]):
        yield invalid("spec.selector", spec["selector"], "invalid label selector")
    else:
        yield from validate_selected_labels(spec)
        yield from validate_lasting_template(spec["template"], "ReplicaSet")


_COLUMNS = (
    NAME,
    Column("Desired", count_at("spec", "replicas"), "integer"),
    Column("Current", count_at("status", "replicas"), "integer"),
    Column("Ready", count_at("status", "readyReplicas"), "integer"),
    AGE,
    *container_columns(),
)


class _Replicating(Workload):
    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        obj["status"].pop("terminatingReplicas", None)  # its feature gate is off

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return validate_replica_status(obj["status"], old["status"], "fullyLabeledReplicas")


class ReplicaSetStrategy(_Replicating):
    serves = ("apps", "v1", "replicasets")
    columns = (*_COLUMNS, SELECTOR)

    def validate(self, obj: Object) -> Errors:
        return validate_replica_spec(obj["spec"])

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("spec.selector", obj["spec"]["selector"], old["spec"]["selector"])


def _with_label_selector(spec: Object) -> Object:
    return spec | {"selector": {"matchLabels": spec.get("selector")}}


class _ControllerScale(Scale):
    def counts(self, obj: Object) -> tuple[int, int, str]:
        return super().counts(obj | {"spec": _with_label_selector(obj["spec"])})


class ReplicationControllerStrategy(_Replicating):
    serves = ("", "v1", "replicationcontrollers")
    default_propagation = "Orphan"
    selectable = {"status.replicas": field_at("status", "replicas")}
    subresources = {"scale": _ControllerScale()}
    columns = (*_COLUMNS, Column("Selector", lambda obj: pairs(obj["spec"]["selector"]), priority=1))

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from counts(spec, "spec", "replicas", "minReadySeconds")
        yield from needs(spec, "spec", "selector", "template")
        if "template" in spec:
            yield from validate_selected_labels(_with_label_selector(spec))
            yield from validate_lasting_template(spec["template"], "ReplicationController")
