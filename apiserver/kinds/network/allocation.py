"""Cluster IPs and node ports. Each one in use is a record in the store, written in its Service's commit.

So the store's own guarantees make allocation exact: there is no bitmap to rebuild, and nothing to repair.
"""

import random
from collections.abc import Callable
from ipaddress import IPv4Network
from itertools import chain

import orjson

from minik8s.api.errors import internal_error
from minik8s.api.objects import Key, Object, is_deleting, key_of
from minik8s.api.resources import IP_ADDRESSES, SERVICE_CIDRS

from ...registry import writes
from ...registry.call import Call
from ...registry.invalid import invalid, refuse_if_invalid
from ...store.collection import Collection
from ...store.store import Author
from ..address_rules import parse_cidr, parse_ip
from ..rules import each

NODE_PORTS = "servicenodeports"
"""A collection of the store that no URL serves."""
_PORT_TAKEN = "provided port is already allocated"
_ALLOCATOR = "ipallocator.k8s.io"


def cluster_ip_of(service: Object | None) -> str | None:
    address = parse_ip(service["spec"].get("clusterIP", "")) if service else None
    return None if address is None else str(address)


def node_ports_of(service: Object | None) -> set[int]:
    spec = service["spec"] if service else {}
    return {spec.get("healthCheckNodePort", 0), *(port.get("nodePort", 0) for port in spec.get("ports", ()))} - {0}


def assign_cluster_ip(call: Call, spec: Object) -> None:
    """Picks an address, or checks the one that is asked for."""
    taken, networks = call.registry.collection(IP_ADDRESSES), call.registry.collection(SERVICE_CIDRS).derived(_networks)
    if "clusterIP" not in spec:
        if not (free := next(filter(None, (_free_address(network, taken) for network in networks)), None)):
            raise internal_error("failed to allocate a serviceIP: range is full")
        spec.update(clusterIP=free, clusterIPs=[free])
    elif (address := parse_ip(spec["clusterIP"])) is not None:
        if not any(address in network and address not in (network[0], network[-1]) for network in networks):
            why = "the provided network does not match the current range"
        elif taken.get(str(address)):
            why = "provided IP is already allocated"
        else:
            return
        _refuse(call, "spec.clusterIPs", spec["clusterIPs"], f"failed to allocate IP {spec['clusterIP']}: {why}")


def _networks(service_cidrs: Collection) -> list[IPv4Network]:
    usable = (record.view for record in service_cidrs.records() if not is_deleting(record.view))
    cidrs = (parse_cidr(text) for service_cidr in usable for text in service_cidr["spec"]["cidrs"])
    return [cidr.network for cidr in cidrs if cidr and isinstance(cidr.network, IPv4Network)]


def _free_address(network: IPv4Network, taken: Collection) -> str | None:
    offsets, kept = range(1, network.num_addresses - 1), min(max(16, network.num_addresses // 16), 256)
    offset = _pick(offsets, kept, lambda n: not taken.get(str(network[n])))
    return None if offset is None else str(network[offset])


def _pick(numbers: range, kept: int, is_free: Callable[[int], bool]) -> int | None:
    """A free number at random. The first `kept` go last, so that users who choose their own find them free."""
    upper = numbers[kept:]
    start = random.randrange(len(upper) or 1)
    return next(filter(is_free, chain(upper[start:], upper[:start], numbers[:kept])), None)


def assign_node_ports(call: Call, spec: Object, old: Object | None, *, health_check: bool) -> None:
    """Checks the node ports that are asked for, and picks the others. Protocols on one port share a node port."""
    ports = spec.get("ports", ())
    held = {port.get("nodePort") for port in old["spec"].get("ports", ())} if old else set()
    asked_by: dict[int, int] = {}
    for path, port in each(spec, "ports", "spec"):
        if (wanted := port.get("nodePort")) and wanted not in held:
            shared = asked_by.setdefault(wanted, port["port"]) != port["port"] and not old
            if why := _PORT_TAKEN if shared else _unavailable(call, wanted):
                _refuse(call, f"{path}.nodePort", wanted, why)
    by_port = {} if old else {port["port"]: port["nodePort"] for port in reversed(ports) if "nodePort" in port}
    used = node_ports_of({"spec": spec})
    for port in ports if spec.get("allocateLoadBalancerNodePorts", True) or spec["type"] == "NodePort" else ():
        if "nodePort" not in port:
            port["nodePort"] = by_port[port["port"]] = by_port.get(port["port"]) or _free_port(call, used)
    if health_check:
        _assign_health_check_port(call, spec, old, used)


def _assign_health_check_port(call: Call, spec: Object, old: Object | None, used: set[int]) -> None:
    if (wanted := spec.get("healthCheckNodePort")) is None:
        spec["healthCheckNodePort"] = _free_port(call, used)
    elif not (old and "healthCheckNodePort" in old["spec"]):  # once set, validation keeps it as it is
        shared = any(port.get("nodePort") == wanted for port in spec.get("ports", ()))
        if why := _PORT_TAKEN if shared else _unavailable(call, wanted):
            raise internal_error(f"failed to allocate requested HealthCheck NodePort {wanted}: {why}")


def _unavailable(call: Call, port: int) -> str | None:
    allowed = call.registry.settings.service_node_port_range
    if port not in allowed and not call.dry_run:  # the real server's dry run does not look at the range either
        return f"provided port is not in the valid range. The range of valid ports is {allowed[0]}-{allowed[-1]}"
    return _PORT_TAKEN if call.registry.store.collection(NODE_PORTS).get(str(port)) else None


def _free_port(call: Call, used: set[int]) -> int:
    """Adds it to `used`, the ports that this request has chosen but not yet recorded."""
    allowed = call.registry.settings.service_node_port_range
    kept = min(max(16, len(allowed) // 32), 128)
    if (port := _pick(allowed, kept, lambda n: n not in used and not _unavailable(call, n))) is None:
        raise internal_error("failed to allocate a nodePort: range is full")
    used.add(port)
    return port


def _refuse(call: Call, path: str, value: object, why: str) -> None:
    refuse_if_invalid("", "Service", call.name, [invalid(path, value, why)])


def record_allocations(call: Call, service: Object | None, old: Object | None) -> None:
    """Claims what `service` has gained over `old`, and releases what it has lost."""
    if (address := cluster_ip_of(service)) != (previous := cluster_ip_of(old)):
        if previous and (record := call.registry.collection(IP_ADDRESSES).get(previous)):
            call.registry.save(call.about(IP_ADDRESSES, Key("", previous)), record.object(), deleted=True)
        if service and address:
            claim_address(call, address, key_of(service))
    store, ports = call.registry.store, node_ports_of(service)
    for port in sorted(ports ^ node_ports_of(old)):
        data = orjson.dumps({"metadata": {"name": str(port)}, "service": str(call.key)})
        author = Author(call.user.name, call.actor)
        store.write(store.collection(NODE_PORTS), str(port), data, {}, author, deleted=port not in ports)


def claim_address(call: Call, address: str, service: Key) -> None:
    labels = {"ipaddress.kubernetes.io/ip-family": "IPv4", "ipaddress.kubernetes.io/managed-by": _ALLOCATOR}
    parent = {"resource": "services", "namespace": service.namespace, "name": service.name}
    obj = {"metadata": {"name": address, "labels": labels}, "spec": {"parentRef": parent}}
    own = call.registry.own_call(IP_ADDRESSES, Key("", address))
    writes.track(own, obj, None)
    call.registry.identify(obj)
    call.registry.save(own, obj)
