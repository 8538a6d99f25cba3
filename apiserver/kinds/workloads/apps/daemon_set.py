"""DaemonSet."""

from minik8s.api.objects import Object

from ....registry.call import Call
from ....registry.columns import AGE, NAME, Column
from ....registry.invalid import Errors, invalid, required, unsupported
from ....registry.subresources import put_back
from ....schema.defaults import default_values, defaults_for
from ...cells import pairs
from ...rules import immutable
from ..sameness import same
from ..workload import (
    SELECTOR,
    Workload,
    container_columns,
    count_at,
    counts,
    is_malformed,
    is_zero,
    validate_collision_count,
    validate_count_or_percentage,
    validate_lasting_template,
    validate_selected_labels,
    validate_selector,
)

_TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"

default_values("apps.v1.DaemonSetSpec", revisionHistoryLimit=10)


@defaults_for("apps.v1.DaemonSetUpdateStrategy")
def _default_strategy(strategy: Object) -> None:
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": 1, "maxSurge": 0} | strategy.get("rollingUpdate", {})
    elif "rollingUpdate" in strategy:
        strategy["rollingUpdate"] = {"maxUnavailable": 0, "maxSurge": 0} | strategy["rollingUpdate"]


@defaults_for("apps.v1.DaemonSet")
def _annotate(daemon_set: Object) -> None:
    daemon_set["metadata"].setdefault("annotations", {}).setdefault(_TEMPLATE_GENERATION, "0")


def _template_generation(daemon_set: Object) -> int:
    text = daemon_set["metadata"].get("annotations", {}).get(_TEMPLATE_GENERATION, "")
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _validate_update_strategy(strategy: Object) -> Errors:
    path = "spec.updateStrategy.rollingUpdate"
    if strategy["type"] == "RollingUpdate":
        limits = strategy["rollingUpdate"]
        for name, value in limits.items():
            yield from validate_count_or_percentage(f"{path}.{name}", value)
        if (zeros := sum(map(is_zero, limits.values()))) == 0:
            yield invalid(f"{path}.maxSurge", limits["maxSurge"], "may not be set when maxUnavailable is non-zero")
        elif zeros == 2:
            yield required(f"{path}.maxUnavailable", "cannot be 0 when maxSurge is 0")
    elif strategy["type"] != "OnDelete":
        yield unsupported("spec.updateStrategy", strategy, ("RollingUpdate", "OnDelete"))


_COUNTS = {
    "Desired": "desiredNumberScheduled",
    "Current": "currentNumberScheduled",
    "Ready": "numberReady",
    "Up-to-date": "updatedNumberScheduled",
    "Available": "numberAvailable",
}


class DaemonSetStrategy(Workload):
    serves = ("apps", "v1", "daemonsets")
    names_pods = False
    columns = (
        NAME,
        *(Column(title, count_at("status", name), "integer") for title, name in _COUNTS.items()),
        Column("Node Selector", lambda obj: pairs(obj["spec"]["template"]["spec"].get("nodeSelector"))),
        AGE,
        *container_columns(),
        SELECTOR,
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        super().prepare_create(call, obj)
        obj["metadata"].setdefault("annotations", {})[_TEMPLATE_GENERATION] = str(_template_generation(obj) or 1)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        super().prepare_update(call, obj, old)
        generation = _template_generation(old) + (not same(self.template(obj), self.template(old)))
        metadata = obj["metadata"]
        metadata["annotations"] = metadata.get("annotations", {}) | {_TEMPLATE_GENERATION: str(generation)}

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        if spec["selector"] is not None:
            yield from validate_selector(spec, "daemonset")
        if not is_malformed(spec["selector"]):
            yield from validate_selected_labels(spec)
        yield from validate_lasting_template(spec["template"], "DaemonSet")
        yield from counts(spec, "spec", "minReadySeconds", "revisionHistoryLimit")
        yield from _validate_update_strategy(spec["updateStrategy"])

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from immutable("spec.selector", obj["spec"]["selector"], old["spec"]["selector"])
        yield from self.validate(obj)

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj["metadata"].setdefault("annotations", {}), old["metadata"]["annotations"], [_TEMPLATE_GENERATION])

    def validate_status(self, obj: Object, old: Object) -> Errors:
        others = ("numberMisscheduled", "numberUnavailable", "observedGeneration")
        yield from counts(obj["status"], "status", *_COUNTS.values(), *others)
        yield from validate_collision_count(obj["status"], old["status"])
