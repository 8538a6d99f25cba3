"""The one clock through which all simulated waiting goes."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """Tells the wall-clock time, and divides simulated waits by `speed`.

    Tests pass their own `now`.
    """

    speed: float = 1
    now: Callable[[], float] = time.time

    def wall(self, simulated_seconds: float) -> float:
        """How long a simulated wait really takes."""
        return simulated_seconds / self.speed

    def remaining(self, since: float, simulated_seconds: float) -> float:
        """Real seconds until a simulated wait that began at `since` is over; zero or less once it is."""
        return since + self.wall(simulated_seconds) - self.now()

    async def sleep(self, simulated_seconds: float) -> None:
        await asyncio.sleep(self.wall(simulated_seconds))
