"""HorizontalPodAutoscaler, in the version that is stored."""

from minik8s.api.objects import Object

from ....registry.strategy import Strategy
from ....schema.defaults import defaults_for


def cpu_metric(utilization: int) -> Object:
    target = {"type": "Utilization", "averageUtilization": utilization}
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


@defaults_for("autoscaling.v2.HorizontalPodAutoscalerSpec")
def default_spec(spec: Object) -> None:
    spec.setdefault("minReplicas", 1)
    spec.setdefault("metrics", [cpu_metric(80)])
    if (behavior := spec.get("behavior")) is not None:
        up = [{"type": "Pods", "value": 4, "periodSeconds": 15}, {"type": "Percent", "value": 100, "periodSeconds": 15}]
        rules = {"selectPolicy": "Max", "policies": up}
        behavior["scaleUp"] = {"stabilizationWindowSeconds": 0} | rules | behavior.get("scaleUp", {})
        behavior["scaleDown"] = rules | {"policies": [dict(up[1])]} | behavior.get("scaleDown", {})


class AutoscalerStrategy(Strategy):
    serves = ("autoscaling", "v2", "horizontalpodautoscalers")
