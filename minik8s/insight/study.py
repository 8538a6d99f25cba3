"""Where labs and exams meet `trace`, `why` and the dashboard."""

from dataclasses import dataclass

from minik8s.cluster.home import ClusterError, Home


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
    return False


def current_lab(home: Home) -> LabView | None:
    """What the dashboard shows beside the cluster. It asks every few seconds."""
    return None


def refuse_in_exam(home: Home, what: str) -> None:
    if is_in_exam(home):
        raise ClusterError(f"{what} is off during an exam, since the real one has nothing like it.")
