"""Taint eviction and pod garbage collection."""

import math

import pytest

from minik8s.api.conditions import is_true
from minik8s.api.objects import name_of
from minik8s.controllers.nodes.pod_gc import is_abandoned, plan_removal, plan_surplus
from minik8s.controllers.nodes.taint_eviction import DEFAULT_TOLERATIONS, plan_eviction, tolerated_for
from minik8s.runtime.actions import Delete, Update
from tests.unit.controllers.nodes.objects import node, taint
from tests.unit.controllers.objects import NOW, flat, pod


def toleration(key, seconds=None):
    limit = {} if seconds is None else {"tolerationSeconds": seconds}
    return taint(f"{key}:NoExecute") | {"operator": "Exists"} | limit


@pytest.mark.parametrize(
    ("tolerations", "keys", "seconds"),
    [
        ([], [], math.inf),
        ([], ["a"], 0),
        ([toleration("a")], ["a"], math.inf),
        ([{"operator": "Exists"}], ["a", "b"], math.inf),
        ([toleration("a")], ["a", "b"], 0),
        ([toleration("a"), toleration("b", 9)], ["a", "b"], 9),
        ([toleration("a", 20), toleration("b", 9)], ["a", "b"], 9),
        ([toleration("a", 20), toleration("b", 9)], ["a"], 20),
        ([toleration("a", -1)], ["a"], -1),
        (DEFAULT_TOLERATIONS, ["unreachable"], 45),
        (DEFAULT_TOLERATIONS, ["unreachable", "a"], 0),
        ([toleration("unreachable", 600)], ["unreachable"], 600),
    ],
)
def test_how_long_taints_are_tolerated(tolerations, keys, seconds):
    taints = [taint(f"{key}:NoExecute") for key in keys]
    assert tolerated_for({"spec": {"tolerations": tolerations}}, taints, default_seconds=45) == seconds


def test_an_evicted_pod_is_marked_once_and_then_deleted_gracefully():
    mark, delete = plan_eviction(pod("web"), NOW)
    assert is_true(mark.obj, "DisruptionTarget")
    assert (type(delete), delete.grace_period) == (Delete, None)
    assert [type(action) for action in plan_eviction(mark.obj, NOW + 5)] == [Delete]


OFF = ["out-of-service:NoExecute"]


@pytest.mark.parametrize(
    ("observed", "its_node", "abandoned"),
    [
        (pod("web", node=None, deleting=True), None, True),
        (pod("web", node=None), None, False),
        (pod("web", deleting=True), node(ready="Unknown", taints=OFF), True),
        (pod("web"), node(ready="Unknown", taints=OFF), False),
        (pod("web", deleting=True), node(taints=OFF), False),
        (pod("web", deleting=True), node(ready="Unknown"), False),
        (pod("web", deleting=True), None, False),
    ],
)
def test_which_pods_are_abandoned(observed, its_node, abandoned):
    assert is_abandoned(observed, its_node) == abandoned


@pytest.mark.parametrize(
    ("observed", "kinds"),
    [
        (pod("web"), [Update, Delete]),
        (pod("web", phase="Succeeded"), [Delete]),
        (pod("web", deleting=True, deletionGracePeriodSeconds=0), [Update]),
        (pod("web", phase="Failed", deleting=True, deletionGracePeriodSeconds=0), []),
    ],
)
def test_removal_does_only_what_is_left_to_do(observed, kinds):
    assert [type(action) for action in plan_removal(observed, observed["status"])] == kinds


@pytest.mark.parametrize(("threshold", "gone"), [(3, []), (2, ["evicted"]), (1, ["evicted", "old"])])
def test_surplus_finished_pods(threshold, gone):
    pods = [pod("new", age=5), pod("old", age=99), pod("evicted", age=1, status={"reason": "Evicted"})]
    assert [name_of(delete.obj) for delete in flat(plan_surplus(pods, threshold))] == gone
