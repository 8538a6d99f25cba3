"""The cluster's DNS records, which follow from its Services, their endpoints and its nodes."""

from collections.abc import Iterator, Sequence

from minik8s.api.objects import Key, Object, name_of, namespace_of
from minik8s.api.services import is_ready

from .cluster import Cluster, node_addresses
from .resolver import Answer, Record, is_address

REVERSE_ZONE = ".in-addr.arpa"
NO_SUCH_NAME = Answer("NXDOMAIN")


def cluster_answer(cluster: Cluster, zone: str, name: str, type_: str) -> Answer:
    """A name that has no record of the type asked for still exists."""
    if name.endswith(REVERSE_ZONE):
        records = list(_pointers(cluster, zone, name))
    else:
        records = list(_records(cluster, zone, name))
    wanted = tuple(dict.fromkeys(record for record in records if record.type in (type_, "CNAME") or type_ == "ANY"))
    return Answer(records=wanted) if records else NO_SUCH_NAME


def node_answer(cluster: Cluster, name: str, type_: str) -> Answer:
    """The name server outside the cluster knows the machines, and nothing else."""
    if not (node := cluster.nodes.get(Key("", name))):
        return NO_SUCH_NAME
    return Answer(records=tuple(Record(name, "A", address) for address in node_addresses(node) if type_ == "A"))


def _records(cluster: Cluster, zone: str, name: str) -> Iterator[Record]:
    match name.removesuffix(f".{zone}").split("."):
        case [dashed, namespace, "pod"] if cluster.namespaces.get(Key("", namespace)):
            if is_address(address := dashed.replace("-", ".")):
                yield Record(name, "A", address)
        case [*prefix, service_name, namespace, "svc"]:
            if service := cluster.services.get(Key(namespace, service_name)):
                yield from _of_service(cluster, service, _domain(service, zone), name, prefix)


def _of_service(cluster: Cluster, service: Object, domain: str, name: str, prefix: Sequence[str]) -> Iterator[Record]:
    spec = service["spec"]
    if spec.get("type") == "ExternalName":
        if not prefix:
            yield Record(name, "CNAME", spec["externalName"].rstrip("."))
    elif len(prefix) == 1:
        yield from (Record(name, "A", address) for host, address, _ in _hosts(cluster, service) if host == prefix[0])
    elif spec.get("clusterIP") == "None":
        for host, address, ports in _hosts(cluster, service):
            if not prefix:
                yield Record(name, "A", address)
            yield from _locations(name, prefix, ports, f"{host}.{domain}")
    else:
        if not prefix:
            yield Record(name, "A", spec["clusterIP"])
        yield from _locations(name, prefix, spec.get("ports", ()), domain)


def _locations(name: str, prefix: Sequence[str], ports: Sequence[Object], target: str) -> Iterator[Record]:
    """SRV records: of one port under `_name._protocol`, and of all under the Service's own name."""
    for port in ports:
        if not prefix or prefix == [f"_{port.get('name', '')}", f"_{port.get('protocol', 'TCP').lower()}"]:
            yield Record(name, "SRV", f"0 100 {port.get('port', 0)} {target}")


def _hosts(cluster: Cluster, service: Object) -> Iterator[tuple[str, str, Sequence[Object]]]:
    """The name, address and ports of each ready endpoint. A pod without a hostname goes by its address."""
    for endpoint_slice in cluster.slices_of(service):
        for endpoint in filter(is_ready, endpoint_slice.get("endpoints") or ()):
            address = endpoint["addresses"][0]
            yield endpoint.get("hostname") or address.replace(".", "-"), address, endpoint_slice.get("ports") or ()


def _pointers(cluster: Cluster, zone: str, name: str) -> Iterator[Record]:
    address = ".".join(reversed(name.removesuffix(REVERSE_ZONE).split(".")))
    for service in cluster.services_at(address):
        if service["spec"].get("clusterIP") == address:
            yield Record(name, "PTR", _domain(service, zone))
    for service in cluster.services_behind(address):
        hosts = (host for host, its_address, _ in _hosts(cluster, service) if its_address == address)
        yield from (Record(name, "PTR", f"{host}.{_domain(service, zone)}") for host in hosts)


def _domain(service: Object, zone: str) -> str:
    return f"{name_of(service)}.{namespace_of(service)}.svc.{zone}"
