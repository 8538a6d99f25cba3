"""Node failures at high speed, and the stalls that must not be taken for one."""

import signal

import pytest

from minik8s.api.conditions import is_true
from minik8s.api.nodes import LEASE_NAMESPACE, taints_of
from minik8s.api.objects import is_deleting, name_of
from minik8s.api.pods import is_ready, node_of
from minik8s.api.resources import DEPLOYMENTS, EVENTS, LEASES, NODES, PODS, SERVICE_ACCOUNTS
from tests.conformance.workloads.observing import active_pods, event_messages
from tests.harness.manifests import pod, workload
from tests.harness.waiting import eventually

SPEED = "--speed=200"


def is_healthy(node):
    return is_true(node, "Ready") and not taints_of(node)


def effects(*expected):
    return lambda node: [taint["effect"] for taint in taints_of(node)] == list(expected)


def start(stack, *flags, nodes=("node01", "node02")):
    """Each node has a kubelet process of its own, which goes by the node's name."""
    stack.start_apiserver()
    stack.start_controller_manager(SPEED, *flags)
    for name in nodes:
        add_node(stack, name)
    for name in nodes:
        stack.api.wait(NODES, name, is_healthy)
    stack.api.wait(SERVICE_ACCOUNTS, "default")
    return stack.api


def add_node(stack, name):
    stack.start_kubelet(SPEED, "--nodes=1", f"--first-node={int(name[4:])}", "--control-plane-node=false", name=name)


def wait_for_renewals(api, name, count):
    """Lets time pass as the cluster counts it. Eight renewals take as long as the grace period at this speed."""
    leases, seen = api.within(LEASE_NAMESPACE), set()
    eventually(lambda: seen.add(leases.get(LEASES, name)["spec"]["renewTime"]) or len(seen) > count)


def test_pods_with_the_default_tolerations_move_after_the_eviction_timeout(stack):
    api = start(stack, "--pod-eviction-timeout=1m")
    stack.start_scheduler()
    api.create(DEPLOYMENTS, workload("web", replicas=4))
    assert {node_of(pod) for pod in active_pods(api, 4, is_ready).values()} == {"node01", "node02"}
    stack.stop("node02")
    active_pods(api, 4, lambda pod: node_of(pod) == "node01" and is_ready(pod))
    assert any(map(is_deleting, api.list(PODS)))
    stack.kubectl("delete", "node", "node02")
    eventually(lambda: len(api.list(PODS)) == 4)
    api.within(LEASE_NAMESPACE).wait_gone(LEASES, "node02")


@pytest.mark.long
def test_nothing_is_evicted_while_every_node_is_down(stack):
    api = start(stack, "--pod-eviction-timeout=24h")
    api.create(PODS, pod("web", nodeName="node02"))
    api.wait(PODS, "web", is_ready)
    stack.stop("node02")
    api.wait(NODES, "node02", effects("NoSchedule", "NoExecute"))
    stack.stop("node01")
    api.wait(NODES, "node02", effects("NoSchedule"))
    assert event_messages(api, "taint-eviction-controller", "TaintManagerEviction") == [
        "Cancelling deletion of Pod default/web"
    ]
    stack.start("node01")
    api.wait(NODES, "node02", effects("NoSchedule", "NoExecute"))
    stack.start("node02")
    api.wait(NODES, "node02", is_healthy)
    assert not is_deleting(api.wait(PODS, "web", is_ready))


@pytest.mark.long
def test_a_paused_manager_or_an_absent_api_server_blames_no_node(stack):
    api = start(stack, nodes=["node01"])
    stack.processes["controller-manager"].send_signal(signal.SIGSTOP)
    wait_for_renewals(api, "node01", 24)
    stack.processes["controller-manager"].send_signal(signal.SIGCONT)
    wait_for_renewals(api, "node01", 2)

    stack.stop("apiserver")
    # An informer gives this warning only after some seconds of failures.
    eventually(lambda: "cannot watch" in stack.log("controller-manager"))
    stack.start("apiserver")
    stack.wait_ready()
    wait_for_renewals(api, "node01", 24)
    assert api.list(EVENTS, fieldSelector="reason=NodeNotReady") == []


def test_ranges_run_out_and_are_reused_and_finished_pods_are_capped(stack):
    stack.start_apiserver()
    stack.start_controller_manager(SPEED, "--cluster-cidr=10.1.0.0/23", "--terminated-pod-gc-threshold=2")
    api = stack.api
    for name in "abc":
        api.create(NODES, {"metadata": {"name": name}})
    assert set(event_messages(api, "cidrAllocator", "CIDRNotAvailable")) == {"Node c status is now: CIDRNotAvailable"}
    api.wait(NODES, "a", lambda node: node["spec"].get("podCIDR") == "10.1.0.0/24")
    api.delete(NODES, "a")
    api.wait(NODES, "c", lambda node: node["spec"].get("podCIDR") == "10.1.0.0/24")

    api.wait(SERVICE_ACCOUNTS, "default")
    for name in "abcd":
        api.create(PODS, pod(name))
    for name in "abc":
        api.patch(PODS, name, {"status": {"phase": "Succeeded"}}, "status")
    eventually(lambda: list(map(name_of, api.list(PODS))) == ["b", "c", "d"])
