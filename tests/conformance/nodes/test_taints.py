"""A Node with no kubelet, whose conditions and taints the test sets."""

import pytest

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.nodes import taints_of
from minik8s.api.objects import is_deleting, labels_of
from minik8s.api.resources import NODES, PODS
from tests.conformance.workloads.observing import event_messages
from tests.harness.manifests import pod
from tests.harness.waiting import eventually

HOLD = {"metadata": {"finalizers": ["example.com/hold"]}}


@pytest.fixture
def node(api):
    api.create(NODES, {"metadata": {"name": api.namespace, "labels": {"kubernetes.io/os": "linux"}}})
    yield api.namespace
    api.delete(PODS, gracePeriodSeconds=0)
    api.http.delete(api.path(NODES, api.namespace))


def has_taints(*expected):
    return lambda node: {f"{t['key'].rpartition('/')[2]}:{t['effect']}" for t in taints_of(node)} == set(expected)


def report(api, node, **statuses):
    conditions = [{"type": type_, "status": status} for type_, status in statuses.items()]
    api.patch(NODES, node, {"status": {"conditions": conditions}}, "status")


def set_taints(api, node, *keys):
    api.patch(NODES, node, {"spec": {"taints": [{"key": key, "effect": "NoExecute"} for key in keys]}})


def test_a_new_node_gets_a_range_of_its_own_and_the_older_labels(api, node):
    mine = api.wait(NODES, node, lambda n: "podCIDR" in n["spec"] and "beta.kubernetes.io/os" in labels_of(n))["spec"]
    assert mine["podCIDRs"] == [mine["podCIDR"]]
    assert mine["podCIDR"].startswith("10.244.")
    assert mine["podCIDR"].endswith(".0/24")
    assert [other["spec"]["podCIDR"] for other in api.list(NODES)].count(mine["podCIDR"]) == 1


def test_taints_follow_conditions_and_cordoning(api, kubectl, node):
    report(api, node, Ready="True", MemoryPressure="True", DiskPressure="True")
    api.wait(NODES, node, has_taints("memory-pressure:NoSchedule", "disk-pressure:NoSchedule"))
    report(api, node, Ready="True")
    kubectl("cordon", node)
    api.wait(NODES, node, has_taints("unschedulable:NoSchedule"))
    kubectl("uncordon", node)
    api.wait(NODES, node, has_taints())


def test_a_no_execute_taint_evicts_as_tolerations_allow(api, node):
    for name, toleration in {
        "brief": {"tolerationSeconds": 1},
        "patient": {"tolerationSeconds": 900},
        "immune": {},
    }.items():
        tolerations = [{"key": "broken", "operator": "Exists", "effect": "NoExecute", **toleration}]
        api.create(PODS, pod(name, nodeName=node, tolerations=tolerations))
    api.create(PODS, pod("plain", nodeName=node))
    api.wait(NODES, node, has_taints())
    set_taints(api, node, "broken")

    target = find_condition(conditions_of(api.wait(PODS, "plain", is_deleting)), "DisruptionTarget")
    assert (target["status"], target["reason"]) == ("True", "DeletionByTaintManager")
    assert target["message"] == "Taint manager: deleting due to NoExecute taint"
    api.wait(PODS, "brief", is_deleting)

    set_taints(api, node)
    expected = {f"Marking for deletion Pod {api.namespace}/{name}" for name in ("plain", "brief")}
    expected.add(f"Cancelling deletion of Pod {api.namespace}/patient")
    eventually(lambda: expected <= set(event_messages(api, "taint-eviction-controller", "TaintManagerEviction")))
    assert not any(is_deleting(api.get(PODS, name)) for name in ("patient", "immune"))


@pytest.mark.long  # the real collector looks every 20 s
def test_terminating_pods_that_no_kubelet_will_end_are_failed_and_removed(api, node):
    api.create(PODS, pod("stuck", nodeName=node))
    api.create(PODS, pod("unscheduled", schedulerName="none"))
    api.patch(PODS, "unscheduled", HOLD)
    api.delete(PODS)
    api.wait(NODES, node, has_taints())
    set_taints(api, node, "node.kubernetes.io/out-of-service")
    api.wait_gone(PODS, "stuck")
    api.wait(PODS, "unscheduled", lambda pod: pod["status"]["phase"] == "Failed")
    api.patch(PODS, "unscheduled", {"metadata": {"finalizers": None}})


@pytest.mark.long  # a node must have been missing for 40 s
def test_the_pods_of_a_deleted_node_are_failed_and_removed(api, node):
    api.create(PODS, pod("orphan", nodeName=node))
    api.patch(PODS, "orphan", HOLD)
    api.delete(NODES, node)
    orphan = api.wait(PODS, "orphan", is_deleting, timeout=120)
    target = find_condition(conditions_of(orphan), "DisruptionTarget")
    assert (orphan["status"]["phase"], target["reason"]) == ("Failed", "DeletionByPodGC")
    assert target["message"] == "PodGC: node no longer exists"
    api.patch(PODS, "orphan", {"metadata": {"finalizers": None}})
    api.wait_gone(PODS, "orphan")
