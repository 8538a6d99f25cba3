import pytest

from minik8s.api.pods import DELETION_COST
from minik8s.api.resources import REPLICA_SETS
from minik8s.controllers.workloads.pods import least_valuable
from minik8s.controllers.workloads.replicaset import plan, report_refusal
from minik8s.runtime.clock import Clock
from tests.unit.controllers.objects import CLOCK, NOW, after, pod, reasons, requeue, steps, workload


def replica_set(replicas, **fields):
    return workload("ReplicaSet", {"replicas": 0}, replicas=replicas, **fields)


@pytest.mark.parametrize(
    ("owner", "pods", "expected"),
    [
        (replica_set(3), [pod("a")], ["Create web-"] * 2),
        (replica_set(1), [pod("a")], []),
        (replica_set(1), [pod("a"), pod("b", None)], ["Delete b"]),
        (replica_set(1), [pod("a", phase="Failed")] * 9 + [pod("b", deleting=True)], ["Create web-"]),
        (replica_set(1), [pod("rejected", phase="Failed", age=0)] * 9, []),
        (replica_set(2000), [], ["Create web-"] * 500),
        (replica_set(0), [pod("a")] * 600, ["Delete a"] * 500),
        (replica_set(3, metadata={"deleting": True}), [], []),
    ],
)
def test_the_count_is_made_up(owner, pods, expected):
    assert steps(plan(REPLICA_SETS, owner, pods, CLOCK)) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pod("a", None, phase="Pending", node=""), pod("b", None, phase="Pending", age=1)),
        (pod("a", None, phase="Pending"), pod("b", None, phase="Unknown", age=1)),
        (pod("a", None, phase="Unknown"), pod("b", None, age=1)),
        (pod("a", None), pod("b", annotations={DELETION_COST: "-5"})),
        (pod("a", annotations={DELETION_COST: "-5"}), pod("b", node="crowded")),
        (pod("a", node="crowded"), pod("b", 1)),
        (pod("a", 1), pod("b", status={"containerStatuses": [{"restartCount": 3}]})),
        (pod("a", status={"containerStatuses": [{"restartCount": 3}]}), pod("b", age=1)),
        (pod("a", age=1), pod("b", annotations={DELETION_COST: "much"})),
    ],
)
def test_which_pod_goes_first(first, second):
    assert least_valuable([second, first], 1, [pod("c", node="crowded")]) == [first]


@pytest.mark.parametrize(("speed", "available", "wait"), [(1, 1, 6), (2, 1, 1), (5, 2, None)])
def test_a_pod_is_available_after_min_ready_seconds(speed, available, wait):
    owner, pods = replica_set(3, minReadySeconds=10), [pod("a", 10), pod("b", 4), pod("c", None)]
    actions = plan(REPLICA_SETS, owner, pods, Clock(speed, lambda: NOW))
    counts = {"replicas": 3, "fullyLabeledReplicas": 3, "readyReplicas": 2, "availableReplicas": available}
    assert after(actions, owner)["status"] == counts | {"observedGeneration": 1}
    assert requeue(actions) == wait


def test_a_settled_replica_set_writes_nothing():
    owner, pods = replica_set(100), [pod("a")] * 100
    assert plan(REPLICA_SETS, after(plan(REPLICA_SETS, owner, pods, CLOCK), owner), pods, CLOCK) == []


def test_a_refusal_is_reported_once_slows_the_start_and_ends_with_success():
    owner = replica_set(2)
    assert not plan(REPLICA_SETS, owner, [], CLOCK)[0].slow_start
    assert plan(REPLICA_SETS, replica_set(50), [], CLOCK)[0].slow_start

    owner = after(report_refusal(REPLICA_SETS, owner, [], CLOCK, "no quota for web-a"), owner)
    assert reasons(owner) == {"ReplicaFailure": ("True", "FailedCreate")}
    assert report_refusal(REPLICA_SETS, owner, [], CLOCK, "no quota for web-b") == []
    assert plan(REPLICA_SETS, owner, [], CLOCK)[0].slow_start
    assert reasons(after(plan(REPLICA_SETS, owner, [pod("a"), pod("b")], CLOCK), owner)) == {}
