"""Where labs and exams meet `trace`, `why` and the dashboard."""

from dataclasses import dataclass
from pathlib import Path

from minik8s.cluster.home import ClusterError, Home
from minik8s.labs.session import Session


@dataclass(frozen=True)
class Check:
    description: str
    passed: bool | None = None
    """None until it has been run."""
    saw: str = ""


@dataclass(frozen=True)
class LabView:
    title: str
    task: str
    checks: tuple[Check, ...]


def is_in_exam(home: Home) -> bool:
    """While it is, `trace`, `why` and the dashboard's timeline and diagnoses are off."""
    return bool((session := Session.load(home)) and session.is_exam)


def current_lab(home: Home) -> LabView | None:
    """What the dashboard shows beside the cluster. It asks every few seconds, so no check is run for it."""
    if not (session := Session.load(home)) or session.is_exam:
        return None
    from minik8s.labs.library import load

    (attempt,) = session.attempts.values()
    lab = load(Path(attempt.path))
    checks = (Check(its.name, *attempt.results.get(its.name, (None, ""))) for its in lab.checks)
    return LabView(lab.title, lab.task, tuple(checks))


def refuse_in_exam(home: Home, what: str) -> None:
    if is_in_exam(home):
        raise ClusterError(f"{what} is off during an exam, since the real one has nothing like it.")
