"""Deployment."""

from minik8s.api.objects import Object, annotations_of

from ....fields.sets import Fields
from ....registry.call import Call
from ....registry.columns import AGE, NAME, Column
from ....registry.invalid import Errors, forbidden, invalid, unsupported
from ....registry.kind import Kind
from ....registry.subresources import Status, put_back
from ....schema.defaults import default_values, defaults_for
from ...rules import immutable
from ..workload import (
    SELECTOR,
    Workload,
    container_columns,
    count_at,
    counts,
    is_zero,
    ready_of_desired,
    validate_count_or_percentage,
    validate_replica_status,
)
from .replica_set import validate_replica_spec

default_values("apps.v1.DeploymentSpec", replicas=1, revisionHistoryLimit=10, progressDeadlineSeconds=600)


@defaults_for("apps.v1.DeploymentStrategy")
def _default_strategy(strategy: Object) -> None:
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": "25%", "maxSurge": "25%"} | strategy.get("rollingUpdate", {})


def _validate_strategy(strategy: Object) -> Errors:
    path = "spec.strategy.rollingUpdate"
    if strategy["type"] == "RollingUpdate":
        unavailable, surge = strategy["rollingUpdate"]["maxUnavailable"], strategy["rollingUpdate"]["maxSurge"]
        yield from validate_count_or_percentage(f"{path}.maxUnavailable", unavailable)
        yield from validate_count_or_percentage(f"{path}.maxSurge", surge, capped=False)
        if is_zero(unavailable) and is_zero(surge):
            yield invalid(f"{path}.maxUnavailable", unavailable, "may not be 0 when `maxSurge` is 0")
    elif strategy["type"] != "Recreate":
        yield unsupported("spec.strategy", strategy, ("Recreate", "RollingUpdate"))
    elif "rollingUpdate" in strategy:
        yield forbidden(path, "may not be specified when strategy `type` is 'Recreate'")


class _Status(Status):
    def ignored(self, kind: Kind) -> Fields:
        return super().ignored(kind) | {"f:metadata": {"f:labels": {}}}


class DeploymentStrategy(Workload):
    serves = ("apps", "v1", "deployments")
    subresources = {"status": _Status()}
    columns = (
        NAME,
        Column("Ready", ready_of_desired),
        Column("Up-to-date", count_at("status", "updatedReplicas")),
        Column("Available", count_at("status", "availableReplicas")),
        AGE,
        *container_columns(),
        SELECTOR,
    )

    def spec_changed(self, obj: Object, old: Object) -> bool:
        """Annotations count, because the controller copies them to the ReplicaSet."""
        return super().spec_changed(obj, old) or annotations_of(obj) != annotations_of(old)

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from validate_replica_spec(spec)
        yield from _validate_strategy(spec["strategy"])
        yield from counts(spec, "spec", "revisionHistoryLimit", "progressDeadlineSeconds")
        if (deadline := spec["progressDeadlineSeconds"]) <= spec.get("minReadySeconds", 0):
            yield invalid("spec.progressDeadlineSeconds", deadline, "must be greater than minReadySeconds")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("spec.selector", obj["spec"]["selector"], old["spec"]["selector"])

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj["metadata"], old["metadata"], ["labels"])
        obj["status"].pop("terminatingReplicas", None)  # its feature gate is off

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return validate_replica_status(obj["status"], old["status"], "updatedReplicas")
