"""Simulated CPU time. It is what `kubectl top` shows, and what keeps a busy loop from slowing anything else.

Programs declare their work, so the figures do not depend on the host. A container that has used up its
burst sleeps off each further piece of work, and all such containers together get a few simulated cores.
Work that really takes far longer than was declared is caught by the host's own clock.
"""

import asyncio
import time
from dataclasses import dataclass, field

COMMAND = 0.0005
"""The simulated seconds that one shell command costs. It takes about a tenth of that for real."""
PER_BYTE = COMMAND / 4096
BURST, SLICE = 10.0, 0.01
SHARED_CORES = 3
LONGEST_WINDOW, _MARK_SECONDS = 15, 0.25
LONGEST_RUN, FINE = 0.05, 0.5
"""The real seconds for which programs may keep the event loop, and the simulated ones that going over costs."""


@dataclass(eq=False, slots=True)
class _Allowance:
    """A token bucket, kept as the time by which all work so far is paid for."""

    cores: float
    paid_until: float = 0

    def delay(self, seconds: float, now: float) -> float:
        self.paid_until = max(self.paid_until, now) + seconds / self.cores
        return self.paid_until - now - BURST / self.cores

    def stay_empty(self, until: float) -> None:
        """Waiting for the shared cores earns nothing, or the next piece of work would not have to wait."""
        self.paid_until = max(self.paid_until, until + BURST / self.cores)


@dataclass(eq=False, slots=True)
class Cores:
    """What all containers of a kubelet process share."""

    free_at: float = 0
    _running_since: float | None = None

    def has_run_too_long(self) -> bool:
        """Whether the event loop has been kept from its next turn. Only one caller is told, each time."""
        now = time.thread_time()
        if self._running_since is None:
            self._running_since = now
            asyncio.get_running_loop().call_soon(self._rest)
        elif now - self._running_since > LONGEST_RUN:
            self._running_since = now
            return True
        return False

    def _rest(self) -> None:
        self._running_since = None

    def delay(self, seconds: float, now: float) -> float:
        self.free_at = max(self.free_at, now) + seconds / SHARED_CORES
        return self.free_at - now


@dataclass(eq=False, slots=True)
class Cpu:
    """One container's use."""

    cores: Cores
    limit: float = 1
    used: float = 0
    """Simulated seconds since it started."""
    steady: float = 0
    """Cores that its programs declare they keep busy without doing anything, as `stress` does."""
    _owed: float = 0
    _marks: tuple[tuple[float, float], ...] = ()
    """Recent moments at which it worked, and what it had used before each."""
    _allowance: _Allowance = field(init=False)

    def __post_init__(self) -> None:
        self._allowance = _Allowance(min(self.limit, 1))

    async def work(self, seconds: float) -> None:
        self.used += seconds
        self._owed += seconds
        fine = FINE if self.cores.has_run_too_long() else 0
        if fine or self._owed >= SLICE:
            owed, self._owed, now = self._owed, 0, asyncio.get_running_loop().time()
            if not self._marks or now - self._marks[-1][0] >= _MARK_SECONDS:
                self._marks = (*self._marks_since(now - LONGEST_WINDOW), (now, self.used - owed))
            if (delay := self._allowance.delay(owed + fine, now)) > 0:
                delay = max(delay, self.cores.delay(owed + fine, now))
                self._allowance.stay_empty(now + delay)
            await asyncio.sleep(max(delay, 0))

    def rate(self, window: float) -> float:
        """The cores that it kept busy in the last `window` real seconds."""
        marks = self._marks_since(asyncio.get_running_loop().time() - window)
        return min(self.steady + (self.used - marks[0][1] if marks else 0) / window, self.limit)

    def _marks_since(self, moment: float) -> list[tuple[float, float]]:
        return [mark for mark in self._marks if mark[0] >= moment]
