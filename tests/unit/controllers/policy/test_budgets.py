import pytest

from minik8s.api.conditions import conditions_of, is_true
from minik8s.controllers.policy.budgets import plan_budget, plan_failure
from minik8s.controllers.policy.stale_targets import plan_target
from minik8s.runtime.actions import Requeue
from tests.unit.controllers.objects import NOW, ago, pod, stored

PODS = [pod("a"), pod("b"), pod("c"), pod("unready", ready=None), pod("leaving", deleting=True)]


def budget(status=None, **spec):
    return stored("PodDisruptionBudget", "web", spec, status)


@pytest.mark.parametrize(
    ("spec", "scale", "expected", "desired", "allowed"),
    [
        ({"minAvailable": 1}, 0, 5, 1, 2),
        ({"minAvailable": 9}, 0, 5, 9, 0),
        ({"minAvailable": "26%"}, 4, 4, 2, 1),
        ({"maxUnavailable": 1}, 4, 4, 3, 0),
        ({"maxUnavailable": "26%"}, 4, 4, 2, 1),
        ({"maxUnavailable": 9}, 4, 4, 0, 3),
        ({"maxUnavailable": 0}, 3, 3, 3, 0),
        ({"maxUnavailable": 1}, 0, 0, 0, 0),
        ({}, 0, 0, 0, 0),
    ],
)
def test_figures(spec, scale, expected, desired, allowed):
    (update,) = plan_budget(budget(**spec), PODS, scale, NOW)
    fields = "expectedPods", "desiredHealthy", "currentHealthy", "disruptionsAllowed"
    assert [update.obj["status"][field] for field in fields] == [expected, desired, 3, allowed]
    assert is_true(update.obj, "DisruptionAllowed") == (allowed > 0)
    assert plan_budget(update.obj, PODS, scale, NOW + 9) == []


def test_a_granted_eviction_counts_until_the_pod_goes_or_two_minutes_pass():
    granted = {"a": ago(20), "b": ago(120), "leaving": ago(1), "gone": ago(1)}
    update, event, requeue = plan_budget(budget({"disruptedPods": granted}, minAvailable=1), PODS, 0, NOW)
    assert (update.obj["status"]["disruptedPods"], update.obj["status"]["currentHealthy"]) == ({"a": ago(20)}, 2)
    assert (event.reason, event.regarding, requeue) == ("NotDeleted", PODS[1], Requeue(100))


def test_a_failure_allows_nothing_and_is_told_once():
    update, event = plan_failure(budget({"disruptionsAllowed": 2, "currentHealthy": 3}), "why", NOW)
    assert (update.obj["status"]["disruptionsAllowed"], update.obj["status"]["currentHealthy"]) == (0, 3)
    assert (conditions_of(update.obj)[0]["reason"], event.warning) == ("SyncFailed", True)
    assert plan_failure(update.obj, "why", NOW + 9) == []


def target(age, reason="EvictionByEvictionAPI", **options):
    condition = {"type": "DisruptionTarget", "status": "True", "reason": reason, "lastTransitionTime": ago(age)}
    return pod("web", status={"conditions": [condition]}, **options)


@pytest.mark.parametrize(
    ("observed", "plan"),
    [
        (pod("web"), []),
        (target(100), [Requeue(20)]),
        (target(200, deleting=True), []),
        (target(200, phase="Failed"), []),
        (target(200, "TerminationByKubelet"), []),
    ],
)
def test_targets_that_stay(observed, plan):
    assert plan_target(observed, NOW) == plan


def test_a_stale_target_is_taken_back():
    (update,) = plan_target(target(120), NOW)
    assert conditions_of(update.obj) == [{"type": "DisruptionTarget", "status": "False", "lastTransitionTime": ago(0)}]
