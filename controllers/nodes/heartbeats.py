"""Decides when a node has been silent for too long.

Silence is counted in checks, not read from a clock. So time in which this process was paused or starved
does not count against a node, and neither do the clocks of other machines.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.heartbeats import shortest_interval
from minik8s.api.objects import Object, dig, uid_of
from minik8s.runtime.clock import Clock

LATE, LOST = 0.4999, 0.9999
"""Half and all of the grace period, less a margin for rounding. A healthy node never uses more than about a quarter."""
SHORTEST_PERIOD, SHORTEST_GRACE, CROWD_GRACE = 0.1, 2.0, 8.0
"""Real seconds below which `--speed` does not take these waits, since a busy machine can stall for a moment."""


class Beat(NamedTuple):
    """A node's latest signs of life. Any change to them is a heartbeat."""

    uid: str
    lease_renewed: str | None
    status_posted: str | None


def beat_of(node: Object, lease: Object | None) -> Beat:
    ready = find_condition(conditions_of(node), "Ready") or {}
    return Beat(uid_of(node), dig(lease or {}, "spec", "renewTime"), ready.get("lastHeartbeatTime"))


@dataclass(frozen=True)
class Timing:
    """The flags, in simulated seconds, and what they come to in real ones."""

    clock: Clock
    period: float
    grace: float
    startup_grace: float

    def real_period(self, nodes: int) -> float:
        return self._real(self.period, max(SHORTEST_PERIOD, shortest_interval(nodes) / 4))

    def real_grace(self, beat: Beat, nodes: int, *, in_crowd: bool) -> float:
        floor = max(CROWD_GRACE if in_crowd else SHORTEST_GRACE, 4 * shortest_interval(nodes))
        return self._real(self.grace if beat.status_posted else self.startup_grace, floor)

    def _real(self, seconds: float, floor: float) -> float:
        return max(self.clock.wall(seconds), min(seconds, floor))


class _Silence(NamedTuple):
    since: Beat
    used: float = 0
    """The share of its grace period that the node has used up."""


class Heartbeats:
    """`beats` always holds every node, by name."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._silences: dict[str, _Silence] = {}

    def would_be_late(self, beats: Mapping[str, Beat]) -> bool:
        """Whether this check would move some node toward being lost, so that the evidence had better be good."""
        return any(
            silence.used >= LATE and self._silences[name].used < LOST for name, silence in self._after(beats).items()
        )

    def check(self, beats: Mapping[str, Beat]) -> None:
        """Counts one more period of silence for each node that has not been heard since the last check."""
        self._silences = self._after(beats)

    def forgive(self) -> None:
        """Starts every grace period anew, for nodes that had no way to be heard."""
        self._silences = {name: silence for name, silence in self._silences.items() if silence.used >= LOST}

    def is_lost(self, name: str, beat: Beat) -> bool:
        silence = self._silences.get(name)
        return silence is not None and silence.since == beat and silence.used >= LOST

    def many_are_late(self) -> bool:
        """When they fall silent together, a stalled machine is likelier than so many failures."""
        living = [silence.used for silence in self._silences.values() if silence.used < LOST]
        late = sum(used >= LATE for used in living)
        return late > 0 and late >= min(len(living), max(3, len(living) / 3))

    def _after(self, beats: Mapping[str, Beat]) -> dict[str, _Silence]:
        silent = {name: s.used for name, beat in beats.items() if (s := self._silences.get(name)) and s.since == beat}
        in_crowd, period = self.many_are_late(), self._timing.real_period(len(beats))

        def step(beat: Beat) -> float:
            return period / self._timing.real_grace(beat, len(beats), in_crowd=in_crowd)

        return {
            name: _Silence(beat, silent[name] + step(beat)) if name in silent else _Silence(beat)
            for name, beat in beats.items()
        }
