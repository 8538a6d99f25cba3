"""What makes a Service invalid, and what is merely suspect. Its cluster IP is checked in `ip_families`."""

from collections.abc import Iterator

from minik8s.api.names import dns_subdomain, qualified_name
from minik8s.api.objects import Object, annotations_of

from ...registry.invalid import Errors, duplicate, forbidden, invalid, required
from ...registry.metadata import validate_labels
from ..address_rules import cidr_warnings, ip_warnings, parse_ip, validate_cidr, validate_endpoint_ip, validate_ip
from ..rules import distinct, each, if_set, must_follow, one_of, port_number, port_or_name
from .endpoints import validate_port
from .load_balancer import ingress_points, validate_ingress_point
from .service_types import has_cluster_ip, has_health_check, has_node_ports, is_external, is_headless, is_load_balancer

_TYPES = ("ClusterIP", "ExternalName", "LoadBalancer", "NodePort")
_POLICIES = ("Cluster", "Local")
_DISTRIBUTIONS = ("PreferClose", "PreferSameZone", "PreferSameNode")
_SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
_TOPOLOGY_MODE, _TOPOLOGY_HINTS = "service.kubernetes.io/topology-mode", "service.kubernetes.io/topology-aware-hints"
_ONLY_FOR_BALANCERS = "may only be used when `type` is 'LoadBalancer'"


def validate_service(service: Object) -> Errors:
    spec, annotations = service["spec"], annotations_of(service)
    if (mode := annotations.get(_TOPOLOGY_MODE)) is not None and mode != annotations.get(_TOPOLOGY_HINTS, mode):
        detail = f"must match annotations[{_TOPOLOGY_HINTS}] when both are specified"
        yield invalid(f"metadata.annotations[{_TOPOLOGY_MODE}]", mode, detail)
    if "ports" not in spec and has_cluster_ip(spec) and not is_headless(spec):
        yield required("spec.ports")
    yield from _address_errors(spec)
    yield from _port_errors(spec)
    yield from validate_labels(spec.get("selector", {}), "spec.selector")
    yield from one_of("spec.sessionAffinity", spec["sessionAffinity"], ("ClientIP", "None"))
    if spec["sessionAffinity"] == "ClientIP":
        seconds = spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"]
        if not 0 < seconds <= 86400:
            path = "spec.sessionAffinityConfig.clientIP.timeoutSeconds"
            yield invalid(path, seconds, "must be greater than 0 and less than 86400")
    yield from one_of("spec.type", spec["type"], _TYPES)
    yield from _load_balancer_errors(spec, annotations.get(_SOURCE_RANGES))
    yield from _traffic_errors(spec)


def _address_errors(spec: Object) -> Errors:
    if has_node_ports(spec) and is_headless(spec):
        yield invalid("spec.clusterIPs[0]", "None", f"may not be set to 'None' for {spec['type']} services")
    if not has_cluster_ip(spec):
        for name in ("clusterIPs", "ipFamilies", "ipFamilyPolicy"):
            if name in spec:
                yield forbidden(f"spec.{name}", "may not be set for ExternalName services")
        yield from must_follow(dns_subdomain, "spec.externalName", spec.get("externalName", "").removesuffix("."))
    for path, address in each(spec, "externalIPs", "spec"):
        yield from (validate_ip if parse_ip(address) is None else validate_endpoint_ip)(path, address)


def _port_errors(spec: Object) -> Errors:
    ports = list(each(spec, "ports", "spec"))
    yield from distinct((f"{path}.name", port["name"]) for path, port in ports if "name" in port)
    for path, port in ports:
        yield from validate_port(port, path, one_of_several=len(ports) > 1)
        yield from port_or_name(f"{path}.targetPort", port["targetPort"])
        if "nodePort" in port and spec["type"] == "ClusterIP":
            yield forbidden(f"{path}.nodePort", "may not be used when `type` is 'ClusterIP'")
    seen: set[tuple[str, int | None, str]] = set()
    for path, port in ports:
        protocol = port["protocol"]
        if "nodePort" in port and ("nodePort", port["nodePort"], protocol) in seen:
            yield duplicate(f"{path}.nodePort", port["nodePort"])
        if ("port", port["port"], protocol) in seen:
            blank = {"Name": "", "Protocol": protocol, "AppProtocol": None}
            yield duplicate(path, blank | {"Port": port["port"], "TargetPort": 0, "NodePort": 0})
        seen.update((name, port.get(name), protocol) for name in ("port", "nodePort"))


