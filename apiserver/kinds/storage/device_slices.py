"""ResourceSlice: the devices that a driver offers."""

import re

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ..rules import at_most, distinct, each, if_set, immutable, no_longer, non_negative, validate_driver_name
from ..scheduling_rules import validate_node_selector

_PLACES = ("nodeName", "nodeSelector", "allNodes")
_NUMBER, _WORDS = "(0|[1-9][0-9]*)", r"[-0-9a-zA-Z]+(\.[-0-9a-zA-Z]+)*"
_SEMANTIC_VERSION = rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-{_WORDS})?(\+{_WORDS})?"


def validate_pool_name(path: str, name: str) -> Errors:
    if not name:
        yield required(path)
        return
    yield from no_longer(path, name, 253)
    for part in name.split("/"):
        yield from follows(dns_subdomain, path, part)


def validate_attribute_name(path: str, name: str, *, needs_domain: bool = False) -> Errors:
    """An identifier, with the domain of its vendor before it."""
    domain, slash, identifier = name.rpartition("/")
    if slash:
        yield from validate_driver_name(path, domain)
    elif needs_domain and name:
        yield invalid(path, name, "must include a domain")
    if not identifier:
        yield required(path, "name required")
    elif not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", identifier):
        yield invalid(path, identifier, "must be a valid C identifier")
    yield from no_longer(path, identifier, 32)


class ResourceSliceStrategy(Strategy):
    serves = ("resource.k8s.io", "v1", "resourceslices")
    has_generation = finalizers_need_domain = returns_deleted_object = True
    selectable = {"spec.nodeName": field_at("spec", "nodeName"), "spec.driver": field_at("spec", "driver")}
    columns = (
        NAME,
        Column("Node", field_at("spec", "nodeName")),
        Column("Driver", field_at("spec", "driver")),
        Column("Pool", field_at("spec", "pool", "name")),
        AGE,
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        """Taints, partitions, binding conditions and sharing are behind feature gates."""
        spec = obj["spec"]
        spec.pop("sharedCounters", None)
        spec.pop("perDeviceNodeSelection", None)
        for device in spec["devices"] or ():
            for name in device.keys() - {"name", "attributes", "capacity"}:
                del device[name]
            for capacity in device.get("capacity", {}).values():
                capacity.pop("requestPolicy", None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)

    def validate(self, obj: Object) -> Errors:
        spec, pool = obj["spec"], obj["spec"]["pool"]
        yield from validate_driver_name("spec.driver", spec["driver"])
        yield from validate_pool_name("spec.pool.name", pool["name"])
        yield from non_negative("spec.pool.generation", pool["generation"])
        if pool["resourceSliceCount"] <= 0:
            yield invalid("spec.pool.resourceSliceCount", pool["resourceSliceCount"], "must be greater than zero")
        yield from _place_errors(spec)
        yield from at_most("spec.devices", spec["devices"], 128)
        yield from distinct((f"{path}.name", device["name"]) for path, device in each(spec, "devices", "spec"))
        for path, device in each(spec, "devices", "spec"):
            yield from _device_errors(device, path)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("spec.pool.name", obj["spec"]["pool"]["name"], old["spec"]["pool"]["name"])
        for name in ("driver", "nodeName"):
            yield from immutable(f"spec.{name}", obj["spec"].get(name), old["spec"].get(name))


def _place_errors(spec: Object) -> Errors:
    detail = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required"
    if not (places := [name for name in _PLACES if spec.get(name)]):
        yield required("spec", detail)
    elif len(places) > 1:
        yield invalid("spec", places, f"{detail}, but multiple fields are set")
    yield from if_set(dns_subdomain, "spec.nodeName", spec.get("nodeName"))
    if spec.get("allNodes") is False:
        yield invalid("spec.allNodes", False, "must be either unset or set to true")
    if selector := spec.get("nodeSelector"):
        yield from validate_node_selector(selector, "spec.nodeSelector")
        if len(terms := selector["nodeSelectorTerms"] or ()) != 1:
            yield invalid("spec.nodeSelector.nodeSelectorTerms", terms, "must have exactly one node selector term")


def _device_errors(device: Object, path: str) -> Errors:
    yield from follows(dns_label, f"{path}.name", device["name"])
    if (count := len(device.get("attributes", ())) + len(device.get("capacity", ()))) > 32:
        yield invalid(path, count, "the total number of attributes and capacities must not exceed 32")
    for part in ("attributes", "capacity"):
        for name in device.get(part, ()):
            yield from validate_attribute_name(f"{path}.{part}[{name}]", name)
    for name, attribute in device.get("attributes", {}).items():
        here = f"{path}.attributes[{name}]"
        if not attribute:
            yield required(here, "exactly one value must be specified")
        elif len(attribute) > 1:
            yield invalid(here, attribute, "exactly one value must be specified")
        if "version" in attribute and not re.fullmatch(_SEMANTIC_VERSION, attribute["version"]):
            yield invalid(
                f"{here}.version", attribute["version"], "must be a string compatible with semver.org spec 2.0.0"
            )
        for field in ("string", "version"):
            yield from no_longer(f"{here}.{field}", attribute.get(field), 64)
