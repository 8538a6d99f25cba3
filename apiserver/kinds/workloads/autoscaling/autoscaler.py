"""HorizontalPodAutoscaler, in the version that is stored."""

from collections.abc import Sequence

from minik8s.api.names import dns_label, path_segment
from minik8s.api.objects import Object, dig
from minik8s.api.quantity import milli

from ....registry.call import Call
from ....registry.columns import AGE, NAME, Column
from ....registry.invalid import Errors, forbidden, invalid, required
from ....registry.metadata import follows
from ....registry.strategy import Strategy, field_at
from ....schema.defaults import defaults_for
from ...cells import UNKNOWN
from ...field_rules import choices
from ...resource_rules import validate_container_resource_name
from ...rules import each, if_set, must_follow, one_of
from ..workload import count_at, counts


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


SOURCES = {
    "ContainerResource": "containerResource",
    "External": "external",
    "Object": "object",
    "Pods": "pods",
    "Resource": "resource",
}
"""The field that holds each type of metric."""


def _segments(holder: Object, path: str, *names: str) -> Errors:
    for name in names:
        yield from must_follow(path_segment, f"{path}.{name}", holder[name])


def _validate_reference(reference: Object, path: str, *, needs_group: bool) -> Errors:
    yield from _segments(reference, path, "kind", "name")
    api_version = reference.get("apiVersion", "")
    if api_version.count("/") > 1:
        yield invalid(f"{path}.apiVersion", api_version, f"unexpected GroupVersion string: {api_version}")
    elif needs_group and not api_version.rpartition("/")[0]:
        yield invalid(f"{path}.apiVersion", api_version, "apiVersion must specify API group")


def _validate_metric(metric: Object, path: str) -> Errors:
    if not metric["type"]:
        yield required(f"{path}.type", "must specify a metric source type")
    yield from one_of(f"{path}.type", metric["type"], SOURCES)
    given, expected = [name for name in metric if name != "type"], SOURCES.get(metric["type"])
    if given:
        first = min(given, key=("object", "external", "pods", "resource", "containerResource").index)
        yield from _validate_source(metric[first], f"{path}.{first}", first)
    if expected and expected not in given:
        yield required(f"{path}.{expected}", "must populate information for the given metric source")
    for name in given if len(given) > 1 else ():
        if name != expected:
            yield forbidden(f"{path}.{name}", "must populate the given metric source only")


def _validate_source(source: Object, path: str, kind: str) -> Errors:
    if "describedObject" in source:
        yield from _validate_reference(source["describedObject"], f"{path}.describedObject", needs_group=False)
    if "metric" in source:
        if not source["metric"]["name"]:
            yield required(f"{path}.metric.name", "must specify a metric name")
        yield from follows(path_segment, f"{path}.metric.name", source["metric"]["name"])
    elif not source["name"]:
        yield required(f"{path}.name", "must specify a resource name")
    elif kind == "containerResource":
        yield from validate_container_resource_name(source["name"], f"{path}.name")
    if source.get("container") == "":
        yield required(f"{path}.container", "must specify a container")
    yield from if_set(dns_label, f"{path}.container", source.get("container") or None)
    yield from _validate_target(source["target"], f"{path}.target")
    yield from _validate_target_choice(source["target"], f"{path}.target", kind)


def _validate_target(target: Object, path: str) -> Errors:
    if not target["type"]:
        yield required(f"{path}.type", "must specify a metric target type")
    if target["type"] not in ("Utilization", "Value", "AverageValue"):
        yield invalid(f"{path}.type", target["type"], "must be either Utilization, Value, or AverageValue")
    for name in ("value", "averageValue"):
        if name in target and milli(target[name]) <= 0:
            yield invalid(f"{path}.{name}", target[name], "must be positive")
    if target.get("averageUtilization", 1) < 1:
        yield invalid(f"{path}.averageUtilization", target["averageUtilization"], "must be greater than 0")


_NO_TARGET = {
    "object": "must set either a target value or averageValue",
    "external": "must set either a target value for metric or a per-pod target",
    "pods": "must specify a positive target averageValue",
}


