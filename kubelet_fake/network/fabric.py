"""The path of a connection: from a Service's address to a pod's, past the policies, to whatever listens there."""

import errno
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address
from typing import NamedTuple

from minik8s.api.gateways import INGRESS_ADDRESS
from minik8s.api.network_policy import Direction, Flow, Peer, check
from minik8s.api.objects import Object, dig, key_of, namespace_of, uid_of
from minik8s.api.services import API_SERVICE, Backend, backends, find_port
from minik8s.runtime.context import Context

from ..system.errors import failure
from ..system.streams import socket_pair
from .api_stand_in import stand_in
from .cluster import Cluster
from .interface import ANY, LOOPBACK, Connection, NotSimulatedError, Socket
from .listening import Conversations

Accept = Callable[[Connection], None]

RETRANSMISSIONS = (1, 2, 4, 8, 16, 32, 64)
"""The seconds that Linux waits after each attempt to connect."""
MOST_SOCKETS = 256
_PROXIES = INGRESS_ADDRESS.removesuffix("1")


class Listening(NamedTuple):
    accept: Accept
    program: str


@dataclass(eq=False, slots=True)
class Station:
    """A network namespace: a pod's own, or a node's, which its hostNetwork pods share."""

    network: "Network"
    address: str
    node: str = ""
    pod: Object | None = None
    listeners: dict[Socket, Listening] = field(default_factory=dict)
    affinities: dict[tuple[str, int], tuple[Backend, float]] = field(default_factory=dict)
    """By Service and port: where this client was last sent, and when."""

    @property
    def cluster(self) -> Cluster:
        return self.network.cluster

    def peer(self) -> Peer:
        if self.pod is None:
            return Peer(self.address, self.node)
        pod = self.cluster.pods.get(key_of(self.pod)) or self.pod  # its labels may have changed
        return Peer(self.address, self.node, pod, self.cluster.namespace_labels(namespace_of(pod)))

    def sockets(self) -> list[Socket]:
        return list(self.listeners)

    def program_at(self, socket: Socket) -> str:
        return self.listeners[socket].program

    def listen(
        self, port: int, accept: Accept, host: str = ANY, protocol: str = "TCP", program: str = ""
    ) -> Callable[[], None]:
        if host not in (ANY, self.address) and not _is_loopback(host):
            raise failure(errno.EADDRNOTAVAIL)
        rivals = [other.host for other in self.listeners if other[1:] == (port, protocol)]
        if (rivals and (host == ANY or host in rivals or ANY in rivals)) or len(self.listeners) >= MOST_SOCKETS:
            raise failure(errno.EADDRINUSE)
        socket = Socket(host, port, protocol)
        self.listeners[socket] = listening = Listening(accept, program)

        def stop() -> None:
            if self.listeners.get(socket) is listening:
                del self.listeners[socket]

        return stop

    def listener(self, address: str, port: int, protocol: str) -> Accept:
        for host in (address, ANY):
            if listening := self.listeners.get(Socket(host, port, protocol)):
                return listening.accept
        raise failure(errno.ECONNREFUSED)

    async def connect(self, address: str, port: int, protocol: str = "TCP") -> Connection:
        for pause in RETRANSMISSIONS:
            if arrival := await self.network.route(self, LOOPBACK if address == ANY else address, port, protocol):
                near, far = socket_pair()
                arrival.accept(Connection(far, arrival.source))
                return Connection(near, address)
            await self.cluster.context.clock.sleep(pause)
        raise failure(errno.ETIMEDOUT)

    async def ping(self, address: str) -> bool:
        try:
            await self.network.route(self, address, 0, "ICMP")
        except ConnectionRefusedError:  # it got as far as the other's kernel
            return True
        return False


class Arrival(NamedTuple):
    accept: Accept
    source: str
    """The address that the server sees."""


