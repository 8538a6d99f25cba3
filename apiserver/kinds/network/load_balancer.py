"""`status.loadBalancer`, which Services and Ingresses both have."""

from minik8s.api.names import dns_subdomain
from minik8s.api.objects import Object

from ...registry.invalid import Errors, invalid
from ...registry.metadata import follows
from ..address_rules import parse_ip, validate_ip


def ingress_points(obj: Object) -> list[Object]:
    points: list[Object] = obj["status"]["loadBalancer"].get("ingress", [])
    return points


def balancer_addresses(obj: Object) -> list[str]:
    return sorted({point.get("ip") or point.get("hostname", "") for point in ingress_points(obj)} - {""})


def validate_ingress_point(point: Object, path: str) -> Errors:
    if "ip" in point:
        yield from validate_ip(f"{path}.ip", point["ip"])
    if hostname := point.get("hostname"):
        yield from follows(dns_subdomain, f"{path}.hostname", hostname)
        if parse_ip(hostname) is not None:
            yield invalid(f"{path}.hostname", hostname, "must be a DNS name, not an IP address")
