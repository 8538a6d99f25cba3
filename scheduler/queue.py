"""The pods that have no node yet. Each is ready for a try, in the middle of one, or waiting for a change."""

import asyncio
import heapq
import itertools
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from .framework import Change
from .pod_info import PodInfo

REST_PER_POD, LONGEST_REST = 0.002, 10.0
FIRST_BACKOFF = 0.05


class State(Enum):
    READY = auto()
    BUSY = auto()
    WAITING = auto()
    RESTING = auto()
    """It has a reason to try again, and will once a pause is over."""
    GONE = auto()


@dataclass(eq=False)
class Entry:
    info: PodInfo
    state: State = State.BUSY
    retry_on: Collection[Change] = ()
    stirred: bool = False
    """Something happened while it was busy."""
    tried: float = 0
    errors: int = 0
    work: asyncio.Task[None] | None = field(default=None, repr=False)


class SchedulingQueue:
    """The highest priority goes first, and among equals the pod that has been ready longest."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.entries: dict[str, Entry] = {}
        self._ready: list[tuple[int, int, Entry]] = []
        self._arrivals = itertools.count()
        self._not_empty = asyncio.Event()
        self._listeners: dict[Change, dict[Entry, None]] = {change: {} for change in Change}

    def add(self, info: PodInfo) -> None:
        """Adds a pod, or notes that it has changed."""
        if entry := self.entries.get(info.uid):
            entry.info = info
            self.stir(entry)
        else:
            entry = self.entries[info.uid] = Entry(info)
            self._make_ready(entry)

    def remove(self, uid: str) -> Entry | None:
        if entry := self.entries.pop(uid, None):
            self._stop_listening(entry)
            entry.state = State.GONE
        return entry

    async def pop(self) -> Entry:
        """The next pod to try. It is busy until `rest`, `fail` or `remove`."""
        while True:
            while not self._ready:
                self._not_empty.clear()
                await self._not_empty.wait()
            if (entry := heapq.heappop(self._ready)[2]).state is State.READY:
                entry.state, entry.stirred, entry.tried = State.BUSY, False, self._loop.time()
                return entry

    def listen(self, entry: Entry, changes: Collection[Change]) -> None:
        """From now on, any of these changes is a reason to try the pod again."""
        entry.retry_on = changes
        for change in changes:
            self._listeners[change][entry] = None

    def rest(self, entry: Entry) -> None:
        """Ends a try that found no node."""
        if entry.state is State.BUSY:
            entry.state, entry.errors = State.WAITING, 0
            if entry.stirred:
                self.stir(entry)

    def fail(self, entry: Entry) -> None:
        """Ends a try that went wrong. The pause doubles with each error in a row."""
        if entry.state is State.BUSY:
            self._stop_listening(entry)
            self._ready_after(entry, min(FIRST_BACKOFF * 2 ** min(entry.errors, 30), LONGEST_REST))
            entry.errors += 1

    def notify(self, change: Change) -> None:
        for entry in list(self._listeners[change]):
            self.stir(entry)

    def stir(self, entry: Entry) -> None:
        self._stop_listening(entry)
        entry.stirred = True
        if entry.state is State.WAITING:
            # The more pods wait, the longer each rests between tries: a busy cluster must not keep them all spinning.
            rest = min(len(self.entries) * REST_PER_POD, LONGEST_REST)
            self._ready_after(entry, entry.tried + rest - self._loop.time())

    def _stop_listening(self, entry: Entry) -> None:
        for change in entry.retry_on:
            del self._listeners[change][entry]
        entry.retry_on = ()

    def _ready_after(self, entry: Entry, seconds: float) -> None:
        if seconds > 0:
            entry.state = State.RESTING
            self._loop.call_later(seconds, self._make_ready, entry)
        else:
            self._make_ready(entry)

    def _make_ready(self, entry: Entry) -> None:
        if entry.state is not State.GONE:
            entry.state = State.READY
            heapq.heappush(self._ready, (-entry.info.priority, next(self._arrivals), entry))
            self._not_empty.set()
