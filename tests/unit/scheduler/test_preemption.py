import pytest

from minik8s.api import resources as r
from minik8s.api.objects import name_of
from minik8s.scheduler.placement import Attempt
from minik8s.scheduler.preemption import preempt
from tests.harness import scheduling as s


def verdict(world, **fields):
    attempt = Attempt(world.pod(priority=10, **fields), world.cluster)
    assert attempt.best_node() is None
    result = preempt(attempt)
    return result.nominated, sorted(name_of(victim.pod) for victim in result.victims)


@pytest.mark.parametrize(
    ("on_a", "on_b", "expected"),
    [
        pytest.param([("x", 4, 10)], [("y", 4, 11)], ("", []), id="never an equal or a better"),
        pytest.param([("x", 4, 5)], [("y", 4, 1)], ("b", ["y"]), id="the least important"),
        pytest.param([("x", 2, 2), ("y", 2, 1)], [("z", 4, 10)], ("a", ["y"]), id="no more than needed"),
        pytest.param([("x", 1, 1), ("y", 1, 1), ("k", 2, 10)], [("z", 4, 1)], ("b", ["z"]), id="the fewest"),
        pytest.param([("guarded", 4, 1)], [("y", 4, 9)], ("b", ["y"]), id="a budget is spared if possible"),
        pytest.param([("guarded", 2, 1), ("x", 2, 9)], [("y", 4, 10)], ("a", ["x"]), id="on one node too"),
        pytest.param([("guarded", 4, 1)], [("y", 4, 10)], ("a", ["guarded"]), id="and broken if not"),
    ],
)
def test_victims(world, on_a, on_b, expected):
    budget = {"selector": {"matchLabels": {"app": "guarded"}}}
    world.store(r.POD_DISRUPTION_BUDGETS, {"metadata": {"name": "budget"}, "spec": budget})
    for node, pods in (("a", on_a), ("b", on_b)):
        world.node(node)
        for name, cpu, priority in pods:
            world.pod(name, name, on=node, requests={"cpu": str(cpu)}, priority=priority)
    assert verdict(world, requests={"cpu": "2"}) == expected


def test_a_pod_is_preempted_for_its_anti_affinity(world):
    world.node("a")
    world.pod("loner", on="a", affinity=s.apart(s.pod_term("web")))
    world.pod("bystander", on="a")
    assert verdict(world, app="web") == ("a", ["loner"])


def test_a_nomination_keeps_out_only_pods_that_are_no_more_important(world):
    world.node("a")
    world.cluster.nominate(world.pod(priority=5, requests={"cpu": "4"}), "a")
    fits = [bool(world.feasible(world.pod(priority=priority, requests={"cpu": "1"}))) for priority in (4, 5, 6)]
    assert fits == [False, False, True]
