"""Tells background work, such as sending events, when it would be in nobody's way."""

import asyncio

SHORTEST = 0.025
"""Real seconds without a write after which a process counts as at rest."""


class Lull:
    def __init__(self) -> None:
        self.now = asyncio.get_running_loop().time
        self._begins = 0.0

    def interrupt(self) -> None:
        """Notes that this process is at work."""
        self._begins = self.now() + SHORTEST

    def has_lasted(self, seconds: float) -> bool:
        return self.now() >= self._begins + seconds

    async def wait(self, deadline: float) -> None:
        """Returns in the next lull, or at the deadline."""
        while (pause := min(self._begins, deadline) - self.now()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(max(pause, 0.001))
