"""Deployment."""

from minik8s.api.objects import Object

from ....schema.defaults import default_values, defaults_for
from ..workload import Workload

default_values("apps.v1.DeploymentSpec", replicas=1, revisionHistoryLimit=10, progressDeadlineSeconds=600)


@defaults_for("apps.v1.DeploymentStrategy")
def _default_strategy(strategy: Object) -> None:
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": "25%", "maxSurge": "25%"} | strategy.get("rollingUpdate", {})


class DeploymentStrategy(Workload):
    serves = ("apps", "v1", "deployments")

    def spec_changed(self, obj: Object, old: Object) -> bool:
        """Annotations count, because the controller copies them to the ReplicaSet."""
        return super().spec_changed(obj, old) or obj["metadata"].get("annotations") != old["metadata"].get(
            "annotations"
        )
