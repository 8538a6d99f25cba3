"""Requests, limits and claims, of a container or of the whole pod."""

from collections.abc import Callable
from fractions import Fraction
from typing import Literal

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object
from minik8s.api.pods import total_resources
from minik8s.api.quantity import Quantity, milli, parse_quantity

from ....registry.invalid import Errors, duplicate, forbidden, invalid, not_found, required, unsupported
from ....registry.metadata import follows
from ...resource_rules import (
    CONTAINER_RESOURCES,
    can_overcommit,
    is_huge_pages,
    validate_container_resource_name,
    validate_resource_amount,
    validate_resource_name,
)
from ...rules import each, if_set, must_follow
from .parts import LASTING, containers_of

NameCheck = Callable[[str, str], Errors]


def container_totals(spec: Object, which: Literal["requests", "limits"]) -> dict[str, str]:
    """What the containers need together, each amount in the notation of the first to state it."""
    totals = total_resources({name: spec.get(name) or () for name in LASTING}, which)
    amounts: dict[str, str] = {}
    for container in containers_of(spec, reversed(LASTING)):
        for name, text in container["resources"].get(which, {}).items():
            amounts.setdefault(name, str(Quantity(Fraction(totals[name], 1000), parse_quantity(text).notation)))
    return amounts


def validate_amounts(resources: Object, path: str, name_check: NameCheck = validate_container_resource_name) -> Errors:
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    for which, amounts in (("limits", limits), ("requests", requests)):
        for name, amount in amounts.items():
            if name not in ("cpu", "memory") or amount[0] == "-":
                yield from _validate_amount(name, amount, f"{path}.{which}[{name}]", name_check)
    for name, amount in requests.items():
        limit = limits.get(name)
        if name in CONTAINER_RESOURCES or can_overcommit(name):
            if limit is not None and milli(amount) > milli(limit):
                yield invalid(f"{path}.requests", amount, f"must be less than or equal to {name} limit of {limit}")
        elif limit is None:
            yield required(f"{path}.limits", "Limit must be set for non overcommitable resources")
        elif milli(amount) != milli(limit):
            yield invalid(f"{path}.requests", amount, f"must be equal to {name} limit of {limit}")
    names = limits.keys() | requests.keys()
    if "cpu" not in names and "memory" not in names and any(map(is_huge_pages, names)):
        yield forbidden(path, "HugePages require cpu or memory")


def _validate_amount(name: str, amount: str, path: str, name_check: NameCheck) -> Errors:
    yield from name_check(name, path)
    yield from validate_resource_amount(name, amount, path)
    if is_huge_pages(name) and not _is_whole_pages(amount, name.removeprefix("hugepages-")):
        yield invalid(path, amount, f"{amount} is not positive integer multiple of {name}")


def _is_whole_pages(amount: str, page_size: str) -> bool:
    try:
        size = parse_quantity(page_size).value
    except ValueError:
        return False
    return size > 0 and size.denominator == 1 and -(-milli(amount) // 1000) % size == 0


def claim_names(spec: Object) -> set[str]:
    return {claim["name"] for claim in spec.get("resourceClaims", ())} - {""}


def validate_claim_uses(resources: Object, path: str, declared: set[str]) -> Errors:
    used: dict[str, set[str]] = {}
    for here, claim in each(resources, "claims", path):
        name, request = claim["name"], claim.get("request", "")
        if not name:
            yield required(here)
            continue
        yield from if_set(dns_label, f"{here}.request", request or None)
        earlier = used.setdefault(name, set())
        if "" in earlier or (earlier and not request):  # without a request, a use takes the whole claim
            yield duplicate(here, name)
        elif request in earlier:
            yield duplicate(here, f"{name}/{request}")
        earlier.add(request)
        if name not in declared:
            known = f": {', '.join(sorted(declared))}" if declared else " which is empty"
            error = not_found(here, name)
            yield error._replace(message=f"{error.message}: must be one of the names in pod.spec.resourceClaims{known}")


def validate_pod_claims(spec: Object, path: str) -> Errors:
    names: set[str] = set()
    for here, claim in each(spec, "resourceClaims", path):
        if claim["name"] in names:
            yield duplicate(f"{here}.name", claim["name"])
        elif claim["name"] and not dns_label(claim["name"]):
            names.add(claim["name"])
        else:
            yield from must_follow(dns_label, f"{here}.name", claim["name"])
        sources = [name for name in claim if name != "name"]
        if not sources:
            yield invalid(here, claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
        elif len(sources) > 1:
            yield invalid(
                here, claim, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"
            )
        for name in sources:
            yield from follows(dns_subdomain, f"{here}.{name}", claim[name])


def _validate_pod_resource_name(name: str, path: str) -> Errors:
    if errors := list(validate_resource_name(name, path)):
        yield from errors
    elif name not in ("cpu", "memory") and not is_huge_pages(name):
        yield unsupported(path, name, ("cpu", "hugepages-", "memory"))


def validate_pod_resources(spec: Object, path: str) -> Errors:
    resources, here = spec["resources"], f"{path}.resources"
    if spec.get("os", {}).get("name") == "windows":
        yield forbidden(here, "may not be set for a windows pod")
        return
    if "claims" in resources:
        yield forbidden(f"{here}.claims", "claims may not be set for Resources at pod-level")
    yield from validate_amounts(resources, here, _validate_pod_resource_name)
    yield from validate_claim_uses(resources, here, claim_names(spec))
    for which in ("requests", "limits"):
        for name, total in container_totals(spec, which).items():
            amount = resources.get(which, {}).get(name)
            if amount and milli(total) > milli(amount) and (which == "requests" or is_huge_pages(name)):
                detail = f"must be greater than or equal to aggregate container {which} of {total}"
                yield invalid(f"{here}.{which}[{name}]", amount, detail)
    for there, container in each(spec, "containers", here):
        for name, amount in container["resources"].get("limits", {}).items():
            if (limit := resources.get("limits", {}).get(name)) and milli(amount) > milli(limit):
                yield invalid(f"{there}[{name}].limits", amount, f"must be less than or equal to pod limits of {limit}")
