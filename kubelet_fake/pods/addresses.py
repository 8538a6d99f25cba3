"""Hands out pod addresses. They exist only in memory, and the pods' statuses are their record."""

from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network

from minik8s.api.objects import Object

from ..nodes.machine import Machine

Network = IPv4Network | IPv6Network
_parse_network = lru_cache(maxsize=None)(ip_network)


def pod_range(machine: Machine, node: Object) -> Network:
    cidr = node["spec"].get("podCIDR")
    return _parse_network(cidr, strict=False) if cidr else machine.spare_pod_range


class Addresses:
    """One for all nodes, since a range can pass to another node while pods still hold addresses from it."""

    def __init__(self) -> None:
        self._by_pod: dict[str, str] = {}
        self._taken: set[str] = set()
        self._latest: dict[Network, int] = {}

    def claim(self, uid: str, address: str) -> None:
        """Notes the address that a pod has already."""
        if uid not in self._by_pod:
            self._by_pod[uid] = address
            self._taken.add(address)

    def assign(self, uid: str, network: Network) -> str | None:
        """The pod's address, or None if the range is full.

        It goes round the range, so that a freed address is not at once another pod's.
        """
        if uid in self._by_pod:
            return self._by_pod[uid]
        usable = network.num_addresses - 3  # not the network's own address, the gateway's or the broadcast address
        latest = self._latest.get(network, -1)
        for step in range(1, usable + 1):
            place = (latest + step) % usable
            if (address := str(network.network_address + 2 + place)) not in self._taken:
                self._latest[network] = place
                self.claim(uid, address)
                return address
        return None

    def release(self, uid: str) -> None:
        self._taken.discard(self._by_pod.pop(uid, ""))
