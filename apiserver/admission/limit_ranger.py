"""LimitRanger: a namespace's LimitRanges give containers default resources, and set bounds on pods and claims."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from minik8s.api.objects import Object, dig, is_deleting
from minik8s.api.pods import total_resources
from minik8s.api.quantity import Quantity, milli, parse_quantity
from minik8s.api.resources import LIMIT_RANGES, PODS

from ..auth.quoting import aggregate
from .chain import Attempt, Plugin
from .refusal import refusal

Amounts = Mapping[str, str]
_DEFAULTS = (("requests", "defaultRequest"), ("limits", "default"))


class LimitRanger(Plugin):
    resources = ("pods", "pods/resize", "persistentvolumeclaims")
    operations = ("CREATE", "UPDATE")

    def admit(self, attempt: Attempt) -> None:
        if attempt.call.resource == PODS:
            for items in _ranges(attempt):
                _set_defaults(attempt.obj, [item for item in items if item["type"] == "Container"])

    def validate(self, attempt: Attempt) -> None:
        violations = _pod_violations if attempt.call.resource == PODS else _claim_violations
        for items in _ranges(attempt):
            if why := aggregate(found for item in items for found in violations(attempt.obj["spec"], item)):
                raise refusal(attempt, why)


def _ranges(attempt: Attempt) -> list[list[Object]]:
    """The items of each LimitRange. A range that came later must not get in the way of changing a pod's labels."""
    call, old = attempt.call, attempt.old
    if old and (is_deleting(old) or (call.resource == PODS and not call.subresource)):
        return []
    return [limits["spec"]["limits"] or [] for limits in call.registry.views(LIMIT_RANGES, call.namespace)]


def _set_defaults(pod: Object, items: list[Object]) -> None:
    notes = []
    by_sort = {
        which: {n: amount for item in items for n, amount in item.get(source, {}).items()}
        for which, source in _DEFAULTS
    }
    for field, noun in (("containers", "container"), ("initContainers", "init container")):
        for container in pod["spec"].get(field) or ():
            for which, defaults in by_sort.items():
                stated = container["resources"].get(which, {})
                if added := sorted(defaults.keys() - stated.keys()):
                    container["resources"][which] = dict(sorted((defaults | stated).items()))
                    notes.append(f"{', '.join(added)} {which.removesuffix('s')} for {noun} {container['name']}")
    if notes:
        annotations = pod["metadata"].setdefault("annotations", {})
        annotations["kubernetes.io/limit-ranger"] = f"LimitRanger plugin set: {'; '.join(notes)}"


def _pod_violations(spec: Object, item: Object) -> Iterator[str]:
    if item["type"] == "Container":
        for container in (*spec["containers"], *spec.get("initContainers", ())):
            resources = container["resources"]
            yield from _violations(item, resources.get("requests", {}), resources.get("limits", {}))
    elif item["type"] == "Pod":
        spec = {name: value for name, value in spec.items() if name != "overhead"}
        yield from _violations(item, _written(spec, "requests"), _written(spec, "limits"))


def _written(spec: Object, which: str) -> Amounts:
    """A pod's totals, each in the notation of its first amount."""
    totals = total_resources(spec, "requests" if which == "requests" else "limits")
    holders = reversed((spec, *spec["containers"], *spec.get("initContainers", ())))
    first = {name: text for holder in holders for name, text in dig(holder, "resources", which, default={}).items()}
    return {name: str(Quantity(Fraction(totals[name], 1000), parse_quantity(first[name]).notation)) for name in first}


def _claim_violations(spec: Object, item: Object) -> Iterator[str]:
    if item["type"] == "PersistentVolumeClaim":
        requests = spec["resources"].get("requests", {})
        yield from _out_of_bounds(item, "min", {"request": requests})
        yield from _out_of_bounds(item, "max", {"request": requests})


def _violations(item: Object, requests: Amounts, limits: Amounts) -> Iterator[str]:
    yield from _out_of_bounds(item, "min", {"request": requests, "limit": limits})
    yield from _out_of_bounds(item, "max", {"limit": limits, "request": requests})
    for name, most in item.get("maxLimitRequestRatio", {}).items():
        rule = f"{name} max limit to request ratio per {item['type']} is {most}"
        request, limit = milli(requests.get(name, "0")), milli(limits.get(name, "0"))
        if not request or not limit:
            missing = "limit" if request else "request"
            yield f"{rule}, but no {missing} is specified or {missing} is 0"
        elif limit * 1000 > milli(most) * request:
            yield f"{rule}, but provided ratio is {min(limit, request << 63) / request:f}"


def _out_of_bounds(item: Object, bound: str, stated: Mapping[str, Amounts]) -> Iterator[str]:
    """The first of `stated` must have each bounded resource. The other is checked only if it has it."""
    needed, sign = next(iter(stated)), 1 if bound == "max" else -1
    for name, edge in item.get(bound, {}).items():
        rule = f"{bound}imum {name} usage per {item['type']} is {edge}"
        if name not in stated[needed]:
            yield f"{rule}.  No {needed} is specified"
            continue
        for which, amounts in stated.items():
            if name in amounts and sign * (milli(amounts[name]) - milli(edge)) > 0:
                yield f"{rule}, but {which} is {amounts[name]}"
                break
