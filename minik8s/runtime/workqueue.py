"""The work queue: a key is in it at most once, and with at most one worker."""

import asyncio
from collections.abc import Hashable
from typing import Generic, TypeVar

from . import metrics

K = TypeVar("K", bound=Hashable)

FIRST_BACKOFF, LONGEST_BACKOFF = 0.005, 60.0


class WorkQueue(Generic[K]):
    """All delays are in real seconds."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.get_running_loop()
        self._ready: asyncio.Queue[K] = asyncio.Queue()
        self._dirty: dict[K, float] = {}  # keys that need work, and since when
        self._processing: dict[K, float] = {}
        self._timers: dict[K, tuple[float, asyncio.TimerHandle]] = {}
        self._failures: dict[K, int] = {}
        metrics.QUEUE_DEPTH.labels(name).set_function(self.__len__)
        self._adds, self._retries = metrics.QUEUE_ADDS.labels(name), metrics.QUEUE_RETRIES.labels(name)
        self._waited, self._worked = metrics.QUEUE_DURATION.labels(name), metrics.WORK_DURATION.labels(name)

    def __len__(self) -> int:
        return self._ready.qsize()

    def add(self, key: K) -> None:
        if key not in self._dirty:
            self._dirty[key] = self._loop.time()
            self._adds.inc()
            if key not in self._processing:
                self._ready.put_nowait(key)

    def add_after(self, key: K, seconds: float) -> None:
        """Of several delays for one key, the shortest counts."""
        due = self._loop.time() + seconds
        if key in self._timers:
            earlier, timer = self._timers[key]
            if earlier <= due:
                return
            timer.cancel()
        self._timers[key] = due, self._loop.call_later(max(seconds, 0.001), self._timer_fired, key)

    def cancel(self, key: K) -> None:
        """Takes back an `add_after`."""
        if waiting := self._timers.pop(key, None):
            waiting[1].cancel()

    def _timer_fired(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    def retry(self, key: K) -> None:
        """Adds the key after a delay that doubles with each failure in a row."""
        failures = self._failures.get(key, 0)
        self._failures[key] = failures + 1
        self._retries.inc()
        self.add_after(key, min(FIRST_BACKOFF * 2 ** min(failures, 30), LONGEST_BACKOFF))

    def forget(self, key: K) -> None:
        """Ends the key's run of failures."""
        self._failures.pop(key, None)

    async def get(self) -> K:
        """The next key. No other worker gets it until `done`."""
        key = await self._ready.get()
        now = self._processing[key] = self._loop.time()
        self._waited.observe(now - self._dirty.pop(key))
        return key

    def done(self, key: K) -> None:
        self._worked.observe(self._loop.time() - self._processing.pop(key))
        if key in self._dirty:
            self._ready.put_nowait(key)
