import pytest

from minik8s.api.objects import name_of
from minik8s.controllers.workloads.daemonset.controller import plan
from minik8s.controllers.workloads.daemonset.failures import REMEMBERED_FOR, Failures
from minik8s.controllers.workloads.daemonset.placement import new_pod, survey, tolerations_of
from minik8s.runtime.actions import Create
from minik8s.runtime.clock import Clock
from tests.unit.controllers.objects import (
    CLOCK,
    after,
    events,
    history_of,
    pod,
    requeue,
    stored,
    template,
    workload,
    writes,
)


def daemon_set(unavailable=1, surge=0, **fields):
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": unavailable, "maxSurge": surge}}
    return workload("DaemonSet", **{"updateStrategy": strategy} | fields)


def node(name, taint=None, effect="NoSchedule", **labels):
    return stored("Node", name, {"taints": [{"key": taint, "effect": effect}]} if taint else {}, labels=labels)


def daemon(where, revision="new", ready=100, name=None, **fields):
    return pod(
        name or f"{revision}-{where}", ready, node=where, labels={"controller-revision-hash": revision}, **fields
    )


def decide(owner, nodes, pods, failures=None):
    return plan(history_of(owner, "old", "new"), nodes, pods, failures or Failures(), CLOCK)


def changes(actions):
    """`+a` is a new pod for node a, and `-x` the deletion of pod x."""

    def target(pod):
        return next(
            name_of(node) for node in ABC if survey(daemon_set(), [node], [stored("Pod", "", pod["spec"])])[0][0].pods
        )

    return [f"+{target(w.obj)}" if isinstance(w, Create) else f"-{name_of(w.obj)}" for w in writes(actions)]


ABC = A, B, C = [node("a", disk="ssd"), node("b"), node("c")]
ON_SSD, SURGE = daemon_set(template=template(nodeSelector={"disk": "ssd"})), daemon_set(0, 1)
OLD = [daemon(name, "old") for name in "abc"]
UNBOUND = stored(
    "Pod", "waiting", new_pod(daemon_set(), "a", "new")["spec"], labels={"controller-revision-hash": "new"}
)
STEPS = {
    "each node gets one": (daemon_set(), ABC, [daemon("b")], ["+a", "+c"]),
    "an unbound pod holds its place": (daemon_set(), [A], [UNBOUND], []),
    "unless its node is gone": (daemon_set(), [], [UNBOUND], ["-waiting"]),
    "the selector moves pods": (ON_SSD, ABC, [daemon("b")], ["-new-b", "+a"]),
    "NoSchedule bars a new pod": (daemon_set(), [node("a", "x")], [], []),
    "and keeps an old one": (daemon_set(), [node("a", "x")], [daemon("a")], []),
    "NoExecute does not": (daemon_set(), [node("a", "x", "NoExecute")], [daemon("a")], ["-new-a"]),
    "a cordon is tolerated": (daemon_set(), [node("a", "node.kubernetes.io/unschedulable")], [], ["+a"]),
    "the younger twin goes": (daemon_set(), [A], [daemon("a", name="twin", age=1), daemon("a")], ["-twin"]),
    "a terminating pod is awaited": (daemon_set(), [A], [daemon("a", deleting=True)], []),
    "an update takes one": (daemon_set(), ABC, OLD, ["-old-a"]),
    "a percentage rounds up": (daemon_set("34%"), ABC, OLD, ["-old-a", "-old-b"]),
    "it waits for the new pod": (daemon_set(), ABC, [daemon("a", ready=None), *OLD[1:]], []),
    "and for minReadySeconds": (daemon_set(minReadySeconds=9), ABC, [daemon("a", ready=1), *OLD[1:]], []),
    "a broken old pod goes first": (daemon_set(), ABC, [*OLD[:2], daemon("c", "old", None)], ["-old-c"]),
    "OnDelete waits for the user": (daemon_set(updateStrategy={"type": "OnDelete"}), ABC, OLD, []),
    "a surge adds first": (SURGE, ABC, OLD, ["+a"]),
    "and waits": (SURGE, ABC, [*OLD, daemon("a", ready=None)], []),
    "then the old pod goes": (SURGE, ABC, [*OLD, daemon("a")], ["-old-a"]),
    "a broken pod is relieved besides": (SURGE, ABC, [*OLD[:2], daemon("c", "old", None)], ["+c", "+a"]),
    "a deleted set does nothing": (daemon_set(metadata={"deleting": True}), ABC, [], []),
}


@pytest.mark.parametrize(("owner", "nodes", "pods", "expected"), STEPS.values(), ids=STEPS)
def test_the_next_step(owner, nodes, pods, expected):
    assert changes(decide(owner, nodes, pods)) == expected


def test_each_failed_pod_stays_longer_than_the_last():
    failures, waits = Failures(), []
    for name in "wxyzz":
        actions = decide(daemon_set(), [A], [daemon("a", ready=None, name=name, phase="Failed")], failures)
        waits.append((requeue(actions), changes(actions), events(actions)))
    assert waits == [(None, ["-w"], ["FailedDaemonPod"]), (1, [], []), (2, [], []), (4, [], []), (4, [], [])]


def test_a_failure_is_forgotten_in_the_end():
    failures = Failures()
    failures.wait(daemon("a", name="x"), CLOCK)
    assert failures.wait(daemon("a", name="y"), Clock(now=lambda: CLOCK.now() + REMEMBERED_FOR)) == 0


def test_a_daemon_tolerates_a_lost_node_for_good():
    limited = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
    tolerations = tolerations_of({"hostNetwork": True, "tolerations": [limited | {"tolerationSeconds": 5}]})
    assert (tolerations[0], len(tolerations)) == (limited, 7)


def test_the_status_counts_nodes():
    owner, pods = daemon_set(), [daemon("a"), daemon("b", "old", None), daemon("d")]
    assert after(decide(owner, [*ABC, node("d", "x")], pods), owner)["status"] == {
        "observedGeneration": 1,
        "desiredNumberScheduled": 3,
        "currentNumberScheduled": 2,
        "updatedNumberScheduled": 1,
        "numberMisscheduled": 1,
        "numberReady": 1,
        "numberAvailable": 1,
        "numberUnavailable": 2,
    }
