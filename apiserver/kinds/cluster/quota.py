"""ResourceQuota."""

from collections.abc import Callable, Collection, Mapping

from minik8s.api.objects import Object

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid, required
from ...registry.strategy import Strategy
from ..resource_rules import STANDARD_RESOURCES, is_huge_pages, validate_resource_amount, validate_resource_name

_COMPUTE = {f"{prefix}{name}" for prefix in ("", "requests.", "limits.") for name in ("cpu", "memory")}
_STANDARD = STANDARD_RESOURCES - {"storage"}
_OF_PODS = _COMPUTE | {"pods"}
# The standard resources that a quota with each scope may limit.
_SCOPES: Mapping[str, Collection[str]] = {
    "Terminating": _OF_PODS,
    "NotTerminating": _OF_PODS,
    "BestEffort": {"pods"},
    "NotBestEffort": _OF_PODS,
    "CrossNamespacePodAffinity": _OF_PODS,
    "PriorityClass": _OF_PODS,
    "VolumeAttributesClass": {"persistentvolumeclaims", "requests.storage"},
}
_WITH_VALUES = ("PriorityClass", "VolumeAttributesClass")
_OPPOSITES = ({"BestEffort", "NotBestEffort"}, {"Terminating", "NotTerminating"})


def _usage(*, of_limits: bool) -> Callable[[Object], str]:
    def cell(quota: Object) -> str:
        hard, used = (quota["status"].get(part, {}) for part in ("hard", "used"))
        names = sorted(name for name in hard if name.startswith("limits.") == of_limits)
        return ", ".join(f"{name}: {used.get(name, 0)}/{hard[name]}" for name in names)

    return cell


def _is_standard(name: str) -> bool:
    return name in _STANDARD or is_huge_pages(name.removeprefix("requests."))


class ResourceQuotaStrategy(Strategy):
    serves = ("", "v1", "resourcequotas")
    finalizers_need_domain = returns_deleted_object = True
    columns = (NAME, Column("Request", _usage(of_limits=False)), Column("Limit", _usage(of_limits=True)), AGE)

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from _amount_errors(spec, "spec", "hard")
        yield from _scope_errors(spec.get("scopes", []), spec, "spec.scopes", "spec.scopes")
        if "scopeSelector" in spec:
            path, expressions = "spec.scopeSelector.matchExpressions", spec["scopeSelector"].get("matchExpressions", ())
            yield from _scope_errors([e["scopeName"] for e in expressions], spec, path, f"{path}.scopeName")
            for expression in expressions:
                yield from _expression_errors(expression, path)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        if set(obj["spec"].get("scopes", ())) != set(old["spec"].get("scopes", ())):
            yield invalid("spec.scopes", obj["spec"].get("scopes"), "field is immutable")

    def validate_status(self, obj: Object, old: Object) -> Errors:
        for part in ("hard", "used"):
            yield from _amount_errors(obj["status"], "status", part)


def _amount_errors(parent: Object, path: str, part: str) -> Errors:
    for name, amount in parent.get(part, {}).items():
        here = f"{path}.{part}[{name}]"
        yield from validate_resource_name(name, here)
        if "/" not in name and not _is_standard(name):
            yield invalid(here, name, "must be a standard resource for quota")
        yield from validate_resource_amount(name, amount, here)


def _scope_errors(scopes: list[str], spec: Object, path: str, name_path: str) -> Errors:
    standard = set(filter(_is_standard, spec.get("hard", ())))
    for scope in dict.fromkeys(scopes):
        if scope not in _SCOPES:
            yield invalid(name_path, scopes if path == name_path else scope, "unsupported scope")
        elif not standard.issubset(_SCOPES[scope]):
            yield invalid(path, scopes, "unsupported scope applied to resource")
    if any(pair.issubset(scopes) for pair in _OPPOSITES):
        yield invalid(path, scopes, "conflicting scopes")


def _expression_errors(expression: Object, path: str) -> Errors:
    scope, operator = expression["scopeName"], expression["operator"]
    if scope in _SCOPES and scope not in _WITH_VALUES and operator != "Exists":
        yield invalid(f"{path}.operator", operator, f"must be 'Exists' when scope is {scope}")
    if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
        yield invalid(f"{path}.operator", operator, "not a valid selector operator")
    elif operator in ("In", "NotIn") and "values" not in expression:
        detail = "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector"
        yield required(f"{path}.values", detail)
    elif operator in ("Exists", "DoesNotExist") and "values" in expression:
        detail = "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector"
        yield invalid(f"{path}.values", expression["values"], detail)
