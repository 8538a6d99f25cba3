"""The `lab` commands."""

import os
import shlex
import textwrap
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, get_args

from minik8s.api.tables import table
from minik8s.cluster.home import ClusterError, Home

from . import proof, stage
from .bench import Bench
from .exam import WEIGHTS
from .format import Lab, Level
from .grading import BRIEFLY, Patience, grade
from .library import find_lab, lab_files, load
from .session import Attempt, Session, note_progress, progress_of
from .steps import Performer, as_typed

_AFTER_A_SOLUTION = Patience(45, 120)


class Current(NamedTuple):
    session: Session
    name: str
    attempt: Attempt
    lab: Lab

    def bench(self, home: Home) -> Bench:
        return Bench(home, self.lab.namespace, self.attempt.recorded)


def current(home: Home) -> Current:
    if not (session := Session.load(home)):
        raise ClusterError("no lab is on. Choose one from `minik8s lab list`, and run `minik8s lab start NAME`.")
    refuse_during_exam(home)
    ((name, attempt),) = session.attempts.items()
    return Current(session, name, attempt, load(Path(attempt.path)))


def refuse_during_exam(home: Home) -> None:
    if (session := Session.load(home)) and session.is_exam:
        raise ClusterError(
            "an exam is on, so labs, checks and hints are off. "
            "`minik8s exam finish` grades it, and `minik8s lab stop` gives it up."
        )


def in_order() -> dict[str, Lab]:
    """By domain, and in each from the easiest up. A track comes first, in the order of its names."""
    labs, domains, levels = {name: load(path) for name, path in lab_files().items()}, list(WEIGHTS), get_args(Level)

    def place(name: str) -> tuple[int, bool, int, str]:
        lab = labs[name]
        return domains.index(lab.domain), not lab.track, 0 if lab.track else levels.index(lab.level), name

    return {name: labs[name] for name in sorted(labs, key=place)}


def show_list(home: Home, only_names: bool) -> None:
    labs, progress = in_order(), progress_of(home)
    if only_names:
        print(*labs, sep="\n")
        return
    rows = [("NAME", "DOMAIN", "LEVEL", "PROGRESS", "TITLE")]
    rows += [(name, lab.domain, lab.level, progress.get(name, "-"), lab.title) for name, lab in labs.items()]
    print(table(rows))
    solved = sum(progress.get(name) == "solved" for name in labs)
    print(f"You have solved {solved} of {len(labs)}. To begin one: minik8s lab start NAME")


def begin(home: Home, paths: Mapping[str, Path], labs: Mapping[str, Lab], seconds: float | None = None) -> None:
    """With a time limit, it is an exam. If a set-up fails, the user's own cluster is back."""
    refuse_during_exam(home)
    was_theirs = stage.set_aside(home)
    Session.path(home).unlink(missing_ok=True)
    try:
        stage.clear(home)
        benches = stage.set_up(home, labs)
    except BaseException:
        stage.bring_back(home)
        raise
    attempts = {name: Attempt(str(paths[name]), benches[name].recorded) for name in labs}
    Session(attempts, seconds and time.time() + seconds).save(home)
    if was_theirs:
        print("Your own cluster is set aside. `minik8s lab stop` brings it back.\n")


def start(home: Home, name_or_path: str) -> None:
    lab = load(path := find_lab(name_or_path))
    with home.locked():
        begin(home, {path.stem: path}, {path.stem: lab})
        note_progress(home, path.stem, "started")
    _print_task(home, lab)


def show_task(home: Home) -> None:
    _print_task(home, current(home).lab)


def _print_task(home: Home, lab: Lab) -> None:
    print(f"{lab.title} ({lab.domain}, {lab.level})\n\n{lab.task}\n")
    print_way_in(home)
    print("Then: minik8s lab check. If you are stuck: minik8s lab hint.")


def print_way_in(home: Home) -> None:
    if os.environ.get("KUBECONFIG") != str(home.kubeconfig):
        print(f"Work in `minik8s shell`, or after: export KUBECONFIG={shlex.quote(str(home.kubeconfig))}")


def check(home: Home, patience: Patience = BRIEFLY) -> bool:
    home.require()
    with home.locked():
        now = current(home)
        result = grade(now.bench(home), now.lab, patience)
        now.attempt.results = {its.check.name: (its.passed, its.saw) for its in result.results}
        now.session.save(home)
        if result.solved:
            note_progress(home, now.name, "helped" if now.attempt.saw_solution else "solved")
    print(f"{now.lab.title}\n\n{result}\n")
    if result.solved:
        print("Solved. `minik8s lab solution` says why it works, and `minik8s lab list` shows what is next.")
    else:
        print(f"Not solved yet: {sum(its.passed for its in result.results)} of {len(result.results)} checks pass.")
        print("If your last change has yet to take effect, check again in a moment.")
    return result.solved


def hint(home: Home) -> None:
    now = current(home)
    shown = now.attempt.hints = min(now.attempt.hints + 1, len(now.lab.hints))
    now.session.save(home)
    for number, text in enumerate(now.lab.hints[:shown], 1):
        print(textwrap.fill(f"Hint {number} of {len(now.lab.hints)}: {text}", 100, break_on_hyphens=False), end="\n\n")
    if shown == len(now.lab.hints):
        print("That was the last. `minik8s lab solution` shows an answer.")


def show_solution(home: Home) -> None:
    lab = _reveal(home).lab
    print(f"{as_typed(lab.solution.steps, lab.namespace)}\n\nWhy it works\n\n{lab.solution.why}")


def solve(home: Home) -> None:
    now = _reveal(home)
    print(as_typed(now.lab.solution.steps, now.lab.namespace), end="\n\n", flush=True)
    try:
        Performer(now.bench(home), as_student=True).perform(now.lab.solution.steps, "solution.steps")
    except ClusterError as error:
        advice = f"The solution starts from the untouched lab, which `minik8s lab start {now.name}` gives you again."
        raise ClusterError(f"{error}\n{advice}") from error
    if not check(home, _AFTER_A_SOLUTION):
        raise ClusterError(f"the solution was not enough. `minik8s lab start {now.name}` undoes earlier changes.")


def _reveal(home: Home) -> Current:
    now = current(home)
    now.attempt.saw_solution = True
    now.session.save(home)
    return now


def stop(home: Home) -> None:
    if not home.exists:
        print("No lab is on.")
        return
    with home.locked():
        print("Your own cluster is back." if stage.bring_back(home) else "No lab is on.")


def prove(home: Home, name_or_path: str, only: str) -> bool:
    lab, proved = load(path := find_lab(name_or_path)), True
    if not (trials := [trial for trial in proof.trials(lab) if only in trial.name]):
        raise ClusterError(f'no answer has "{only}" in its name.')
    with home.locked():
        refuse_during_exam(home)
        stage.set_aside(home)
        Session.path(home).unlink(missing_ok=True)
        try:
            for trial in trials:
                problem, result = proof.play(home, path.stem, lab, trial, _AFTER_A_SOLUTION)
                if problem:
                    proved = False
                    print(f"PROBLEM  {trial.name}: {problem}\n{result}", flush=True)
                else:
                    failures = (f"      {its.check.name}: {its.saw}" for its in result.results if not its.passed)
                    print(f"ok  {trial.name}", *failures, sep="\n", flush=True)
        finally:
            stage.bring_back(home)
    return proved
