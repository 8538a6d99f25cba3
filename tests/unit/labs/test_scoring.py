from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.cluster.home import ClusterError
from minik8s.labs import exam
from minik8s.labs.expectations import UnmetError, require
from minik8s.labs.format import Check
from minik8s.labs.grading import Grade, Result
from minik8s.labs.library import BUILT_IN, load

LABS = {path.stem: load(path) for path in BUILT_IN.rglob("*.yaml")}
POD = {"spec": {"replicas": 2, "containers": [{"name": "a", "image": "nginx", "tty": False}]}}


@pytest.mark.parametrize(
    ("source", "saw"),
    [
        ("self.spec.replicas == 3", "spec.replicas is 2"),
        ("self.status.ready == 3", "status.ready is not set"),
        ("self.spec.containers[1].name == 'b'", "spec.containers[1].name is not set"),
        ("self.spec.containers.all(c, c.image == 'httpd')", 'spec.containers is [{"image": "nginx", "name": "a"}]'),
        ("self.spec == before.spec", "spec has changed"),
    ],
)
def test_a_failed_expectation_says_what_it_saw_and_not_what_it_wanted(source, saw):
    with pytest.raises(UnmetError) as raised:
        require(["true", source], {"self": POD, "before": {"spec": {}}}, "web")
    assert str(raised.value) == f"web: {saw}"


@pytest.mark.parametrize("source", ["slef.spec.replicas == 3", "self.spec.replicas", "self.spec.replicas > 'a'"])
def test_a_faulty_expectation_is_no_wrong_answer(source):
    with pytest.raises(ClusterError):
        require([source], {"self": POD}, "web")


@pytest.mark.parametrize(
    ("passed", "score"), [("001", 0), ("101", 0.25), ("011", 0.75), ("111", 1), ("110", 0.75), ("000", 0)]
)
def test_partial_credit(passed, score):
    checks = [Check(name="a", object="a/a"), Check(name="b", points=3, object="a/a")]
    checks.append(Check(name="kept", guard=True, object="a/a"))
    assert Grade([Result(check, its == "1", "") for check, its in zip(checks, passed, strict=True)]).score == score


@given(st.integers(0, 100_000))
def test_an_exam_follows_the_weights_and_its_tasks_coexist(seed):
    drawn = exam.draw(LABS, seed)
    counts = Counter(lab.domain for lab in drawn.values())
    assert counts == {"troubleshooting": 5, "architecture": 4, "networking": 3, "workloads": 2, "storage": 2}
    for one, other in combinations(drawn.values(), 2):
        assert not {*one.monopolises} & {*other.monopolises, *other.needs, "apiserver", "scheduler", "dns"}
        assert not {*other.monopolises} & {*one.needs, "node02"}
    assert sum(exam.shares(drawn).values()) == 100
    assert list(drawn) == list(exam.draw(dict(reversed(LABS.items())), seed))
    assert exam.mark(drawn, {name: lab.domain != "troubleshooting" for name, lab in drawn.items()}).percent == 70


def test_a_task_that_could_not_be_graded_costs_nothing():
    drawn = exam.draw(LABS, 1)
    assert exam.mark(drawn, dict.fromkeys(list(drawn)[1:], 1)).percent == 100