def _validate_target_choice(target: Object, path: str, kind: str) -> Errors:
    """Each source takes `averageValue`, and all but `pods` have one alternative to it."""
    other = "value" if kind in ("object", "external") else "averageUtilization"
    given = ("averageValue" in target) + (other in target and kind != "pods")
    if kind in ("resource", "containerResource"):
        if not given:
            yield required(f"{path}.averageUtilization", "must set either a target raw value or a target utilization")
        elif given == 2:
            yield forbidden(f"{path}.averageValue", "may not set both a target raw value and a target utilization")
    elif not given:
        yield required(f"{path}.averageValue", _NO_TARGET[kind])
    elif given == 2 and kind == "external":
        yield forbidden(f"{path}.value", "may not set both a target value for metric and a per-pod target")


def _in_range(path: str, value: int, most: int | None, *, zero_is_allowed: bool = False) -> Errors:
    if value < (0 if zero_is_allowed else 1):
        yield invalid(path, value, f"must be greater than {'or equal to ' * zero_is_allowed}zero")
    elif most and value > most:
        yield invalid(path, value, f"must be less than or equal to {most}")


def _validate_scaling_rules(rules: Object, path: str) -> Errors:
    window = rules.get("stabilizationWindowSeconds", 0)
    yield from _in_range(f"{path}.stabilizationWindowSeconds", window, 3600, zero_is_allowed=True)
    yield from choices(rules, path, {"selectPolicy": ("Disabled", "Max", "Min")})
    for here, policy in each(rules, "policies", path):
        yield from one_of(f"{here}.type", policy["type"], ("Percent", "Pods"))
        yield from _in_range(f"{here}.value", policy["value"], None)
        yield from _in_range(f"{here}.periodSeconds", policy["periodSeconds"], 1800)


def _metric_shown(metric: Object, status: Object) -> str:
    field = SOURCES[metric["type"]]
    source, current = metric[field], dig(status, field, "current", default={})
    target, label = source["target"], f"{source['name']}: " if "name" in source else ""
    if "averageValue" in target:
        average = " (avg)" if field in ("object", "external") else ""
        return f"{label}{current.get('averageValue', UNKNOWN)}/{target['averageValue']}{average}"
    if not label:
        return f"{current.get('value', UNKNOWN)}/{target['value']}"
    now = f"{current['averageUtilization']}%" if "averageUtilization" in current else UNKNOWN
    return f"{label}{now}/{target['averageUtilization']}%"


def _targets(autoscaler: Object) -> str:
    metrics = autoscaler["spec"]["metrics"]
    statuses: list[Object] = [*(autoscaler["status"]["currentMetrics"] or ()), {}, {}]
    more = f" + {len(metrics) - 2} more..." if len(metrics) > 2 else ""
    return ", ".join(map(_metric_shown, metrics[:2], statuses)) + more


class AutoscalerStrategy(Strategy):
    serves = ("autoscaling", "v2", "horizontalpodautoscalers")
    finalizers_need_domain = True
    columns: Sequence[Column] = (
        NAME,
        Column("Reference", lambda obj: "{kind}/{name}".format_map(obj["spec"]["scaleTargetRef"])),
        Column("Targets", _targets),
        Column("MinPods", field_at("spec", "minReplicas")),
        Column("MaxPods", count_at("spec", "maxReplicas")),
        Column("Replicas", count_at("status", "currentReplicas")),
        AGE,
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        for rules in obj["spec"].get("behavior", {}).values():
            rules.pop("tolerance", None)  # its feature gate is off

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)

    def validate(self, obj: Object) -> Errors:
        spec, target = obj["spec"], obj["spec"]["scaleTargetRef"]
        if spec["minReplicas"] < 1:
            yield invalid("spec.minReplicas", spec["minReplicas"], "must be greater than or equal to 1")
        if spec["maxReplicas"] < 1:
            yield invalid("spec.maxReplicas", spec["maxReplicas"], "must be greater than 0")
        if spec["maxReplicas"] < spec["minReplicas"]:
            yield invalid("spec.maxReplicas", spec["maxReplicas"], "must be greater than or equal to `minReplicas`")
        yield from _validate_reference(
            target, "spec.scaleTargetRef", needs_group=target["kind"] != "ReplicationController"
        )
        for here, metric in each(spec, "metrics", "spec"):
            yield from _validate_metric(metric, here)
        if spec["minReplicas"] == 0 and not any(metric["type"] in ("Object", "External") for metric in spec["metrics"]):
            yield forbidden(
                "spec.metrics",
                "must specify at least one Object or External metric to support scaling to zero replicas",
            )
        for name, rules in spec.get("behavior", {}).items():
            yield from _validate_scaling_rules(rules, f"spec.behavior.{name}")

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return counts(obj["status"], "status", "currentReplicas", "desiredReplicas")
