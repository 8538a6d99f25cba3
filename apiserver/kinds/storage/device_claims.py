"""Dynamic resource allocation, from the side of those who ask: DeviceClass, ResourceClaim and its template."""

from collections.abc import Iterator, Sequence

import orjson

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Key, Object, dig, is_deleting, labels_of
from minik8s.api.resources import NAMESPACES

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, refuse_if_invalid, required, too_long, unsupported
from ...registry.metadata import follows, validate_annotations, validate_labels
from ...registry.strategy import Strategy
from ...schema.defaults import defaults_for
from ..rules import (
    at_most,
    distinct,
    each,
    immutable,
    must_follow,
    needs,
    no_longer,
    validate_conditions,
    validate_driver_name,
)
from ..scheduling_rules import validate_node_selector
from .device_slices import validate_attribute_name, validate_pool_name

_LONGEST_LIST, _LONGEST_TEXT = 32, 10 * 1024
_ADMIN_LABEL = "resource.kubernetes.io/admin-access"


@defaults_for("resource.v1.ExactDeviceRequest", "resource.v1.DeviceSubRequest")
def _one_device(request: Object) -> None:
    if request.setdefault("allocationMode", "ExactCount") == "ExactCount":
        request.setdefault("count", 1)


def _bounded(parent: Object, name: str, path: str) -> Errors:
    return at_most(f"{path}.{name}", parent.get(name), _LONGEST_LIST)


class DeviceClassStrategy(Strategy):
    serves = ("resource.k8s.io", "v1", "deviceclasses")
    has_generation = finalizers_need_domain = returns_deleted_object = True
    columns = (NAME, AGE)

    def prepare_create(self, call: Call, obj: Object) -> None:
        obj["spec"].pop("extendedResourceName", None)  # it is behind a feature gate

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)

    def validate(self, obj: Object) -> Errors:
        yield from _selector_errors(obj["spec"], "spec")
        yield from _config_errors(obj["spec"], "spec")


def _selector_errors(parent: Object, path: str) -> Errors:
    yield from _bounded(parent, "selectors", path)
    for here, selector in each(parent, "selectors", path):
        if "cel" not in selector:
            yield required(f"{here}.cel")
        elif not (expression := selector["cel"]["expression"]).strip():
            yield invalid(f"{here}.cel.expression", expression, "compilation failed: the expression is empty")
        else:
            yield from no_longer(f"{here}.cel.expression", expression, _LONGEST_TEXT)


def _config_errors(parent: Object, path: str) -> Errors:
    yield from _bounded(parent, "config", path)
    for here, config in each(parent, "config", path):
        if (opaque := config.get("opaque")) is None:
            yield required(f"{here}.opaque")
            continue
        yield from validate_driver_name(f"{here}.opaque.driver", opaque["driver"])
        if (parameters := opaque["parameters"]) is None:
            yield required(f"{here}.opaque.parameters")
        elif not isinstance(parameters, dict):
            yield invalid(f"{here}.opaque.parameters", "<value omitted>", "parameters must be a valid JSON object")
        elif len(orjson.dumps(parameters)) > _LONGEST_TEXT:
            yield too_long(f"{here}.opaque.parameters", _LONGEST_TEXT)


def _drop_gated(devices: Object) -> None:
    """Device taints and shared capacity are behind feature gates."""
    for request in devices["requests"] or ():
        for choice in (request.get("exactly", {}), *request.get("firstAvailable", ())):
            choice.pop("tolerations", None)
            choice.pop("capacity", None)
    for constraint in devices.get("constraints", ()):
        constraint.pop("distinctAttribute", None)


def _request_names(devices: Object) -> Iterator[str]:
    for request in devices["requests"] or ():
        yield request["name"]
        yield from (f"{request['name']}/{choice['name']}" for choice in request.get("firstAvailable", ()))


def _reference_errors(path: str, name: str, known: set[str]) -> Errors:
    if name not in known:
        yield invalid(path, name, "must be the name of a request in the claim, or of a request and a subrequest")


def _device_errors(devices: Object, path: str) -> Errors:
    yield from _bounded(devices, "requests", path)
    yield from _named_errors(devices, "requests", path)
    for here, request in each(devices, "requests", path):
        yield from _request_errors(request, here)
    known = set(_request_names(devices))
    for here, part in (*each(devices, "constraints", path), *each(devices, "config", path)):
        yield from distinct(each(part, "requests", here))
        for where, name in each(part, "requests", here):
            yield from _reference_errors(where, name, known)
    for here, constraint in each(devices, "constraints", path):
        if "matchAttribute" not in constraint:
            yield required(f"{here}.matchAttribute")
        else:
            yield from validate_attribute_name(
                f"{here}.matchAttribute", constraint["matchAttribute"], needs_domain=True
            )
    yield from _config_errors(devices, path)


def _request_errors(request: Object, path: str) -> Errors:
    detail = "exactly one of `exactly` or `firstAvailable` is required"
    if not (forms := request.keys() & {"exactly", "firstAvailable"}):
        yield required(path, detail)
    elif len(forms) > 1:
        yield invalid(path, None, f"{detail}, but multiple fields are set")
    if "exactly" in request:
        yield from _choice_errors(request["exactly"], f"{path}.exactly")
    yield from at_most(f"{path}.firstAvailable", request.get("firstAvailable"), 8)
    yield from _named_errors(request, "firstAvailable", path)
    for here, choice in each(request, "firstAvailable", path):
        yield from _choice_errors(choice, here)


