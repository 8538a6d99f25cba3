"""What is remembered between commands: the lab or the exam that is on, and the labs that were solved."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from minik8s.cluster.home import ClusterError, Home, write_private

Progress = Literal["started", "helped", "solved"]
"""`helped`: it passed, but after the solution was shown or run."""
_RANKS: tuple[Progress, ...] = ("started", "helped", "solved")


@dataclass
class Attempt:
    path: str
    recorded: dict[str, Any] = field(default_factory=dict)
    hints: int = 0
    saw_solution: bool = False
    results: dict[str, tuple[bool, str]] = field(default_factory=dict)
    """Of the last `lab check`, by the check's name."""


@dataclass
class Session:
    attempts: dict[str, Attempt]
    """By the lab's name, in the order of the tasks."""
    ends: float | None = None
    """In an exam, when its time is up."""

    @staticmethod
    def path(home: Home) -> Path:
        return home.labs / "session.json"

    @classmethod
    def load(cls, home: Home) -> Self | None:
        try:
            stored = json.loads(cls.path(home).read_bytes())
            return cls({name: Attempt(**its) for name, its in stored["attempts"].items()}, stored["ends"])
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ClusterError(f"{cls.path(home)} is damaged. `minik8s lab stop` brings your cluster back.") from error

    def save(self, home: Home) -> None:
        write_private(self.path(home), json.dumps(asdict(self)).encode(), durable=True)

    @property
    def is_exam(self) -> bool:
        return self.ends is not None

    @property
    def seconds_left(self) -> float:
        return (self.ends or 0) - time.time()


def progress_of(home: Home) -> dict[str, Progress]:
    """It outlives `minik8s down --delete`. A damaged file is no reason to keep anyone from practising."""
    try:
        return {name: its for name, its in json.loads(_progress(home).read_bytes()).items() if its in _RANKS}
    except (FileNotFoundError, ValueError, AttributeError):
        return {}


def note_progress(home: Home, name: str, reached: Progress) -> None:
    progress = progress_of(home)
    progress[name] = max(reached, progress.get(name, reached), key=_RANKS.index)
    write_private(_progress(home), json.dumps(progress, indent=2).encode(), durable=True)


def _progress(home: Home) -> Path:
    return home.root / "lab-progress.json"
