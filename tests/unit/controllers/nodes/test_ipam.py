from ipaddress import IPv4Network, ip_network
from itertools import combinations
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.objects import name_of
from minik8s.controllers.nodes.ipam import NodeIpamController, Pool, plan_ranges
from minik8s.runtime.process import FatalError
from tests.unit.controllers.nodes.objects import node
from tests.unit.controllers.objects import flat

POOL = Pool(IPv4Network("10.0.0.0/22"), 24)


@pytest.mark.parametrize(
    ("taken", "free"),
    [
        ([], [0, 1, 2, 3]),
        (["10.0.0.0/24", "10.0.2.0/24"], [1, 3]),
        (["10.0.0.0/23"], [2, 3]),
        (["10.0.1.128/25"], [0, 2, 3]),
        (["9.0.0.0/24", "11.0.0.0/24", "fd00::/64", "010.0.0.0/24"], [0, 1, 2, 3]),
        (["10.0.0.0/8"], []),
    ],
)
def test_free_ranges(taken, free):
    assert list(POOL.free(taken)) == [f"10.0.{third}.0/24" for third in free]


@given(st.lists(st.tuples(st.integers(0, 2047), st.integers(21, 28)), max_size=6))
def test_a_range_is_free_exactly_when_it_overlaps_nothing(places):
    taken = [IPv4Network((0x0A000000 + offset, size), strict=False) for offset, size in places]
    free = [ip_network(cidr) for cidr in POOL.free(map(str, taken))]
    assert free == [cidr for cidr in POOL.cluster.subnets(2) if not any(map(cidr.overlaps, taken))]
    assert not any(a.overlaps(b) for a, b in combinations(free, 2))


def test_the_oldest_get_what_is_left_and_the_rest_an_event():
    pool = Pool(POOL.cluster, 24, services=IPv4Network("10.0.2.0/23"))
    patch, event = flat(plan_ranges([node("new", age=1), node("has", podCIDRs=["10.0.0.0/24"]), node("old")], pool))
    assert (name_of(patch.obj), patch.patch["spec"]) == ("old", {"podCIDR": "10.0.1.0/24", "podCIDRs": ["10.0.1.0/24"]})
    assert (event.reason, event.message) == ("CIDRNotAvailable", "Node new status is now: CIDRNotAvailable")


def options(cluster="10.0.0.0/16", mask_size=24, services=None, allocate=True):
    return SimpleNamespace(
        allocate_node_cidrs=allocate,
        cluster_cidr=cluster and IPv4Network(cluster),
        node_cidr_mask_size=mask_size,
        service_cluster_ip_range=services and IPv4Network(services),
    )


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (options(cluster=None), "needs --cluster-cidr"),
        (options(mask_size=15), "it must be from 16 to 32"),
        (options(mask_size=33), "it must be from 16 to 32"),
        (options(services="10.0.0.0/8"), "leaves no room"),
    ],
)
def test_contradictory_flags(flags, complaint):
    with pytest.raises(FatalError, match=complaint):
        NodeIpamController.applies(flags)


def test_it_runs_only_when_asked():
    assert NodeIpamController.applies(options())
    assert not NodeIpamController.applies(options(cluster=None, allocate=False))
