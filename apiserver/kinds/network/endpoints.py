"""Endpoints: the older, single-object form of a Service's backends."""

from collections.abc import Iterator

from minik8s.api.names import dns_label, dns_subdomain, qualified_name
from minik8s.api.objects import Object, labels_of

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, required
from ...registry.strategy import Strategy
from ...schema.defaults import default_values
from ..address_rules import ip_warnings, validate_endpoint_ip, validate_ip
from ..cells import FEW, NONE, first_few
from ..rules import PROTOCOLS, each, if_set, one_of, port_number

default_values("core.v1.EndpointPort", protocol="TCP")


def _addresses(subset: Object, path: str) -> Iterator[tuple[str, Object]]:
    yield from each(subset, "addresses", path)
    yield from each(subset, "notReadyAddresses", path)


def _backends(endpoints: Object) -> str:
    """There is one for each port at each address, so all are counted but only the first are spelled out."""
    first: list[str] = []
    count = 0
    for subset in endpoints.get("subsets", ()):
        ips, ports = [address["ip"] for address in subset.get("addresses", ())], subset.get("ports")
        hosts = [f"[{ip}]" if ":" in ip else ip for ip in ips[:FEW]]
        first += [f"{host}:{port['port']}" for port in ports[:FEW] for host in hosts] if ports else ips[:FEW]
        count += len(ips) * len(ports or [None])
    return first_few(first, "" if "subsets" in endpoints else NONE, count)


def validate_port(port: Object, path: str, *, one_of_several: bool) -> Errors:
    """What the ports of Endpoints and of Services have in common."""
    if one_of_several and "name" not in port:
        yield required(f"{path}.name")
    yield from if_set(dns_label, f"{path}.name", port.get("name"))
    yield from port_number(f"{path}.port", port["port"])
    yield from one_of(f"{path}.protocol", port["protocol"], PROTOCOLS)
    yield from if_set(qualified_name, f"{path}.appProtocol", port.get("appProtocol"))


class EndpointsStrategy(Strategy):
    serves = ("", "v1", "endpoints")
    deprecation = "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"
    update_can_create = finalizers_need_domain = True
    columns = (NAME, Column("Endpoints", _backends), AGE)

    def validate(self, obj: Object) -> Errors:
        return self.validate_update(obj, {})

    def validate_update(self, obj: Object, old: Object) -> Errors:
        """An update usually changes one address of many, so the others are not checked again."""
        known = {address["ip"]: address for subset in old.get("subsets", ()) for _, address in _addresses(subset, "")}
        for path, subset in each(obj, "subsets", ""):
            if "addresses" not in subset and "notReadyAddresses" not in subset:
                yield required(path, "must specify `addresses` or `notReadyAddresses`")
            for here, address in _addresses(subset, path):
                if known.get(address["ip"]) == address:
                    continue
                yield from validate_ip(f"{here}.ip", address["ip"])
                yield from if_set(dns_label, f"{here}.hostname", address.get("hostname"))
                yield from if_set(dns_subdomain, f"{here}.nodeName", address.get("nodeName"))
                yield from validate_endpoint_ip(f"{here}.ip", address["ip"])
            for here, port in each(subset, "ports", path):
                yield from validate_port(port, here, one_of_several=len(subset["ports"]) > 1)

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if labels_of(obj).get("endpoints.kubernetes.io/managed-by") != "endpoint-controller":
            for path, subset in each(obj, "subsets", ""):
                for here, address in _addresses(subset, path):
                    yield from ip_warnings(f"{here}.ip", address["ip"])
