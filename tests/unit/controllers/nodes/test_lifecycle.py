import pytest

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import labels_of, name_of
from minik8s.controllers.nodes.lifecycle import plan_lost, plan_node, plan_unready_pods
from minik8s.controllers.nodes.taints import wanted_taints
from tests.unit.controllers.nodes.objects import node, taint
from tests.unit.controllers.objects import NOW, ago, flat, pod


@pytest.mark.parametrize(
    ("observed", "evict", "wanted"),
    [
        (node(taints=["not-ready:NoSchedule", "unreachable:NoExecute"]), True, []),
        (node(ready=None, taints=["not-ready:NoSchedule"]), True, []),
        (node(ready="False"), False, ["not-ready:NoSchedule"]),
        (node(ready="False"), True, ["not-ready:NoSchedule", "not-ready:NoExecute"]),
        (
            node(ready="Unknown", taints=["not-ready:NoExecute"]),
            True,
            ["unreachable:NoSchedule", "unreachable:NoExecute"],
        ),
        (node(ready="Unknown", taints=["unreachable:NoExecute"]), False, ["unreachable:NoSchedule"]),
        (node(unschedulable=True), True, ["unschedulable:NoSchedule"]),
        (node(conditions={"PIDPressure": "True", "DiskPressure": "Unknown"}), True, ["pid-pressure:NoSchedule"]),
        (
            node(taints=["mine:NoExecute", "disk-pressure:NoExecute"]),
            True,
            ["mine:NoExecute", "disk-pressure:NoExecute"],
        ),
    ],
)
def test_taints(observed, evict, wanted):
    taints = wanted_taints(observed, NOW, evict=evict)
    assert [{"key": t["key"], "effect": t["effect"]} for t in taints] == [taint(text) for text in wanted]
    assert plan_node(observed | {"spec": observed["spec"] | {"taints": taints}}, NOW + 9, evict=evict) == []


def test_the_older_labels_follow_the_stable_ones():
    (update,) = plan_node(node(labels={"kubernetes.io/os": "linux", "beta.kubernetes.io/os": "x"}), NOW, evict=False)
    assert labels_of(update.obj) == {"kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux"}


def test_a_lost_node_keeps_the_time_of_its_last_heartbeat_and_the_conditions_of_others():
    (update,) = plan_lost(node(conditions={"NetworkUnavailable": "False"}), NOW)
    ready, network, *never_posted = conditions_of(update.obj)
    assert (ready["status"], ready["reason"]) == ("Unknown", "NodeStatusUnknown")
    assert (ready["lastHeartbeatTime"], ready["lastTransitionTime"]) == (ago(1000), ago(0))
    assert network["status"] == "False"
    assert [condition["reason"] for condition in never_posted] == ["NodeStatusNeverUpdated"] * 3
    assert update.on_success.reason == "NodeNotReady"


def test_a_node_that_was_not_ready_is_lost_without_an_event():
    assert plan_lost(node(ready="False"), NOW)[0].on_success is None


def test_only_ready_pods_are_made_unready():
    (update,) = flat(plan_unready_pods([pod("ready"), pod("starting", ready=None)], NOW))
    assert name_of(update.obj) == "ready"
    assert conditions_of(update.obj) == [{"type": "Ready", "status": "False", "lastTransitionTime": ago(0)}]
