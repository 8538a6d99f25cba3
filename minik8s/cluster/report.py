"""What the supervisor says of its processes: the status that answers the settings' spec."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from .home import Home, write_private


@dataclass
class ProcessStatus:
    pid: int | None = None
    started: float = 0
    restarts: int = 0
    """How often it has ended without being asked to."""
    last_exit: str = ""


@dataclass(frozen=True)
class Report:
    supervisor: int = 0
    generation: int = -1
    """The settings that are in force: no process runs that they do not want."""
    processes: dict[str, ProcessStatus] = field(default_factory=dict)
    problem: str = ""
    """Why that generation could not be put in force after all. The processes run as they did before it."""

    @classmethod
    def load(cls, home: Home, supervisor: int | None) -> Self:
        """Empty unless it is that supervisor's own."""
        try:
            stored = json.loads(_path(home).read_bytes())
        except (FileNotFoundError, ValueError):
            return cls()
        if stored["supervisor"] != supervisor:
            return cls()
        return cls(**stored | {"processes": {name: ProcessStatus(**its) for name, its in stored["processes"].items()}})

    def save(self, home: Home) -> None:
        write_private(_path(home), json.dumps(asdict(self)).encode())


def _path(home: Home) -> Path:
    return home.run / "report.json"
