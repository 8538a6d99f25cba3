"""What each type of Service has, and how a Service keeps or loses those fields in an update."""

from collections.abc import Callable

from minik8s.api.objects import Object


def has_cluster_ip(spec: Object) -> bool:
    """A headless Service counts: its cluster IP is `None`."""
    return bool(spec["type"] != "ExternalName")


def is_headless(spec: Object) -> bool:
    return spec.get("clusterIP") == "None"


def has_node_ports(spec: Object) -> bool:
    return spec["type"] in ("NodePort", "LoadBalancer")


def is_load_balancer(spec: Object) -> bool:
    return bool(spec["type"] == "LoadBalancer")


def is_external(spec: Object) -> bool:
    """Whether clients outside the cluster can reach it."""
    return has_node_ports(spec) or (spec["type"] == "ClusterIP" and "externalIPs" in spec)


def has_health_check(spec: Object) -> bool:
    return is_load_balancer(spec) and spec.get("externalTrafficPolicy") == "Local"


_DEPENDS_ON: dict[str, Callable[[Object], bool]] = {
    "clusterIP": has_cluster_ip,
    "clusterIPs": has_cluster_ip,
    "ipFamilies": has_cluster_ip,
    "ipFamilyPolicy": has_cluster_ip,
    "healthCheckNodePort": has_health_check,
    "allocateLoadBalancerNodePorts": is_load_balancer,
    "loadBalancerClass": is_load_balancer,
    "externalTrafficPolicy": is_external,
}


def keep_allocated(spec: Object, old: Object) -> None:
    """A manifest that is applied again does not name what the server chose, and must not lose it."""
    for name in ("clusterIP", "clusterIPs", "ipFamilyPolicy", "healthCheckNodePort"):
        if name in old and _DEPENDS_ON[name](spec):
            spec.setdefault(name, old[name])
    if spec.get("clusterIP") != old.get("clusterIP") and spec.get("clusterIPs") == old.get("clusterIPs"):
        spec.pop("clusterIPs", None)  # a client that knows only the singular field has changed it
    if all(has_node_ports(s) and s.get("allocateLoadBalancerNodePorts", True) for s in (spec, old)):
        by_name = {port.get("name"): port.get("nodePort") for port in old.get("ports", ())}
        asked_for = {None, *(port.get("nodePort") for port in spec.get("ports", ()))}
        for port in spec.get("ports", ()):
            if (previous := by_name.get(port.get("name"))) not in asked_for:
                port.setdefault("nodePort", previous)


def drop_leftovers(spec: Object, old: Object) -> None:
    """After a change of type, what only the old type has goes, unless the same request changes it."""
    for name, applies in _DEPENDS_ON.items():
        if name in spec and applies(old) and not applies(spec) and spec[name] == old.get(name):
            del spec[name]
    if has_node_ports(old) and not has_node_ports(spec):
        previous = {None, *(port.get("nodePort") for port in old.get("ports", ()))}
        if all(port.get("nodePort") in previous for port in spec.get("ports", ())):
            for port in spec.get("ports", ()):
                port.pop("nodePort", None)
