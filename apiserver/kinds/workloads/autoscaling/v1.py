"""HorizontalPodAutoscaler as autoscaling/v1 shows it: a CPU target, and all else as JSON in annotations."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import orjson

from minik8s.api.objects import Object, annotations_of, dig
from minik8s.api.resources import HORIZONTAL_POD_AUTOSCALERS

from ....registry.call import Call
from ....registry.columns import Column
from ....registry.invalid import Errors
from ....registry.strategy import ConvertedStrategy
from ....schema.decoder import DecodeError, decode
from ....schema.defaults import default_values, defaults_for
from ..sameness import without
from .autoscaler import AutoscalerStrategy, cpu_metric, default_spec

_METRICS, _BEHAVIOR, _CURRENT, _CONDITIONS = _ANNOTATIONS = tuple(
    f"autoscaling.alpha.kubernetes.io/{name}" for name in ("metrics", "behavior", "current-metrics", "conditions")
)
_NAMED = {"name": "name", "container": "container"}
_IDENTIFIED = {"metricName": "metric.name"}
_AMOUNT = {"@AverageUtilization": "@.averageUtilization", "@AverageValue": "@.averageValue"}
_FIELDS = {
    "resource": _NAMED | _AMOUNT,
    "containerResource": _NAMED | _AMOUNT,
    "pods": _IDENTIFIED | _AMOUNT | {"selector": "metric.selector"},
    "external": _IDENTIFIED | {"metricSelector": "metric.selector", "@Value": "@.value"} | _AMOUNT,
    "object": {"target": "describedObject", **_IDENTIFIED, "@Value": "@.value", "selector": "metric.selector"}
    | {"averageValue": "@.averageValue"},
}
"""For each source of metrics, where its v1 fields are in v2. `@` is `target` in a spec, and `current` in a status."""

default_values("autoscaling.v1.HorizontalPodAutoscalerSpec", minReplicas=1)


def _places(source: str, side: str) -> list[tuple[str, list[str]]]:
    return [(old.replace("@", side), new.replace("@", side).split(".")) for old, new in _FIELDS[source].items()]


def _is_always_shown(source: str, side: str, field: str) -> bool:
    if source in ("object", "external"):
        return field == f"{side}Value" and (source == "object" or side == "current")
    return field == f"{side}AverageValue" and (source == "pods" or side == "current")


def _metric_in_v1(metric: Object, side: str) -> Object:
    shown = {"type": metric["type"]}
    for source in metric.keys() & _FIELDS:
        values = {
            field: dig(metric[source], *place, default="0" if _is_always_shown(source, side, field) else None)
            for field, place in _places(source, side)
        }
        order = sorted(values, key=lambda field: field == "container")
        shown[source] = {field: values[field] for field in order if values[field] is not None}
    return shown


def _metric_in_v2(metric: Object, side: str) -> Object:
    converted = {"type": metric.get("type")}
    for source in metric.keys() & _FIELDS:
        fields: Object = {side: {}}
        for field, (*parents, name) in _places(source, side):
            if field in metric[source]:
                (fields.setdefault(parents[0], {}) if parents else fields)[name] = metric[source][field]
        if side == "target":
            amounts = fields[side]
            by_value = "value" in amounts and not (source == "object" and "averageValue" in amounts)
            amounts["type"] = (
                "Utilization" if "averageUtilization" in amounts else "Value" if by_value else "AverageValue"
            )
        converted[source] = fields
    return converted


def _recased(value: Any, recase: Callable[[str], str]) -> Any:
    """The behavior annotation spells its field names with capitals."""
    if isinstance(value, dict):
        return {recase(name[:1]) + name[1:]: _recased(item, recase) for name, item in value.items()}
    return [_recased(item, recase) for item in value] if isinstance(value, list) else value


def _behavior_in_v1(behavior: Object) -> Any:
    fields = ("stabilizationWindowSeconds", "selectPolicy", "policies", "tolerance")
    return _recased({name: {f: behavior[name].get(f) for f in fields} for name in ("scaleUp", "scaleDown")}, str.upper)


def _cpu_utilization(metric: Object, side: str) -> int | None:
    is_cpu = metric["type"] == "Resource" and dig(metric, "resource", "name") == "cpu"
    return dig(metric, "resource", side, "averageUtilization") if is_cpu else None


def _annotated(obj: Object, annotations: Object) -> Object:
    kept = without(dict(annotations_of(obj)), *_ANNOTATIONS) | annotations
    return without(obj["metadata"], "annotations") | ({"annotations": kept} if kept else {})


def to_v1(stored: Object) -> Object:
    spec, status = stored["spec"], stored["status"]
    metrics, current = spec["metrics"], status["currentMetrics"] or ()
    extras = {
        _METRICS: [_metric_in_v1(m, "target") for m in metrics if _cpu_utilization(m, "target") is None],
        _BEHAVIOR: "behavior" in spec and _behavior_in_v1(spec["behavior"]),
        _CURRENT: [_metric_in_v1(metric, "current") for metric in current],
        _CONDITIONS: status.get("conditions"),
    }
    shown = {
        "metadata": _annotated(stored, {key: orjson.dumps(value).decode() for key, value in extras.items() if value}),
        "spec": without(spec, "metrics", "behavior"),
        "status": {"currentReplicas": 0} | without(status, "currentMetrics", "conditions"),
    }
    for part, side, candidates in (("spec", "target", metrics), ("status", "current", reversed(current))):
        found = (value for metric in candidates if (value := _cpu_utilization(metric, side)) is not None)
        if (utilization := next(found, None)) is not None:
            shown[part][f"{side}CPUUtilizationPercentage"] = utilization
    return shown


def _from_annotation(obj: Object, key: str, part: str, field: str, convert: Callable[[Any], Any]) -> Any:
    """An annotation that makes no sense is ignored."""
    if key not in annotations_of(obj):
        return None
    try:
        value = convert(orjson.loads(annotations_of(obj)[key]))
        return value and decode(f"autoscaling.v2.HorizontalPodAutoscaler{part}", {field: value})[0].get(field)
    except (ValueError, TypeError, AttributeError, RecursionError, DecodeError):
        return None


def to_v2(obj: Object) -> Object:
    spec, status = without(obj["spec"], "targetCPUUtilizationPercentage"), dict(obj["status"])
    metrics = _from_annotation(obj, _METRICS, "Spec", "metrics", lambda ms: [_metric_in_v2(m, "target") for m in ms])
    if "targetCPUUtilizationPercentage" in obj["spec"]:
        metrics = [*(metrics or ()), cpu_metric(obj["spec"]["targetCPUUtilizationPercentage"])]
    behavior = _from_annotation(obj, _BEHAVIOR, "Spec", "behavior", lambda value: _recased(value, str.lower))
    spec |= {name: value for name, value in (("metrics", metrics), ("behavior", behavior)) if value}
    default_spec(spec)

    current = _from_annotation(
        obj, _CURRENT, "Status", "currentMetrics", lambda ms: [_metric_in_v2(m, "current") for m in ms]
    )
    if (utilization := status.pop("currentCPUUtilizationPercentage", None)) is not None and not current:
        current = [{"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": utilization}}}]
    status["currentMetrics"] = current or None
    if conditions := _from_annotation(obj, _CONDITIONS, "Status", "conditions", list):
        status["conditions"] = conditions
    if not status["currentReplicas"]:
        del status["currentReplicas"]
    return {"metadata": _annotated(obj, {}), "spec": spec, "status": status}


@defaults_for("autoscaling.v1.HorizontalPodAutoscaler")
def _as_it_will_be_read(obj: Object) -> None:
    obj.update(to_v1(to_v2(obj)))


def _shown_from_v2(column: Column) -> Column:
    return replace(column, cell=lambda obj: column.cell(to_v2(obj)))


def _keep(obj: Object, old: Object, keys: tuple[str, ...]) -> None:
    """Puts back the annotations that stand for the half of the object that this write cannot change."""
    annotations = without(dict(annotations_of(obj)), *keys) | {
        k: v for k, v in annotations_of(old).items() if k in keys
    }
    obj["metadata"] = _annotated(obj, annotations)


class AutoscalerV1Strategy(ConvertedStrategy):
    serves = ("autoscaling", "v1", "horizontalpodautoscalers")
    stored_as = HORIZONTAL_POD_AUTOSCALERS
    finalizers_need_domain = True
    columns = tuple(map(_shown_from_v2, AutoscalerStrategy.columns))

    def from_storage(self, stored: Object) -> Object:
        return to_v1(stored)

    def to_storage(self, obj: Object) -> Object:
        return to_v2(obj)

    def prepare_create(self, call: Call, obj: Object) -> None:
        _keep(obj, {"metadata": {}}, (_CURRENT, _CONDITIONS))

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        _keep(obj, old, (_CURRENT, _CONDITIONS))

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        _keep(obj, old, (_METRICS, _BEHAVIOR))

    def validate(self, obj: Object) -> Errors:
        return AutoscalerStrategy().validate(to_v2(obj))

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return AutoscalerStrategy().validate_status(obj, old)
