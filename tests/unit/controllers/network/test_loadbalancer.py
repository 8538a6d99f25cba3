from ipaddress import IPv4Network

import pytest

from minik8s.controllers.network.loadbalancer import (
    CLEANUP,
    NoAddressError,
    choose_address,
    plan_address,
    plan_release,
    wants_balancer,
)

POOL = IPv4Network("192.0.2.0/30")
ONE, TWO = "192.0.2.1", "192.0.2.2"


def service(holds=None, metadata=(), **spec):
    status = {"loadBalancer": {"ingress": [{"ip": holds}]} if holds else {}}
    return {"metadata": dict(metadata), "spec": {"type": "LoadBalancer", **spec}, "status": status}


@pytest.mark.parametrize(
    ("asking", "taken", "expected"),
    [
        (service(), [], ONE),
        (service(), [ONE], TWO),
        (service(TWO), [TWO], TWO),
        (service(loadBalancerIP=TWO), [], TWO),
        (service(ONE, loadBalancerIP=TWO), [ONE], TWO),
        (service(TWO, loadBalancerIP=TWO), [TWO], TWO),
    ],
)
def test_the_choice_of_address(asking, taken, expected):
    assert choose_address(asking, POOL, taken.__contains__) == expected


@pytest.mark.parametrize(
    ("requested", "reason"),
    [("", "no address is free"), (ONE, "another Service"), ("10.0.0.1", "not in the pool"), ("x", "not in the pool")],
)
def test_a_refusal_says_why(requested, reason):
    with pytest.raises(NoAddressError, match=reason):
        choose_address(service(loadBalancerIP=requested), POOL, [ONE, TWO].__contains__)


@pytest.mark.parametrize(
    "other", [service(type="NodePort"), service(loadBalancerClass="a/b"), service(metadata={"deletionTimestamp": "t"})]
)
def test_who_gets_none(other):
    assert not wants_balancer(other)


def test_a_settled_service_needs_nothing():
    assert plan_address(service(ONE), ONE) == plan_release(service(type="ClusterIP")) == []


def test_a_release_leaves_other_finalizers():
    _, update, _ = plan_release(service(metadata={"finalizers": [CLEANUP, "a/b"]}))
    assert update.obj["metadata"]["finalizers"] == ["a/b"]
