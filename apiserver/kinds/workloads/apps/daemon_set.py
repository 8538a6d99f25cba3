"""DaemonSet."""

from minik8s.api.objects import Object

from ....registry.call import Call
from ....schema.defaults import default_values, defaults_for
from ..workload import Workload

_TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"

default_values("apps.v1.DaemonSetSpec", revisionHistoryLimit=10)


@defaults_for("apps.v1.DaemonSetUpdateStrategy")
def _default_strategy(strategy: Object) -> None:
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": 1, "maxSurge": 0} | strategy.get("rollingUpdate", {})


@defaults_for("apps.v1.DaemonSet")
def _annotate(daemon_set: Object) -> None:
    daemon_set["metadata"].setdefault("annotations", {}).setdefault(_TEMPLATE_GENERATION, "0")


def _template_generation(daemon_set: Object) -> int:
    text = daemon_set["metadata"].get("annotations", {}).get(_TEMPLATE_GENERATION, "")
    return int(text) if text.isdecimal() and len(text) < 19 else 0


class DaemonSetStrategy(Workload):
    serves = ("apps", "v1", "daemonsets")

    def prepare_create(self, call: Call, obj: Object) -> None:
        super().prepare_create(call, obj)
        obj["metadata"].setdefault("annotations", {})[_TEMPLATE_GENERATION] = str(_template_generation(obj) or 1)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        super().prepare_update(call, obj, old)
        generation = _template_generation(old) + (self.template(obj) != self.template(old))
        metadata = obj["metadata"]
        metadata["annotations"] = metadata.get("annotations", {}) | {_TEMPLATE_GENERATION: str(generation)}
