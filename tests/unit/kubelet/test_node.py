from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.fit import requests_of
from minik8s.kubelet_fake.nodes.admission import Tenants, obstacle_to_resize, rejection_of
from minik8s.kubelet_fake.nodes.machine import HIGHEST_NUMBER, Machine
from minik8s.kubelet_fake.nodes.status import report
from minik8s.kubelet_fake.pods.addresses import Addresses
from tests.harness.manifests import pod, pod_spec
from tests.harness.scheduling import container

MACHINE = Machine(1, extra_taints=[{"key": "soft", "effect": "NoSchedule"}])
NODE = MACHINE.new_node(0)


@pytest.fixture
def tenants():
    tenants = Tenants()
    tenants.add("old", pod_spec(containers=[container(cpu="3", host_port=80)]), 0)
    return tenants


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"containers": [container(cpu="1", **{"example.com/licence": "1"})]}, None),
        ({"containers": [container(memory="17Gi")]}, "OutOfmemory"),
        ({"containers": [container(host_port=80)]}, "NodePorts"),
        ({"nodeSelector": {"disk": "ssd"}}, "NodeAffinity"),
        ({"os": {"name": "windows"}}, "PodOSNotSupported"),
    ],
)
def test_admission(tenants, spec, reason):
    rejection = rejection_of(pod("new", **spec), NODE, tenants)
    assert (rejection and rejection.reason) == reason


def test_a_shortage_is_given_in_figures_and_ends_when_a_pod_leaves(tenants):
    newcomer = pod("new", containers=[container(cpu="2")])
    message = "Node didn't have enough resource: cpu, requested: 2000, used: 3000, capacity: 4000"
    assert rejection_of(newcomer, NODE, tenants) == ("OutOfcpu", message)
    tenants.remove("old")
    assert rejection_of(newcomer, NODE, tenants) is None


@pytest.mark.parametrize(("cpu", "reason"), [("1", None), ("2", "Deferred"), ("5", "Infeasible")])
def test_resize(tenants, cpu, reason):
    tenant = tenants.add("mine", pod_spec(containers=[container(cpu="500m")]), 0)
    obstacle = obstacle_to_resize(requests_of(pod_spec(containers=[container(cpu=cpu)])), tenant, NODE, tenants)
    assert (obstacle and obstacle.reason) == reason


def test_a_healthy_node_needs_no_write():
    assert report(MACHINE, NODE, 1000) == []


def test_an_advertised_resource_becomes_allocatable():
    advertised = NODE["status"] | {"capacity": NODE["status"]["capacity"] | {"example.com/gpu": "2"}}
    (update,) = report(MACHINE, NODE | {"status": advertised}, 0)
    assert update.obj["status"]["allocatable"]["example.com/gpu"] == "2"


def test_the_last_machine_still_has_addresses_from_private_ranges():
    last = Machine(HIGHEST_NUMBER)
    assert last.spare_pod_range.subnet_of(ip_network("100.64.0.0/10"))
    assert ip_network(last.address).is_private


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abcdefgh")), max_size=60))
def test_no_address_is_held_twice_and_none_is_lost(steps):
    addresses, network, held = Addresses(), ip_network("10.0.0.0/29"), {}
    for comes, uid in steps:
        if not comes:
            addresses.release(uid)
            held.pop(uid, None)
        elif address := addresses.assign(uid, network):
            assert held.setdefault(uid, address) == address
        else:
            assert sorted(held.values()) == [f"10.0.0.{n}" for n in range(2, 7)]
        assert len(set(held.values())) == len(held)
