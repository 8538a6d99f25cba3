"""An exam's tasks share one cluster: solving some must neither solve nor spoil the others."""

import re

import pytest

from minik8s.labs.bench import Bench
from minik8s.labs.grading import UNTIL_DONE, grade
from minik8s.labs.library import find_lab, load
from minik8s.labs.session import Session
from minik8s.labs.steps import Performer


def solve(home, chosen):
    for name, attempt in Session.load(home).attempts.items():
        if chosen(lab := load(find_lab(name))):
            bench = Bench(home, lab.namespace, attempt.recorded)
            Performer(bench, as_student=True).perform(lab.solution.steps, name)
            assert (result := grade(bench, lab, UNTIL_DONE)).solved, f"{name}\n{result}"


def test_one_domain_solved_earns_its_weight(classroom, home):
    assert classroom.minik8s("exam", "start", "--seed=1").count("\nTask ") == 16
    assert re.search(r"Time left: (2 h 00|1 h 5\d) min", classroom.minik8s("exam", "status", "3"))
    for command in (["trace"], ["why", "node/node01"], ["lab", "hint"], ["lab", "start", "first-claim"]):
        assert "exam" in classroom.refusal(*command)
    solve(home, lambda lab: lab.domain == "storage")
    report = classroom.minik8s("exam", "finish")
    assert re.search(r"storage +10% +100% +-\n", report), report
    assert re.search(r"workloads +15% +0% +[\w-]+, [\w-]+\n", report), report
    assert "Not passed: 10%" in report, report
    assert "no exam is on" in classroom.refusal("exam", "status")


@pytest.mark.long
@pytest.mark.timeout(400)
@pytest.mark.parametrize("seed", [2, 3])
def test_all_tasks_can_be_solved_together(classroom, home, seed):
    classroom.minik8s("exam", "start", f"--seed={seed}")
    try:
        solve(home, lambda _: True)
    finally:
        report = classroom.minik8s("exam", "finish")
    assert "Passed: 100%" in report, report
