"""Node IPAM: gives each node its own part of the cluster's range, from which its pods get their addresses.

The nodes themselves are the only record of what is taken, so a deleted node frees its range and a
restart forgets nothing.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Network, ip_network

from minik8s.api.objects import Object, name_of
from minik8s.api.resources import NODES
from minik8s.runtime.actions import Action, Event, Patch, Plan, Together
from minik8s.runtime.process import FatalError

from ..base import ManagedLoop
from ..options import Options

ALL_NODES = "all nodes"
"""The only key. It rests until the cache shows its writes, so no range is given out twice."""


@dataclass(frozen=True)
class Pool:
    """The cluster's range, cut into ranges of one size. Those that overlap the Services' are never used."""

    cluster: IPv4Network
    mask_size: int
    services: IPv4Network | None = None

    @classmethod
    def from_options(cls, options: Options) -> "Pool":
        cluster, mask_size = options.cluster_cidr, options.node_cidr_mask_size
        if cluster is None:
            raise FatalError("--allocate-node-cidrs needs --cluster-cidr, such as 10.244.0.0/16")
        if not cluster.prefixlen <= mask_size <= 32:
            raise FatalError(
                f"--node-cidr-mask-size={mask_size} does not fit --cluster-cidr={cluster}: "
                f"it must be from {cluster.prefixlen} to 32"
            )
        pool = cls(cluster, mask_size, options.service_cluster_ip_range)
        if next(pool.free(()), None) is None:
            raise FatalError(f"--service-cluster-ip-range={pool.services} leaves no room in --cluster-cidr={cluster}")
        return pool

    def free(self, taken: Iterable[str]) -> Iterator[str]:
        """The ranges that overlap none of `taken`, lowest first."""
        size = 2 ** (32 - self.mask_size)
        start, end = _span(str(self.cluster))
        reserved = [str(self.services)] if self.services else []
        spans = sorted(map(_span, (*taken, *reserved)))
        for first, beyond in (*spans, (end, end)):
            while start + size <= min(first, end):
                yield str(IPv4Network((start, self.mask_size)))
                start += size
            start = max(start, math.ceil(beyond / size) * size)


@lru_cache(maxsize=8192)
def _span(cidr: str) -> tuple[int, int]:
    """A range's first address and the one after its last. An IPv6 range takes none of ours."""
    try:
        network = ip_network(cidr, strict=False)
    except ValueError:
        return 0, 0
    return (int(network[0]), int(network[-1]) + 1) if network.version == 4 else (0, 0)


class NodeIpamController(ManagedLoop):
    name = "node-ipam-controller"
    aliases = ("nodeipam",)
    event_source = "cidrAllocator"

    @classmethod
    def applies(cls, options: Options) -> bool:
        if options.allocate_node_cidrs:
            Pool.from_options(options)  # raises if the ranges do not fit together
        return options.allocate_node_cidrs

    def set_up(self) -> None:
        self.pool = Pool.from_options(self.options)
        self.nodes = self.watch(NODES, lambda _: (ALL_NODES,), lambda old, new: _ranges(old) != _ranges(new))

    async def sync(self, key: str) -> Plan:
        return plan_ranges(self.nodes.all(), self.pool)


def plan_ranges(nodes: list[Object], pool: Pool) -> Plan:
    """Gives the lowest free ranges to the nodes that have waited longest."""
    if not (waiting := [node for node in nodes if not _ranges(node)]):
        return []
    waiting.sort(key=lambda node: (node["metadata"]["creationTimestamp"], name_of(node)))
    free = pool.free(cidr for node in nodes for cidr in _ranges(node))
    return [Together([_assign(node, next(free, None)) for node in waiting])]


def _assign(node: Object, cidr: str | None) -> Action:
    if cidr is None:
        return Event(node, "CIDRNotAvailable", f"Node {name_of(node)} status is now: CIDRNotAvailable")
    return Patch(NODES, node, {"spec": {"podCIDR": cidr, "podCIDRs": [cidr]}})


def _ranges(node: Object) -> list[str]:
    return node["spec"].get("podCIDRs") or []
