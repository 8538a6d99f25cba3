"""PodDisruptionBudget."""

from minik8s.api.names import path_segment
from minik8s.api.objects import Object

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid
from ...registry.strategy import Strategy, field_at
from ..field_rules import choices
from ..rules import validate_conditions, validate_label_selector
from .workload import count_at, counts, validate_count_or_percentage


class DisruptionBudgetStrategy(Strategy):
    serves = ("policy", "v1", "poddisruptionbudgets")
    name_rule = staticmethod(path_segment)
    has_generation = update_needs_version = True
    columns = (
        NAME,
        Column("Min Available", field_at("spec", "minAvailable", default="N/A")),
        Column("Max Unavailable", field_at("spec", "maxUnavailable", default="N/A")),
        Column("Allowed Disruptions", count_at("status", "disruptionsAllowed"), "integer"),
        AGE,
    )

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        bounds = [name for name in ("minAvailable", "maxUnavailable") if name in spec]
        if len(bounds) > 1:
            yield invalid("spec", spec, "minAvailable and maxUnavailable cannot be both set")
        for name in bounds:
            yield from validate_count_or_percentage(f"spec.{name}", spec[name])
        yield from validate_label_selector(spec.get("selector"), "spec.selector")
        yield from choices(spec, "spec", {"unhealthyPodEvictionPolicy": ("AlwaysAllow", "IfHealthyBudget")})

    def validate_status(self, obj: Object, old: Object) -> Errors:
        yield from validate_conditions(obj["status"], "status")
        yield from counts(
            obj["status"], "status", "disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"
        )
