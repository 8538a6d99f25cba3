"""EndpointSlice."""

from collections.abc import Iterator

from minik8s.api.names import dns_label, dns_subdomain, label_value, qualified_name
from minik8s.api.objects import Object, labels_of

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, duplicate, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..address_rules import canonical_ip, family_of, ip_warnings, validate_endpoint_ip, validate_ip
from ..cells import UNSET, first_few
from ..rules import PROTOCOLS, at_most, distinct, domain_name, each, if_set, immutable, must_be_one_of, one_of

default_values("discovery.v1.EndpointPort", name="", protocol="TCP")

_OWN_CONTROLLERS = ("endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io")
_ADDRESS_TYPES = ("FQDN", "IPv4", "IPv6")
_HINTS = (("forZones", label_value), ("forNodes", dns_subdomain))


def _ports(endpoint_slice: Object) -> str:
    return first_few([str(port.get("port", port["name"])) for port in endpoint_slice["ports"] or ()], UNSET)


def _addresses(endpoint_slice: Object) -> str:
    return first_few([ip for endpoint in endpoint_slice["endpoints"] or () for ip in endpoint["addresses"]], UNSET)


class EndpointSliceStrategy(Strategy):
    serves = ("discovery.k8s.io", "v1", "endpointslices")
    has_generation = finalizers_need_domain = True
    columns = (
        NAME,
        Column("AddressType", field_at("addressType")),
        Column("Ports", _ports),
        Column("Endpoints", _addresses),
        AGE,
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        for endpoint in obj["endpoints"] or ():
            endpoint.pop("deprecatedTopology", None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)

    def spec_changed(self, obj: Object, old: Object) -> bool:
        return labels_of(obj) != labels_of(old) or super().spec_changed(obj, old)

    def validate(self, obj: Object) -> Errors:
        yield from must_be_one_of("addressType", obj["addressType"], _ADDRESS_TYPES)
        yield from _endpoint_errors(obj, [])
        yield from _port_errors(obj)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from must_be_one_of("addressType", obj["addressType"], _ADDRESS_TYPES)
        yield from _endpoint_errors(obj, old["endpoints"] or [])
        yield from _port_errors(obj)
        yield from immutable("addressType", obj["addressType"], old["addressType"])

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if obj["addressType"] == "FQDN":
            if old is None:
                yield "spec.addressType: FQDN endpoints are deprecated"
        elif labels_of(obj).get("endpointslice.kubernetes.io/managed-by") not in _OWN_CONTROLLERS:
            for path, endpoint in each(obj, "endpoints", ""):
                for here, address in each(endpoint, "addresses", path):
                    yield from ip_warnings(here, address)


def _endpoint_errors(obj: Object, checked: list[Object]) -> Errors:
    """An update usually changes one endpoint of many, so those that were `checked` before are skipped."""
    known = {endpoint["addresses"][0]: endpoint for endpoint in checked}
    yield from at_most("endpoints", obj["endpoints"], 1000)
    for path, endpoint in each(obj, "endpoints", ""):
        if not endpoint["addresses"]:
            yield required(f"{path}.addresses", "must contain at least 1 address")
        elif known.get(endpoint["addresses"][0]) == endpoint:
            continue
        yield from at_most(f"{path}.addresses", endpoint["addresses"], 100)
        for here, address in each(endpoint, "addresses", path):
            yield from _address_errors(here, address, obj["addressType"])
        yield from if_set(dns_subdomain, f"{path}.nodeName", endpoint.get("nodeName"))
        yield from if_set(dns_label, f"{path}.hostname", endpoint.get("hostname"))
        for name, rule in _HINTS if "hints" in endpoint else ():
            yield from at_most(f"{path}.hints.{name}", endpoint["hints"].get(name), 8)
            names = [(f"{here}.name", hint["name"]) for here, hint in each(endpoint["hints"], name, f"{path}.hints")]
            yield from distinct(names)
            for here, value in names:
                yield from follows(rule, here, value)


def _address_errors(path: str, address: str, address_type: str) -> Errors:
    if address_type == "FQDN":
        yield from domain_name(path, address)
    elif address_type in ("IPv4", "IPv6"):
        if (family := family_of(address)) is None:
            yield from validate_ip(path, address)
            return
        if family == "IPv6":
            yield from follows(canonical_ip, path, address)
        if family != address_type:
            yield invalid(path.rpartition("[")[0], address, f"must be an {address_type} address")
        yield from validate_endpoint_ip(path, address)


def _port_errors(obj: Object) -> Errors:
    yield from at_most("ports", obj["ports"], 20000)
    names = set()
    for path, port in each(obj, "ports", ""):
        yield from if_set(dns_label, f"{path}.name", port["name"] or None)
        if port["name"] in names:
            yield duplicate(f"{path}.name", port["name"])
        names.add(port["name"])
        yield from one_of(f"{path}.protocol", port["protocol"], PROTOCOLS)
        yield from if_set(qualified_name, f"{path}.appProtocol", port.get("appProtocol"))
