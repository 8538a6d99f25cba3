"""What the network knows of the cluster. It is looked up when a connection is made, so an event costs no work."""

from collections.abc import Mapping
from ipaddress import ip_address

from minik8s.api.errors import ApiError
from minik8s.api.network_policy import Peer
from minik8s.api.objects import Key, Object, dig, key_of, labels_of, name_of, namespace_of
from minik8s.api.pods import is_finished, node_of
from minik8s.api.resources import ENDPOINT_SLICES, NAMESPACES, NETWORK_POLICIES, NODES, PODS, SERVICES, Resource
from minik8s.api.services import API_SERVICE
from minik8s.runtime.context import Context
from minik8s.runtime.informer import by_namespace


def _by_service(endpoint_slice: Object) -> tuple[Key]:
    return (Key(namespace_of(endpoint_slice), labels_of(endpoint_slice).get("kubernetes.io/service-name", "")),)


def _by_endpoint(endpoint_slice: Object) -> set[str]:
    return {endpoint["addresses"][0] for endpoint in endpoint_slice.get("endpoints") or ()}


def _by_front(service: Object) -> set[str | int]:
    """A Service's addresses and node ports."""
    spec, balancers = service["spec"], dig(service, "status", "loadBalancer", "ingress", default=())
    fronts = {spec.get("clusterIP"), *spec.get("externalIPs", ()), *(entry.get("ip") for entry in balancers)}
    return (fronts | {port.get("nodePort") for port in spec.get("ports", ())}) - {None, "None"}


def _by_pod_address(pod: Object) -> tuple[str, ...]:
    address = pod["status"].get("podIP")
    return (address,) if address and not is_finished(pod) and not pod["spec"].get("hostNetwork") else ()


def node_addresses(node: Object) -> list[str]:
    return [entry["address"] for entry in dig(node, "status", "addresses", default=()) if entry["type"].endswith("IP")]


class Cluster:
    def __init__(self, context: Context) -> None:
        self.context, watch = context, context.informers.get
        self.pods, self.nodes, self.namespaces = watch(PODS, "spec.nodeName!="), watch(NODES), watch(NAMESPACES)
        self.services, self._slices, self._policies = watch(SERVICES), watch(ENDPOINT_SLICES), watch(NETWORK_POLICIES)

    async def synced(self) -> None:
        for informer in (self.pods, self.nodes, self.namespaces, self.services, self._slices, self._policies):
            await informer.synced.wait()

    async def every(self, resource: Resource) -> list[Object]:
        """The objects of a kind that is watched only once it is needed, oldest first. It may not be installed."""
        if not self.context.informers.running(resource):
            try:
                await self.context.client.request("GET", resource.path(), query={"limit": "1"})
            except ApiError:
                return []
        informer = self.context.informers.get(resource, while_served=True)
        await informer.synced.wait()
        return sorted(informer.all(), key=lambda obj: (obj["metadata"]["creationTimestamp"], key_of(obj)))

    @property
    def dns_address(self) -> str:
        """The tenth address of the Service range, whose first is the API server's."""
        api = self.services.get(API_SERVICE)
        return str(ip_address(api["spec"]["clusterIP"]) + 9) if api else "10.96.0.10"

    def services_at(self, address_or_node_port: str | int) -> list[Object]:
        return self.services.find(_by_front, address_or_node_port)

    def services_behind(self, address: str) -> list[Object]:
        """The Services that have an endpoint with this address."""
        keys = {key for found in self._slices.find(_by_endpoint, address) for key in _by_service(found)}
        return [service for key in sorted(keys) if (service := self.services.get(key))]

    def slices_of(self, service: Object) -> list[Object]:
        slices = self._slices.find(_by_service, key_of(service))
        return [found for found in slices if found["addressType"] == "IPv4"]

    def policies_of(self, peer: Peer) -> list[Object]:
        return self._policies.find(by_namespace, namespace_of(peer.pod)) if peer.pod else []

    def namespace_labels(self, name: str) -> Mapping[str, str]:
        namespace = self.namespaces.get(Key("", name))
        return labels_of(namespace) if namespace else {"kubernetes.io/metadata.name": name}

    def node_with(self, address: str) -> str | None:
        """The node that has this address, or has a pod with it."""
        nodes = map(name_of, self.nodes.find(node_addresses, address))
        return next(nodes, None) or next(map(node_of, self.pods.find(_by_pod_address, address)), None)
