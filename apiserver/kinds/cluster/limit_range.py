"""LimitRange."""

from collections.abc import Mapping
from fractions import Fraction

from minik8s.api.names import qualified_name
from minik8s.api.objects import Object
from minik8s.api.quantity import milli

from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy
from ...schema.defaults import defaults_for
from ..resource_rules import can_overcommit, validate_container_resource_name, validate_resource_name
from ..rules import distinct, each

_AMOUNTS = ("max", "min", "default", "defaultRequest", "maxLimitRequestRatio")
# Each row: a lower amount, a higher one, the one that is blamed when they are out of order, and the complaint.
_ORDER = (
    ("min", "max", "min", "min value {} is greater than max value {}"),
    ("min", "defaultRequest", "defaultRequest", "min value {} is greater than default request value {}"),
    ("defaultRequest", "max", "defaultRequest", "default request value {} is greater than max value {}"),
    ("defaultRequest", "default", "defaultRequest", "default request value {} is greater than default limit value {}"),
    ("min", "default", "default", "min value {} is greater than default value {}"),
    ("default", "max", "default", "default value {} is greater than max value {}"),
)


@defaults_for("core.v1.LimitRangeItem")
def _container_defaults(item: Object) -> None:
    if item["type"] == "Container":
        if limits := item.get("max", {}) | item.get("default", {}):
            item["default"] = limits
        if requests := item.get("min", {}) | limits | item.get("defaultRequest", {}):
            item["defaultRequest"] = requests


class LimitRangeStrategy(Strategy):
    serves = ("", "v1", "limitranges")
    update_can_create = finalizers_need_domain = True

    def validate(self, obj: Object) -> Errors:
        items = list(each(obj["spec"], "limits", "spec"))
        yield from distinct((f"{path}.type", item["type"]) for path, item in items)
        for path, item in items:
            yield from _type_errors(item, path)
            parts = [part for part in _AMOUNTS if item["type"] != "Pod" or not part.startswith("default")]
            of_containers = item["type"] in ("Pod", "Container")
            validate_name = validate_container_resource_name if of_containers else validate_resource_name
            by_resource: dict[str, dict[str, str]] = {}
            for part in parts:
                for name, amount in item.get(part, {}).items():
                    yield from validate_name(name, f"{path}.{part}[{name}]")
                    by_resource.setdefault(name, {})[part] = amount
            for name, amounts in by_resource.items():
                yield from _amount_errors(name, amounts, path)


def _type_errors(item: Object, path: str) -> Errors:
    type_ = item["type"]
    if qualified_name(type_):
        yield from follows(qualified_name, f"{path}.type", type_)
    elif type_ == "Pod":
        for part in ("default", "defaultRequest"):
            if part in item:
                yield forbidden(f"{path}.{part}", "may not be specified when `type` is 'Pod'")
    elif type_ == "PersistentVolumeClaim":
        if not any("storage" in item.get(part, ()) for part in ("min", "max")):
            yield required(
                f"{path}.limits", "either minimum or maximum storage value is required, but neither was provided"
            )
    elif type_ != "Container" and "/" not in type_:
        yield invalid(f"{path}.type", type_, "must be a standard limit type or fully qualified")


def _amount_errors(name: str, amounts: Mapping[str, str], path: str) -> Errors:
    value = {part: milli(amount) for part, amount in amounts.items()}
    for low, high, blamed, complaint in _ORDER:
        if low in value and high in value and value[low] > value[high]:
            shown = amounts[blamed if blamed != "default" else low if high == blamed else high]
            yield invalid(f"{path}.{blamed}[{name}]", shown, complaint.format(amounts[low], amounts[high]))
    if ratio := amounts.get("maxLimitRequestRatio"):
        here = f"{path}.maxLimitRequestRatio[{name}]"
        if milli(ratio) < 1000:
            yield invalid(here, ratio, f"ratio {ratio} is less than 1")
        if value.get("min") and "max" in value and milli(ratio) > 1000 * (most := Fraction(value["max"], value["min"])):
            yield invalid(
                here, ratio, f"ratio {ratio} is greater than max/min = {float(max(most, Fraction(-(2**63)))):f}"
            )
    limit, request = amounts.get("default"), amounts.get("defaultRequest")
    if limit and request and milli(limit) != milli(request) and not can_overcommit(name):
        detail = f"default value {limit} must equal to defaultRequest value {request} in {name}"
        yield invalid(f"{path}.defaultRequest[{name}]", request, detail)
