"""StatefulSet."""

from minik8s.api.objects import Object

from ....schema.defaults import default_values, defaults_for
from ..workload import Workload

default_values(
    "apps.v1.StatefulSetSpec",
    replicas=1,
    podManagementPolicy="OrderedReady",
    revisionHistoryLimit=10,
    persistentVolumeClaimRetentionPolicy={},
)
default_values("apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy", whenDeleted="Retain", whenScaled="Retain")


@defaults_for("apps.v1.StatefulSetSpec")
def _default_spec(spec: Object) -> None:
    strategy = spec["updateStrategy"]
    if "type" not in strategy:
        strategy["type"] = "RollingUpdate"
        strategy.setdefault("rollingUpdate", {})
    if strategy["type"] == "RollingUpdate" and "rollingUpdate" in strategy:
        strategy["rollingUpdate"].setdefault("partition", 0)
    for claim in spec.get("volumeClaimTemplates", ()):
        claim.update(kind="PersistentVolumeClaim", apiVersion="v1")


class StatefulSetStrategy(Workload):
    serves = ("apps", "v1", "statefulsets")