def _named_errors(parent: Object, name: str, path: str) -> Errors:
    names = [(f"{here}.name", item["name"]) for here, item in each(parent, name, path)]
    yield from distinct(names)
    for here, value in names:
        yield from follows(dns_label, here, value)


def _choice_errors(choice: Object, path: str) -> Errors:
    yield from must_follow(dns_subdomain, f"{path}.deviceClassName", choice["deviceClassName"])
    yield from _selector_errors(choice, path)
    mode, count = choice["allocationMode"], choice.get("count", 0)
    if mode not in ("All", "ExactCount"):
        yield unsupported(f"{path}.allocationMode", mode, ("All", "ExactCount"))
    elif mode == "All" and count:
        yield invalid(f"{path}.count", count, "must not be specified when allocationMode is 'All'")
    elif count < 0:
        yield invalid(f"{path}.count", count, "must be greater than zero")


def _state(claim: Object) -> str:
    allocated = "allocation" in claim["status"]
    states = {"deleted": is_deleting(claim), "allocated": allocated, "reserved": "reservedFor" in claim["status"]}
    return ",".join(state for state, holds in states.items() if holds) or "pending"


class ResourceClaimStrategy(Strategy):
    serves = ("resource.k8s.io", "v1", "resourceclaims")
    finalizers_need_domain = returns_deleted_object = True
    columns: Sequence[Column] = (NAME, Column("State", _state), AGE)
    claim_path: tuple[str, ...] = ("spec",)

    def prepare_create(self, call: Call, obj: Object) -> None:
        devices = dig(obj, *self.claim_path, "devices")
        _drop_gated(devices)
        _check_admin_access(call, devices)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        _drop_gated(dig(obj, *self.claim_path, "devices"))

    def validate(self, obj: Object) -> Errors:
        return _device_errors(dig(obj, *self.claim_path, "devices"), f"{'.'.join(self.claim_path)}.devices")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("spec", obj["spec"], old["spec"])

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        obj["status"].get("allocation", {}).pop("allocationTimestamp", None)  # it is behind a feature gate

    def validate_status(self, obj: Object, old: Object) -> Errors:
        status, before = obj["status"], old["status"]
        yield from at_most("status.reservedFor", status.get("reservedFor"), 256)
        yield from distinct((f"{path}.uid", user["uid"]) for path, user in each(status, "reservedFor", "status"))
        for path, user in each(status, "reservedFor", "status"):
            yield from needs(user, path, "resource", "name", "uid")
        allocated = set(map(_device_id, dig(status, "allocation", "devices", "results", default=())))
        for path, device in each(status, "devices", "status"):
            yield from _device_id_errors(device, path)
            yield from validate_conditions(device, path)
            if _device_id(device) not in allocated:
                yield invalid(path, _device_id(device), "must be an allocated device in the claim")
        if "allocation" not in status:
            if "reservedFor" in status:
                yield forbidden("status.reservedFor", "may not be specified when `allocated` is not set")
        elif "allocation" in before:
            yield from immutable("status.allocation", status["allocation"], before["allocation"])
        else:
            yield from _allocation_errors(status["allocation"], set(_request_names(obj["spec"]["devices"])))


def _check_admin_access(call: Call, devices: Object) -> None:
    """Access to devices that others are using is for namespaces that an administrator has marked."""
    for here, request in each(devices, "requests", "spec.devices"):
        if dig(request, "exactly", "adminAccess"):
            namespace = call.registry.view(NAMESPACES, Key("", call.namespace))
            if not namespace or labels_of(namespace).get(_ADMIN_LABEL) != "true":
                detail = (
                    f"admin access to devices requires the `{_ADMIN_LABEL}: true` label on the containing namespace"
                )
                error = forbidden(f"{here}.adminAccess", detail)
                refuse_if_invalid(call.resource.group, call.resource.kind, call.name, [error])


def _device_id(device: Object) -> str:
    return f"{device['driver']}/{device['pool']}/{device['device']}"


def _device_id_errors(device: Object, path: str) -> Errors:
    yield from validate_driver_name(f"{path}.driver", device["driver"])
    yield from validate_pool_name(f"{path}.pool", device["pool"])
    yield from follows(dns_label, f"{path}.device", device["device"])


def _allocation_errors(allocation: Object, requests: set[str]) -> Errors:
    for path, result in each(allocation["devices"], "results", "status.allocation.devices"):
        yield from _reference_errors(f"{path}.request", result["request"], requests)
        yield from _device_id_errors(result, path)
    yield from _config_errors(allocation["devices"], "status.allocation.devices")
    if "nodeSelector" in allocation:
        yield from validate_node_selector(allocation["nodeSelector"], "status.allocation.nodeSelector")


class ResourceClaimTemplateStrategy(ResourceClaimStrategy):
    serves = ("resource.k8s.io", "v1", "resourceclaimtemplates")
    columns = (NAME, AGE)
    claim_path = ("spec", "spec")

    def validate(self, obj: Object) -> Errors:
        metadata = obj["spec"]["metadata"]
        yield from validate_labels(metadata.get("labels", {}), "spec.metadata.labels")
        yield from validate_annotations(metadata.get("annotations", {}), "spec.metadata.annotations")
        for name in sorted(metadata.keys() - {"labels", "annotations"}):
            yield forbidden(f"spec.metadata.{name}", "cannot be set")
        yield from super().validate(obj)
