"""ReplicaSet, and ReplicationController, which came before it."""

from minik8s.api.objects import Object

from ....registry.strategy import field_at
from ....registry.subresources import Scale
from ....schema.defaults import default_values, defaults_for
from ..workload import Workload

default_values("apps.v1.ReplicaSetSpec", replicas=1)


@defaults_for("core.v1.ReplicationController")
def _take_labels_from_template(controller: Object) -> None:
    if labels := controller["spec"].get("template", {}).get("metadata", {}).get("labels"):
        controller["spec"].setdefault("selector", dict(labels))
        controller["metadata"].setdefault("labels", dict(labels))


class ReplicaSetStrategy(Workload):
    serves = ("apps", "v1", "replicasets")
    selectable = {"status.replicas": field_at("status", "replicas")}


class ControllerScale(Scale):
    def counts(self, obj: Object) -> tuple[int, int, str]:
        return super().counts(obj | {"spec": obj["spec"] | {"selector": {"matchLabels": obj["spec"].get("selector")}}})


class ReplicationControllerStrategy(ReplicaSetStrategy):
    serves = ("", "v1", "replicationcontrollers")
    finalizers_need_domain = True
    default_propagation = "Orphan"
    subresources = {"scale": ControllerScale()}
