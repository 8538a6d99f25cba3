"""The `exam` commands."""

import random
import textwrap
from collections.abc import Mapping
from pathlib import Path

from minik8s.api.errors import ApiError
from minik8s.cluster.home import ClusterError, Home, write_private

from . import exam, stage
from .bench import Bench
from .format import Lab
from .grading import Grade, Patience, grade
from .library import lab_files, load
from .practice import begin, print_way_in
from .session import Session, note_progress

_AT_THE_END = Patience(0.3, 3)
_SECONDS_OF_GRACE = 60


def start(home: Home, seed: int | None) -> None:
    paths, seed = lab_files(), random.randrange(100_000) if seed is None else seed
    labs = exam.draw({name: load(path) for name, path in paths.items()}, seed)
    with home.locked():
        begin(home, paths, labs, exam.SECONDS)
    print(f"Exam {seed}: {len(labs)} tasks, and {exam.PASS_MARK}% to pass. Each part of a task earns its own credit.\n")
    show_status(home, None)


def show_status(home: Home, only: int | None) -> None:
    session, labs = _sitting(home)
    if only is not None and not 1 <= only <= len(labs):
        raise ClusterError(f"the tasks are numbered from 1 to {len(labs)}.")
    shares = exam.shares(labs)
    for number, (name, lab) in enumerate(labs.items(), 1):
        if only in (None, number):
            # No title, which may name the fault.
            print(f"Task {number} ({shares[name]}%)\n\n{textwrap.indent(lab.task, '  ')}\n")
    print_way_in(home)
    left = session.seconds_left
    print(f"Time left: {_minutes(left)}." if left > 0 else f"Time was up {_minutes(-left)} ago.", end=" ")
    print("To hand in: minik8s exam finish")


def finish(home: Home) -> None:
    home.require()
    with home.locked():
        session, labs = _sitting(home)
        late, grades, faults = -session.seconds_left, dict[str, Grade](), dict[str, str]()
        stage.require_running(home)
        for name, lab in labs.items():
            try:
                grades[name] = grade(Bench(home, lab.namespace, session.attempts[name].recorded), lab, _AT_THE_END)
            except (ClusterError, ApiError) as error:
                faults[name] = str(error)
        report = _report(labs, grades, faults, late)
        print(report, flush=True)
        write_private(kept := home.root / "exam-report.txt", f"{report}\n".encode(errors="replace"))
        for name in (name for name, its in grades.items() if its.solved):
            note_progress(home, name, "solved")
        stage.bring_back(home)
    print(f"\nThis report is kept in {kept}. Your own cluster is back.")


def _report(labs: Mapping[str, Lab], grades: Mapping[str, Grade], faults: Mapping[str, str], late: float) -> str:
    lines, scores = [], {name: its.score for name, its in grades.items()}
    for number, (name, lab) in enumerate(labs.items(), 1):
        if name in faults:
            lines.append(f"Task {number:<2} not counted  {lab.title}\n          {faults[name]}")
            continue
        lines.append(f"Task {number:<2} {scores[name]:4.0%}  {lab.title}")
        lines += (f"{'':14}missed: {its.check.name}: {its.saw}" for its in grades[name].results if not its.passed)
    lines.append(f"\n{'DOMAIN':18}{'WEIGHT':9}{'SCORE':8}LABS TO REPEAT")
    for domain, weight in exam.WEIGHTS.items():
        repeat = ", ".join(name for name, its in grades.items() if labs[name].domain == domain and not its.solved)
        lines.append(f"{domain:18}{f'{weight}%':9}{f'{exam.mark(labs, scores, domain).percent}%':8}{repeat or '-'}")
    total = exam.mark(labs, scores).percent
    verdict = "Passed" if total >= exam.PASS_MARK else "Not passed"
    if late > _SECONDS_OF_GRACE and total >= exam.PASS_MARK:
        verdict = "Over time, or it would have passed"
    lines.append(f"\n{verdict}: {total}%. The pass mark is {exam.PASS_MARK}%.")
    if late > _SECONDS_OF_GRACE:
        lines.append(f"It was handed in {_minutes(late)} after the two hours, and graded as it was then.")
    return "\n".join(lines)


def _sitting(home: Home) -> tuple[Session, dict[str, Lab]]:
    if not (session := Session.load(home)) or not session.is_exam:
        raise ClusterError("no exam is on. Begin one with `minik8s exam start`.")
    return session, {name: load(Path(attempt.path)) for name, attempt in session.attempts.items()}


def _minutes(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