class Network:
    """All nodes and pods of one kubelet process. Nothing here opens a socket."""

    def __init__(self, context: Context) -> None:
        self.cluster, self._clock = Cluster(context), context.clock
        self._stations: dict[str, Station] = {}
        self._pods: dict[str, Station] = {}
        self._nodes: dict[str, Station] = {}
        self._host_ports: dict[tuple[str, int, str], tuple[Station, int]] = {}
        self._conversations = Conversations()  # of the servers that have no process

    def node_interface(self, name: str, address: str) -> Station:
        if name not in self._nodes:
            self._nodes[name] = self._stations[address] = Station(self, address, name)
        return self._nodes[name]

    def attach(self, pod: Object, address: str, node: str) -> Station:
        if pod["spec"].get("hostNetwork"):
            return self.node_interface(node, address)
        station = self._pods[uid_of(pod)] = self._stations[address] = Station(self, address, node, pod)
        for host_port, port in _host_ports(station).items():
            self._host_ports[host_port] = station, port
        return station

    def detach(self, uid: str) -> None:
        if not (station := self._pods.pop(uid, None)):
            return
        if self._stations.get(station.address) is station:
            del self._stations[station.address]
        for host_port, port in _host_ports(station).items():
            if self._host_ports.get(host_port) == (station, port):
                del self._host_ports[host_port]

    async def route(self, source: Station, address: str, port: int, protocol: str) -> Arrival | None:
        """Who gets the first packet; None if it is dropped. Raises OSError if it is rejected."""
        local = _is_loopback(address)
        target = source if local else self._stations.get(address)
        if target and target.pod and (target is source or source is self._nodes.get(target.node)):
            # No Service or policy comes between, so probes work while the API server is away.
            return Arrival(target.listener(address, port, protocol), LOOPBACK if local else source.address)
        if source.pod or not target or target.pod:  # nodes must reach each other even if the API server never came up
            await self.cluster.synced()
        if target and not target.pod:
            for service in self.cluster.services_at(port):
                if entry := find_port(service, "nodePort", port, protocol):
                    return self._through_service(source, service, entry, target)
            if forward := self._host_ports.get((target.node, port, protocol)):
                return self._deliver(source, source, Backend(forward[0].address, forward[1]), protocol)
        if target and local:
            return Arrival(target.listener(address, port, protocol), LOOPBACK)
        for service in (services := self.cluster.services_at(address)):
            if entry := find_port(service, "port", port, protocol):
                internal = address == service["spec"].get("clusterIP")
                return self._through_service(source, service, entry, None if internal else target or source)
        if services and not target:
            return None  # a Service's address is only a set of rules, with no kernel behind it to answer
        if address.startswith(_PROXIES):
            target = await self._proxy_at(address)
        return self._deliver(source, source, Backend(address, port), protocol, target)

    async def _proxy_at(self, address: str) -> Station | None:
        from .edge import proxy_at

        if not (proxy := await proxy_at(self.cluster, address)):
            return None
        station = Station(self, address, pod=proxy.pod)
        proxy.listen(station, self._conversations)
        return station

    def _through_service(self, source: Station, service: Object, port: Object, door: Station | None) -> Arrival | None:
        """`door` is where traffic for a node port or an external address comes in."""
        spec, slices, seen_as, only_on = service["spec"], self.cluster.slices_of(service), source, None
        if key_of(service) == API_SERVICE:
            return self._api_server(source, backends(slices, port))
        if door is None:
            only_on = source.node if spec.get("internalTrafficPolicy") == "Local" else None
        elif spec.get("externalTrafficPolicy") != "Local":
            seen_as = self._nodes.get(door.node, source)  # masqueraded, so that replies return the same way
        elif source.pod is None and source is not door:  # kube-proxy exempts pods, and the node itself
            only_on = door.node
        if not (candidates := backends(slices, port)):
            raise failure(errno.ECONNREFUSED)
        if only_on is not None and not (candidates := backends(slices, port, only_on)):
            return None
        backend = self._choose(source, service, port, candidates)
        return self._deliver(source, seen_as, backend, port.get("protocol", "TCP"))

    def _choose(self, client: Station, service: Object, port: Object, candidates: list[Backend]) -> Backend:
        backend = random.choice(candidates)
        if service["spec"].get("sessionAffinity") == "ClientIP":
            seconds = dig(service, "spec", "sessionAffinityConfig", "clientIP", "timeoutSeconds", default=10800)
            last, used = client.affinities.get(key := (uid_of(service), port["port"]), (backend, 0))
            if last in candidates and self._clock.remaining(used, seconds) > 0:
                backend = last
            client.affinities[key] = backend, self._clock.now()
        return backend

    def _deliver(
        self, source: Station, seen_as: Station, to: Backend, protocol: str, target: Station | None = None
    ) -> Arrival | None:
        target = target or self._stations.get(to.address)
        flow = Flow(source.peer(), target.peer() if target else Peer(to.address), to.port, protocol)
        if target is None and (node := self.cluster.node_with(to.address)) and node not in self._nodes:
            raise NotSimulatedError(f"{to.address} is on {node}, which another kubelet process hosts")
        if not self._allows("Egress", flow) or not self._allows("Ingress", flow._replace(source=seen_as.peer())):
            return None
        if target is None:
            raise failure(errno.EHOSTUNREACH if _is_private(to.address) else errno.ENETUNREACH)
        return Arrival(target.listener(to.address, to.port, protocol), seen_as.address)

    def _api_server(self, source: Station, endpoints: list[Backend]) -> Arrival | None:
        address, port = endpoints[0] if endpoints else (LOOPBACK, 6443)
        allowed = self._allows("Egress", Flow(source.peer(), Peer(address), port))
        return Arrival(partial(self._conversations.accept, stand_in), source.address) if allowed else None

    def _allows(self, direction: Direction, flow: Flow) -> bool:
        subject = flow.target if direction == "Ingress" else flow.source
        return check(direction, flow, self.cluster.policies_of(subject)).allowed


def _host_ports(station: Station) -> dict[tuple[str, int, str], int]:
    containers = dig(station.pod, "spec", "containers", default=())
    ports = (port for container in containers for port in container.get("ports", ()) if port.get("hostPort"))
    return {(station.node, port["hostPort"], port.get("protocol", "TCP")): port["containerPort"] for port in ports}


def _is_loopback(address: str) -> bool:
    return address.startswith("127.") or address == "::1"


def _is_private(address: str) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    return parsed.version == 4 and not parsed.is_global and not parsed.is_link_local