def _load_balancer_errors(spec: Object, annotated_ranges: str | None) -> Errors:
    if "loadBalancerSourceRanges" in spec:
        path, ranges = "spec.LoadBalancerSourceRanges", spec["loadBalancerSourceRanges"]
        located = [(f"{path}[{index}]", cidr) for index, cidr in enumerate(ranges)]
    else:
        path, ranges = f"metadata.annotations[{_SOURCE_RANGES}]", annotated_ranges
        located = [(path, cidr) for cidr in ranges.split(",")] if ranges and ranges.strip() else []
    if ranges is not None and not is_load_balancer(spec):
        yield forbidden(path, _ONLY_FOR_BALANCERS)
    for here, cidr in located:
        yield from validate_cidr(here, cidr.strip())
    if is_load_balancer(spec):
        yield from if_set(qualified_name, "spec.loadBalancerClass", spec.get("loadBalancerClass"))
    else:
        names = ("allocateLoadBalancerNodePorts", "loadBalancerClass")
        yield from (forbidden(f"spec.{name}", _ONLY_FOR_BALANCERS) for name in names if name in spec)


def _traffic_errors(spec: Object) -> Errors:
    if is_external(spec):
        yield from one_of("spec.externalTrafficPolicy", spec["externalTrafficPolicy"], _POLICIES)
    elif policy := spec.get("externalTrafficPolicy"):
        yield invalid("spec.externalTrafficPolicy", policy, "may only be set for externally-accessible services")
    if has_health_check(spec):
        yield from port_number("spec.healthCheckNodePort", spec["healthCheckNodePort"])
    elif port := spec.get("healthCheckNodePort"):
        detail = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
        yield invalid("spec.healthCheckNodePort", port, detail)
    for name, allowed in (("internalTrafficPolicy", _POLICIES), ("trafficDistribution", _DISTRIBUTIONS)):
        if name in spec:
            yield from one_of(f"spec.{name}", spec[name], allowed)


def validate_service_change(spec: Object, old: Object) -> Errors:
    if has_cluster_ip(spec) and has_cluster_ip(old):
        if spec["clusterIP"] != old["clusterIP"]:
            yield invalid("spec.clusterIPs[0]", spec["clusterIPs"], "may not change once set")
        only_a_name = is_headless(spec) and is_headless(old)
        if not only_a_name and is_headless(spec) == is_headless(old) and spec["ipFamilies"][0] != old["ipFamilies"][0]:
            yield invalid("spec.ipFamilies[0]", spec["ipFamilies"], "may not change once set")
    balancer_class = spec.get("loadBalancerClass")
    if is_load_balancer(spec) and is_load_balancer(old) and balancer_class != old.get("loadBalancerClass"):
        yield invalid("spec.loadBalancerClass", balancer_class, "may not change once set")
    if has_health_check(spec) and has_health_check(old) and spec["healthCheckNodePort"] != old["healthCheckNodePort"]:
        yield forbidden("spec.healthCheckNodePort", "field is immutable")


def validate_service_status(service: Object) -> Errors:
    if ingress_points(service) and not is_load_balancer(service["spec"]):
        yield forbidden("status.loadBalancer.ingress", "may only be used when `spec.type` is 'LoadBalancer'")
        return
    for path, point in each(service["status"]["loadBalancer"], "ingress", "status.loadBalancer"):
        yield from validate_ingress_point(point, path)
        if "ip" in point and "ipMode" not in point:  # the default needs the type, which a status write may leave out
            yield required(f"{path}.ipMode", "must be specified when `ip` is set")
        elif "ip" in point:
            yield from one_of(f"{path}.ipMode", point["ipMode"], ("Proxy", "VIP"))
        elif "ipMode" in point:
            yield forbidden(f"{path}.ipMode", "may not be specified when `ip` is not set")


def service_warnings(service: Object) -> Iterator[str]:
    spec = service["spec"]
    if _TOPOLOGY_HINTS in annotations_of(service):
        yield f"annotation {_TOPOLOGY_HINTS} is deprecated, please use {_TOPOLOGY_MODE} instead"
    for path, address in (*each(spec, "clusterIPs", "spec"), *each(spec, "externalIPs", "spec")):
        yield from ip_warnings(path, address)
    yield from ip_warnings("spec.loadBalancerIP", spec.get("loadBalancerIP", ""))
    for path, cidr in each(spec, "loadBalancerSourceRanges", "spec"):
        yield from cidr_warnings(path, cidr)
    if is_headless(spec):
        yield from (
            f"spec.{n} is ignored for headless services" for n in ("loadBalancerIP", "externalIPs") if n in spec
        )
        if spec["sessionAffinity"] != "None":
            yield "spec.SessionAffinity is ignored for headless services"
    if not has_cluster_ip(spec) and "externalIPs" in spec:
        yield 'spec.externalIPs is ignored when spec.type is "ExternalName"'
    if has_cluster_ip(spec) and "externalName" in spec:
        yield 'spec.externalName is ignored when spec.type is not "ExternalName"'
