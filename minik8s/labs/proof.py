"""Proves a lab's checks by playing each answer in its file on a clean cluster."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from minik8s.cluster.home import Home

from . import stage
from .format import Lab, Step
from .grading import UNTIL_DONE, Grade, Patience, grade
from .steps import Performer

_UNTIL_SETTLED = Patience(0.4, 3)
_TO_TAKE_EFFECT = 15
"""A wrong answer that spoils a right one may pass until the controllers have acted on it."""


class Trial(NamedTuple):
    name: str
    steps: list[Step]
    should_pass: bool
    is_first: bool = False


def trials(lab: Lab) -> Iterator[Trial]:
    yield Trial("the solution", lab.solution.steps, True, is_first=True)
    for answers, should_pass in ((lab.alternatives, True), (lab.wrong, False)):
        for answer in answers:
            steps = [*lab.solution.steps, *answer.steps] if answer.after_solution else answer.steps
            yield Trial(f"{'right' if should_pass else 'wrong'}: {answer.name}", steps, should_pass)


class Verdict(NamedTuple):
    problem: str
    """Empty if the checks judged as they should."""
    grade: Grade


def play(home: Home, name: str, lab: Lab, trial: Trial, patience: Patience = UNTIL_DONE) -> Verdict:
    """The user's cluster must be set aside. The first trial also looks at the lab untouched."""
    stage.clear(home)
    bench = stage.set_up(home, {name: lab})[name]
    if trial.is_first:
        grade(bench, lab.model_copy(update={"checks": [check for check in lab.checks if check.guard]}), patience)
        untouched = grade(bench, lab, _UNTIL_SETTLED)
        for result in untouched.results:
            if result.passed != result.check.guard:
                state = "passes, so it should be a guard" if result.passed else "is a guard, and fails"
                return Verdict(f'untouched, "{result.check.name}" {state}', untouched)
    Performer(bench, as_student=True).perform(trial.steps, trial.name)
    final = grade(bench, lab, patience if trial.should_pass else _UNTIL_SETTLED)
    deadline = time.monotonic() + _TO_TAKE_EFFECT
    while final.solved and not trial.should_pass and time.monotonic() < deadline:
        time.sleep(0.1)
        final = grade(bench, lab, _UNTIL_SETTLED)
    return Verdict("" if final.solved == trial.should_pass else "it passes" if final.solved else "it fails", final)
